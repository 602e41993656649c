"""Finds the failed verdicts that may be due to a file which the grader could not be shown."""

from collections.abc import Iterable

from skillbench.core.exhibit import Exhibit
from skillbench.core.grade import Grade
from skillbench.scorers.structured import THINKING_TOKENS, Question, ReplySchema
from skillbench_prompts import render
from skillbench_providers.client import ModelClient
from skillbench_providers.types import Request


class Unseen(Exception):
    """An answer may have failed only for what the grader could not see. The message says where."""


class _Doubt(ReplySchema):
    could_pass: bool


async def check_failures(grades: Iterable[Grade], exhibit: Exhibit, client: ModelClient) -> None:
    """Raise `Unseen` if the grader says that the content of such a file could overturn a failure.

    Many answers leave an archive or a spare image beside their result, so the mere presence of such a file
    must not cost them their score.
    """
    if not exhibit.unseen:
        return
    for grade in grades:
        if grade.passed or grade.unverified or not grade.counted or grade.basis == "check":
            continue
        request = Request.of(
            render("unseen", exhibit=exhibit, grade=grade),
            json_schema=_Doubt.json_schema(),
            max_tokens=THINKING_TOKENS,
        )
        if (await Question(request, _Doubt.model_validate_json).ask(client)).could_pass:
            raise Unseen(f"{exhibit.unseen[0]}: {grade.text}")
