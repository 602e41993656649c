"""Settles the passes for which the grader gave no evidence that can be found."""

import itertools
from collections.abc import Mapping, Sequence

from skillbench.core.assertion import Assertion, Reference
from skillbench.core.exhibit import Exhibit
from skillbench.core.grade import Grade
from skillbench.scorers.evidence import needs_quote
from skillbench.scorers.structured import (
    THINKING_TOKENS,
    Number,
    Question,
    ReplySchema,
    Unreadable,
    exactly,
    in_order,
    numbers,
    one_of,
)
from skillbench_prompts import render
from skillbench_providers.client import ModelClient
from skillbench_providers.types import Request

MAX_CITED_LINES = 20
MAX_TOKENS_PER_CITATION = 100


class _Requirement(ReplySchema):
    needs_quote: bool


class _Citation(ReplySchema):
    id: Number
    lines: list[int]
    passed: bool


class _Citations(ReplySchema):
    citations: list[_Citation]


async def must_be_quoted(assertion: Assertion, client: ModelClient) -> bool:
    """Whether a pass must rest on a passage, rather than on an absence or on the whole answer.

    Only the text of the assertion decides this, so it is the same for every answer in every arm. A model
    is asked where plain rules cannot tell, and the journal then holds its reply for all of them.
    """
    by_rule = needs_quote(assertion.text)
    if by_rule is not None:
        return by_rule
    request = Request.of(
        render("needs_quote", assertion=assertion.text),
        json_schema=_Requirement.json_schema(),
        max_tokens=THINKING_TOKENS,
        urgent=True,
    )
    try:
        return (await Question(request, _Requirement.model_validate_json).ask(client)).needs_quote
    except Unreadable:
        return True


async def ask_for_lines(
    claims: Sequence[tuple[Assertion, Grade]],
    exhibit: Exhibit,
    references: Sequence[Reference],
    client: ModelClient,
) -> dict[str, Grade]:
    """Show the grader what was rejected, and let it point at numbered lines or withdraw each pass.

    Return the grades that this settles. The others stay unverified, and the next command asks again.
    """
    lines = [line for line in exhibit.content.split("\n") if line.strip()]
    own_lines = {line.strip() for line in exhibit.quotable.split("\n")}
    quotable = {number: line.strip() for number, line in enumerate(lines, 1) if line.strip() in own_lines}
    settled: dict[str, Grade] = {}
    for round_number in itertools.count(1):
        try:
            citations = await _question(claims, exhibit, references, lines, round_number).ask(client)
        except Unreadable:
            break
        was_bought = client.last_call_was_bought
        for (assertion, _), citation in zip(claims, citations, strict=True):
            if grade := await _settle(assertion, citation, quotable, client):
                settled[assertion.id] = grade
        claims = [(assertion, claimed) for assertion, claimed in claims if assertion.id not in settled]
        if was_bought or not claims:
            break
    return settled


def _question(
    claims: Sequence[tuple[Assertion, Grade]],
    exhibit: Exhibit,
    references: Sequence[Reference],
    lines: Sequence[str],
    round_number: int,
) -> Question[list[_Citation]]:
    count = len(claims)
    numbered = "\n".join(f"{number}| {line}" for number, line in enumerate(lines, 1))
    line_number = {"type": "integer", "minimum": 1, "maximum": max(1, len(lines))}
    schema = _Citations.json_schema(
        citations=exactly(count),
        id=one_of(numbers(count)),
        lines={"items": line_number, "maxItems": MAX_CITED_LINES},
    )
    request = Request.of(
        render(
            "cite",
            exhibit=exhibit,
            references=references,
            numbered=numbered,
            claims=[claimed for _, claimed in claims],
        ),
        exhibit.attachments,
        json_schema=schema,
        max_tokens=THINKING_TOKENS + MAX_TOKENS_PER_CITATION * count,
    )
    return Question(
        request,
        lambda text: in_order(_Citations.model_validate_json(text).citations, count),
        draw=f"round {round_number} ",
    )


async def _settle(
    assertion: Assertion, citation: _Citation, quotable: Mapping[int, str], client: ModelClient
) -> Grade | None:
    if not citation.passed:
        return assertion.grade(False, "", "absence").model_copy(update={"withdrawn": True})
    cited = sorted(set(citation.lines))
    if cited and all(number in quotable for number in cited):
        return assertion.grade(True, " … ".join(quotable[number] for number in cited), "quote")
    if not cited and not await must_be_quoted(assertion, client):
        return assertion.grade(True, "", "whole")
    return None
