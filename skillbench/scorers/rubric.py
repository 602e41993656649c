"""Scores one answer on the dimensions of a rubric."""

from pydantic import ConfigDict, TypeAdapter

from skillbench.core.rubric import HIGHEST, LOWEST, Point, Rating, Rubric
from skillbench.scorers.exhibit import Exhibit
from skillbench.scorers.structured import THINKING_TOKENS, ask, object_schema
from skillbench_prompts import render
from skillbench_providers.client import ModelClient
from skillbench_providers.types import Request

_POINTS = TypeAdapter(dict[str, Point], config=ConfigDict(defer_build=True))


async def rate(
    exhibit: Exhibit, rubric: Rubric, criteria: str, tab: ModelClient, language: str = ""
) -> Rating:
    def read(text: str) -> Rating:
        points = _POINTS.validate_json(text)
        if points.keys() != rubric.dimensions.keys():
            raise ValueError("not one score for each dimension")
        return Rating(points={name: points[name] for name in rubric.dimensions})

    return await ask(tab, rating_request(exhibit, rubric, criteria, language), read)


def rating_request(exhibit: Exhibit, rubric: Rubric, criteria: str, language: str = "") -> Request:
    score = {"type": "integer", "enum": list(range(LOWEST, HIGHEST + 1))}
    point = object_schema(reason={"type": "string"}, score=score)
    return Request.of(
        system=render("rate_rules", rubric=rubric, language=language),
        prompt=render("rate", exhibit=exhibit, criteria=criteria),
        attachments=exhibit.attachments,
        json_schema=object_schema(**dict.fromkeys(rubric.dimensions, point)),
        max_tokens=THINKING_TOKENS + 100 * len(rubric.dimensions),
    )
