"""Has a model grade an answer against assertions in prose, and holds it to its evidence."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator

from skillbench.core.assertion import Assertion, Reference
from skillbench.core.concurrency import gather_paid
from skillbench.core.estimate import ExpectedCall
from skillbench.core.exhibit import Exhibit
from skillbench.core.grade import Grade
from skillbench.scorers.base import Score, Scorer
from skillbench.scorers.citations import ask_for_lines, must_be_quoted
from skillbench.scorers.quotes import find_quote
from skillbench.scorers.structured import (
    THINKING_TOKENS,
    Number,
    Question,
    ReplySchema,
    exactly,
    in_order,
    numbers,
    one_of,
)
from skillbench_prompts import render
from skillbench_providers.client import ModelClient
from skillbench_providers.types import Request, UserMessage

MAX_TOKENS_PER_VERDICT = 200
USUAL_TOKENS_PER_VERDICT = 50
MAX_TURNS_GRADED_AT_ONCE = 3
END_OF_EXHIBIT = "</answer-"


class _Verdict(ReplySchema):
    id: Number
    # Providers enforce the words of an enum, but not their case.
    basis: Annotated[Literal["quote", "absence", "whole"], BeforeValidator(lambda word: str(word).lower())]
    evidence: str
    passed: bool


class _Verdicts(ReplySchema):
    verdicts: list[_Verdict]


@dataclass(frozen=True)
class Grader(Scorer):
    """Grades its assertions, and asks again about the passes whose evidence is not found."""

    assertions: Sequence[Assertion]
    language: str = ""
    sees_log: bool = False
    references: Sequence[Reference] = ()

    is_urgent: bool = False
    """Whether it is kept out of batches."""
    shares_exhibit: bool = False
    """Whether other graders are shown the same exhibit, so that the provider should cache it."""

    async def score(self, exhibit: Exhibit, client: ModelClient) -> Score:
        exhibit = self._view(exhibit)
        graders = self._one_for_each_call(exhibit)
        clients = [replace(client, receipts=[]) for _ in graders]
        try:
            scores = await gather_paid(
                grader._grade(exhibit, own) for grader, own in zip(graders, clients, strict=True)
            )
        finally:
            client.receipts += [receipt for own in clients for receipt in own.receipts]
        return Score(tuple(grade for each in scores for grade in each.grades), prompt=scores[0].prompt)

    def _one_for_each_call(self, exhibit: Exhibit) -> list[Self]:
        """Graders lose track of several assertions in a long record of events, so there each gets a call."""
        is_long = self.sees_log or len(exhibit.turns) > MAX_TURNS_GRADED_AT_ONCE
        if not is_long or len(self.assertions) == 1:
            return [self]
        return [replace(self, assertions=[each], shares_exhibit=True) for each in self.assertions]

    async def _grade(self, exhibit: Exhibit, client: ModelClient) -> Score:
        question = self.question(exhibit)
        grades = await self._verify(await question.ask(client), exhibit, client)
        if doubted := self._doubted(grades):
            # Format 1 asked for the quotes once more. Where that reply is remembered, it is used.
            repeated = doubted.question(exhibit, misquoted=True)
            if repeated.is_remembered(client):
                grades |= await doubted._verify(await repeated.ask(client), exhibit, client)
        if doubted := self._doubted(grades):
            claims = [(assertion, grades[assertion.id]) for assertion in doubted.assertions]
            grades |= await ask_for_lines(claims, exhibit, self.references, client)
        return Score(tuple(grades.values()), prompt=question.request.prompt)

    def expected_calls(self, exhibit: Exhibit, client: ModelClient) -> list[ExpectedCall]:
        exhibit = self._view(exhibit)
        return [
            grader.question(exhibit).expected(client, USUAL_TOKENS_PER_VERDICT * len(grader.assertions))
            for grader in self._one_for_each_call(exhibit)
        ]

    def question(self, exhibit: Exhibit, *, misquoted: bool = False) -> Question[list[_Verdict]]:
        count = len(self.assertions)
        texts = [assertion.text for assertion in self.assertions]
        prompt = render(
            "grade", exhibit=exhibit, references=self.references, assertions=texts, misquoted=misquoted
        )
        shared = prompt.rindex(END_OF_EXHIBIT) if self.shares_exhibit else 0
        request = Request(
            messages=(UserMessage(text=prompt, attachments=exhibit.attachments, shared_characters=shared),),
            system=render("grade_rules", language=self.language),
            json_schema=_Verdicts.json_schema(verdicts=exactly(count), id=one_of(numbers(count))),
            max_tokens=THINKING_TOKENS + MAX_TOKENS_PER_VERDICT * count,
            urgent=self.is_urgent,
        )
        return Question(request, lambda text: in_order(_Verdicts.model_validate_json(text).verdicts, count))

    def _view(self, exhibit: Exhibit) -> Exhibit:
        return exhibit.with_log() if self.sees_log else exhibit

    def _doubted(self, grades: Mapping[str, Grade]) -> Self | None:
        """Return a grader for only the assertions whose pass is unverified, if there are any."""
        doubted = [assertion for assertion in self.assertions if grades[assertion.id].unverified]
        return replace(self, assertions=doubted) if doubted else None

    async def _verify(
        self, verdicts: Sequence[_Verdict], exhibit: Exhibit, client: ModelClient
    ) -> dict[str, Grade]:
        grades = {}
        for assertion, verdict in zip(self.assertions, verdicts, strict=True):
            evidence = await _evidence(verdict, assertion, exhibit, client)
            grades[assertion.id] = assertion.grade(
                passed=verdict.passed and evidence is not None,
                evidence=evidence or verdict.evidence,
                basis=verdict.basis,
                unverified=verdict.passed and evidence is None,
            )
        return grades


async def _evidence(
    verdict: _Verdict, assertion: Assertion, exhibit: Exhibit, client: ModelClient
) -> str | None:
    """Return what a verdict rests on, or None if that is not enough for a pass."""
    if verdict.basis == "quote":
        return find_quote(verdict.evidence, exhibit.quotable)
    if not verdict.passed or not verdict.evidence.strip():
        return None
    return None if await must_be_quoted(assertion, client) else verdict.evidence
