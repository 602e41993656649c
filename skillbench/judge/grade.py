"""Grades one answer: typed checks in code, and all other assertions in one call."""

import asyncio
from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import BeforeValidator

from skillbench.inputs.assertion import Assertion, TextCheck
from skillbench.judge.asking import THINKING_TOKENS, Form, ask, list_schema, object_schema
from skillbench.judge.checks import check_text
from skillbench.judge.exhibit import Exhibit
from skillbench.judge.quotes import is_quoted
from skillbench_prompts import render
from skillbench_providers.caller import Tab
from skillbench_providers.types import Frozen, Request

TOKENS_PER_VERDICT = 200


class Grade(Frozen):
    """One assertion's outcome on one answer."""

    id: str
    text: str
    passed: bool
    evidence: str = ""
    basis: Literal["quote", "absence", "whole", "check"] | None = None
    weight: float = 1.0
    unverified: bool = False
    """The grader passed it twice on a quote that is not in the answer, so it fails."""
    blind: bool = True
    """False when it was graded on the tool log, which shows the arm."""
    counted: bool = True
    """False when only an arm with the skill could pass it. It is shown, and stays out of every rate."""


class _Verdict(Form):
    id: str | int
    # Providers enforce an enum's words, but not their case.
    basis: Annotated[Literal["quote", "absence", "whole"], BeforeValidator(lambda word: str(word).lower())]
    evidence: str
    passed: bool


class _Verdicts(Form):
    verdicts: list[_Verdict]


async def grade(
    exhibit: Exhibit, assertions: Sequence[Assertion], tab: Tab, language: str = ""
) -> list[Grade]:
    """Raises `CheckError`, `Unreadable` or `ProviderError` rather than leave any assertion out."""
    grades = {a.id: await asyncio.to_thread(_check, a, exhibit) for a in assertions if a.checks}
    pending = [assertion for assertion in assertions if not assertion.checks]
    for misquoted in (False, True):
        if pending:
            request = grading_request(exhibit, pending, language, misquoted=misquoted)
            grades |= await _ask_grader(tab, request, pending, exhibit)
            pending = [assertion for assertion in pending if grades[assertion.id].unverified]
    return [grades[assertion.id] for assertion in assertions]


def grading_request(
    exhibit: Exhibit, assertions: Sequence[Assertion], language: str = "", *, misquoted: bool = False
) -> Request:
    verdict = object_schema(
        id={"type": "string", "enum": _numbers(assertions)},
        basis={"type": "string", "enum": ["quote", "absence", "whole"]},
        evidence={"type": "string"},
        passed={"type": "boolean"},
    )
    return Request(
        system=render("grade_rules", language=language),
        prompt=render("grade", exhibit=exhibit, assertions=[a.text for a in assertions], misquoted=misquoted),
        attachments=exhibit.attachments,
        json_schema=object_schema(verdicts=list_schema(verdict, len(assertions))),
        max_tokens=THINKING_TOKENS + TOKENS_PER_VERDICT * len(assertions),
    )


async def _ask_grader(
    tab: Tab, request: Request, assertions: Sequence[Assertion], exhibit: Exhibit
) -> dict[str, Grade]:
    numbered = dict(zip(_numbers(assertions), assertions, strict=True))

    def read(text: str) -> dict[str, Grade]:
        verdicts = _Verdicts.model_validate_json(text).verdicts
        if sorted(str(verdict.id) for verdict in verdicts) != sorted(numbered):
            raise ValueError("not one verdict for each assertion")
        grades = (_verified(verdict, numbered[str(verdict.id)], exhibit) for verdict in verdicts)
        return {grade.id: grade for grade in grades}

    return await ask(tab, request, read)


def _verified(verdict: _Verdict, assertion: Assertion, exhibit: Exhibit) -> Grade:
    unverified = (
        verdict.passed and verdict.basis == "quote" and not is_quoted(verdict.evidence, exhibit.content)
    )
    return Grade(
        id=assertion.id,
        text=assertion.text,
        weight=assertion.weight,
        passed=verdict.passed and not unverified,
        evidence=verdict.evidence,
        basis=verdict.basis,
        unverified=unverified,
    )


def _check(assertion: Assertion, exhibit: Exhibit) -> Grade:
    findings = [
        check_text(check, exhibit.content) for check in assertion.checks if isinstance(check, TextCheck)
    ]
    passed = all(holds for holds, _ in findings)
    return Grade(
        id=assertion.id,
        text=assertion.text,
        weight=assertion.weight,
        passed=passed,
        evidence=" … ".join(evidence for holds, evidence in findings if holds == passed),
        basis="check",
    )


def _numbers(assertions: Sequence[Assertion]) -> list[str]:
    """The grader sees numbers, since a user's ids can be long, or hint at the expected verdict."""
    return [str(number) for number in range(1, len(assertions) + 1)]
