"""Scores two answers side by side, in one order."""

from pydantic import Field

from skillbench.scorers.exhibit import Exhibit
from skillbench.scorers.structured import THINKING_TOKENS, ReplySchema, ask, object_schema
from skillbench_prompts import render
from skillbench_providers.client import ModelClient
from skillbench_providers.types import Request


class Judgement(ReplySchema):
    reasoning: str
    score_a: float = Field(ge=0, le=10)
    score_b: float = Field(ge=0, le=10)


async def compare(a: Exhibit, b: Exhibit, tab: ModelClient, language: str = "") -> Judgement:
    return await ask(tab, comparing_request(a, b, language), Judgement.model_validate_json)


def comparing_request(a: Exhibit, b: Exhibit, language: str = "") -> Request:
    score = {"type": "number", "minimum": 0, "maximum": 10}
    return Request.of(
        system=render("compare_rules", language=language),
        prompt=render("compare", a=a, b=b),
        attachments=a.attachments + b.images,
        json_schema=object_schema(reasoning={"type": "string"}, score_a=score, score_b=score),
        max_tokens=THINKING_TOKENS,
    )
