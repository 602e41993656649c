"""Grades one answer: typed checks in code, and all other assertions in one call."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Annotated, Literal

from pydantic import BeforeValidator

from skillbench.core.assertion import Assertion, CommandCheck, FileCheck, TextCheck, ToolCheck
from skillbench.core.trial import Grade
from skillbench.scorers.checks.text import CheckError, Finding, check_text
from skillbench.scorers.exhibit import Exhibit
from skillbench.scorers.quotes import is_quoted
from skillbench.scorers.structured import THINKING_TOKENS, ReplySchema, ask, list_schema, object_schema
from skillbench_prompts import render
from skillbench_providers.client import ModelClient
from skillbench_providers.types import Request

TOKENS_PER_VERDICT = 200

Deeds = Callable[[FileCheck | ToolCheck | CommandCheck], Awaitable[Finding]]
"""Runs a check on what a trial did, without showing us where."""


class _Verdict(ReplySchema):
    id: str | int
    # Providers enforce an enum's words, but not their case.
    basis: Annotated[Literal["quote", "absence", "whole"], BeforeValidator(lambda word: str(word).lower())]
    evidence: str
    passed: bool


class _Verdicts(ReplySchema):
    verdicts: list[_Verdict]


async def grade(
    exhibit: Exhibit,
    assertions: Sequence[Assertion],
    tab: ModelClient,
    language: str = "",
    deeds: Deeds | None = None,
) -> list[Grade]:
    """Raises `CheckError`, `Unreadable` or `ProviderError` rather than leave any assertion out."""
    grades = {a.id: await _check(a, exhibit, deeds) for a in assertions if a.checks}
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
    return Request.of(
        system=render("grade_rules", language=language),
        prompt=render("grade", exhibit=exhibit, assertions=[a.text for a in assertions], misquoted=misquoted),
        attachments=exhibit.attachments,
        json_schema=object_schema(verdicts=list_schema(verdict, len(assertions))),
        max_tokens=THINKING_TOKENS + TOKENS_PER_VERDICT * len(assertions),
    )


async def _ask_grader(
    tab: ModelClient, request: Request, assertions: Sequence[Assertion], exhibit: Exhibit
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
    return _grade(
        assertion,
        blind=not assertion.on_log,
        passed=verdict.passed and not unverified,
        evidence=verdict.evidence,
        basis=verdict.basis,
        unverified=unverified,
    )


async def _check(assertion: Assertion, exhibit: Exhibit, deeds: Deeds | None) -> Grade:
    findings = []
    for check in assertion.checks:
        if isinstance(check, TextCheck):
            findings.append(await asyncio.to_thread(check_text, check, exhibit.answer))
        elif deeds:
            findings.append(await deeds(check))
        else:
            raise CheckError("A check on files, commands or tool calls needs a trial with tools.")
    passed = all(holds for holds, _ in findings)
    evidence = " … ".join(evidence for holds, evidence in findings if holds == passed)
    return _grade(assertion, passed=passed, evidence=evidence, basis="check")


def _grade(assertion: Assertion, **outcome: object) -> Grade:
    return Grade.model_validate(assertion.model_dump(include={"id", "text", "weight", "counted"}) | outcome)


def _numbers(assertions: Sequence[Assertion]) -> list[str]:
    """The grader sees numbers, since a user's ids can be long, or hint at the expected verdict."""
    return [str(number) for number in range(1, len(assertions) + 1)]
