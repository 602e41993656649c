"""Has the grader's model say which cases need tools, where nothing else tells, before any answer exists.

What it says of a prompt is kept for good, so that a later edit of the assertions or a change of grader
cannot change how the case is run, and so cost new answers.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from skillbench.inputs.assertion import Assertion
from skillbench.inputs.case import Case
from skillbench.judge.asking import THINKING_TOKENS, Form, ask, list_schema, object_schema
from skillbench.runner.kit import Tools
from skillbench.together import together
from skillbench_prompts import render
from skillbench_providers.caller import Tab, digest
from skillbench_providers.journal import ALWAYS, Journal
from skillbench_providers.types import Request

CASES_PER_CALL = 40
TOKENS_PER_CASE = 30


class Need(Form):
    number: int
    reason: str
    needs: Tools
    process: list[int]
    skill_only: list[int]


class _Needs(Form):
    cases: list[Need]


@dataclass(frozen=True)
class Sorted:
    """What is known so far."""

    journal: Journal

    def need(self, case: Case) -> Need | None:
        kept = self.journal.kept(digest("need", case.prompt), ALWAYS)
        return Need.model_validate_json(kept) if kept else None

    def kind(self, case: Case, assertion: Assertion) -> str | None:
        """`process`, `skill_only` or `result`."""
        return self.journal.kept(digest("kind", case.prompt, assertion.text), ALWAYS)

    async def learn(self, cases: Sequence[Case], tab: Tab) -> None:
        await together(self._learn(batch, tab) for batch in batches(cases))

    async def _learn(self, cases: Sequence[Case], tab: Tab) -> None:
        def read(text: str) -> list[Need]:
            needs = sorted(_Needs.model_validate_json(text).cases, key=lambda need: need.number)
            if [need.number for need in needs] != list(range(1, len(cases) + 1)):
                raise ValueError("not one entry for each case")
            return needs

        for case, need in zip(cases, await ask(tab, sorting_request(cases), read), strict=True):
            if not self.need(case):
                self.journal.keep(digest("need", case.prompt), ALWAYS, need.model_dump_json())
            for number, assertion in enumerate(case.assertions, 1):
                kind = (
                    "skill_only"
                    if number in need.skill_only
                    else "process"
                    if number in need.process
                    else "result"
                )
                if not self.kind(case, assertion):
                    self.journal.keep(digest("kind", case.prompt, assertion.text), ALWAYS, kind)


def batches(cases: Sequence[Case]) -> list[Sequence[Case]]:
    return [cases[start : start + CASES_PER_CALL] for start in range(0, len(cases), CASES_PER_CALL)]


def sorting_request(cases: Sequence[Case]) -> Request:
    numbers = list_schema({"type": "integer"})
    need = object_schema(
        number={"type": "integer", "enum": list(range(1, len(cases) + 1))},
        reason={"type": "string"},
        needs={"type": "string", "enum": ["none", "files", "shell"]},
        process=numbers,
        skill_only=numbers,
    )
    return Request(
        prompt=render("sort", cases=cases),
        json_schema=object_schema(cases=list_schema(need, len(cases))),
        urgent=True,
        max_tokens=THINKING_TOKENS + 3 * TOKENS_PER_CASE * len(cases),
    )
