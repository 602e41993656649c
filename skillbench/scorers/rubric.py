"""Has a model score one answer on the dimensions of a rubric."""

from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

from pydantic import Field, create_model

from skillbench.core.estimate import ExpectedCall
from skillbench.core.exhibit import Exhibit
from skillbench.core.rubric import Rating, Rubric
from skillbench.scorers.base import Score, Scorer
from skillbench.scorers.structured import THINKING_TOKENS, Question, ReplySchema
from skillbench_prompts import render
from skillbench_providers.client import ModelClient
from skillbench_providers.types import Request

MAX_TOKENS_PER_DIMENSION = 100
USUAL_TOKENS_PER_DIMENSION = 50


class _Point(ReplySchema):
    reason: str
    score: Literal[1, 2, 3, 4, 5]


@dataclass(frozen=True)
class RubricScorer(Scorer):
    """Rates an answer on every dimension of a rubric, in one call."""

    rubric: Rubric
    criteria: str = ""
    """What matters most in this case."""
    language: str = ""

    stage = "rate"

    async def score(self, exhibit: Exhibit, client: ModelClient) -> Score:
        """Have the model rate the answer."""
        return Score(rating=await self._question(exhibit).ask(client))

    def expected_calls(self, exhibit: Exhibit, client: ModelClient) -> list[ExpectedCall]:
        """List the calls that `score` would make, for the estimate."""
        tokens = USUAL_TOKENS_PER_DIMENSION * len(self.rubric.dimensions)
        return [self._question(exhibit).expected(client, tokens)]

    def _question(self, exhibit: Exhibit) -> Question[Rating]:
        shape = _reply_schema(tuple(self.rubric.dimensions))
        request = Request.of(
            render("rate", exhibit=exhibit, criteria=self.criteria),
            exhibit.attachments,
            system=render("rate_rules", rubric=self.rubric, language=self.language),
            json_schema=shape.json_schema(),
            max_tokens=THINKING_TOKENS + MAX_TOKENS_PER_DIMENSION * len(self.rubric.dimensions),
        )
        return Question(
            request, lambda text: Rating(points=shape.model_validate_json(text).model_dump(by_alias=True))
        )


@cache
def _reply_schema(dimensions: tuple[str, ...]) -> type[ReplySchema]:
    """Make the schema of a reply with a score for each dimension, whose name may be any text."""
    fields: dict[str, Any] = {
        f"dimension_{number}": (_Point, Field(alias=name)) for number, name in enumerate(dimensions)
    }
    return create_model("Points", __base__=ReplySchema, **fields)
