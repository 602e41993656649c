"""Has the grader's model say which cases need tools, where nothing else tells, before any answer exists.

What it says of a prompt is kept for the epoch, so that a later edit of the assertions or a change of grader
cannot change how the case is run, and so cost new answers.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from skillbench.core.assertion import Assertion
from skillbench.core.case import Case
from skillbench.core.concurrency import gather
from skillbench.core.tools import Tools
from skillbench.scorers.structured import THINKING_TOKENS, ReplySchema, ask, list_schema, object_schema
from skillbench_prompts import render
from skillbench_providers.client import ModelClient
from skillbench_providers.journal import Journal
from skillbench_providers.keys import digest
from skillbench_providers.types import Request

CASES_PER_CALL = 40
TOKENS_PER_CASE = 30


class Need(ReplySchema):
    number: int
    reason: str
    needs: Tools
    process: list[int]
    skill_only: list[int]


class _Needs(ReplySchema):
    cases: list[Need]


@dataclass(frozen=True)
class Sorted:
    """What is known so far."""

    journal: Journal
    epoch: int | None
    """None stands for one that is yet to begin."""

    def need(self, case: Case) -> Need | None:
        kept = self._kept("need", case.prompt)
        return Need.model_validate_json(kept) if kept else None

    def kind(self, case: Case, assertion: Assertion) -> str | None:
        """`process`, `skill_only` or `result`."""
        return self._kept("kind", case.prompt, assertion.text)

    def assume_tools(self, cases: Sequence[Case]) -> None:
        """For cases that could not be sorted. Tools may cost more, but are never wrong."""
        need = Need(number=0, reason="it could not be sorted", needs="files", process=[], skill_only=[])
        for case in cases:
            self._keep(need.model_dump_json(), "need", case.prompt)

    async def learn(self, cases: Sequence[Case], tab: ModelClient) -> None:
        await gather(self._learn(batch, tab) for batch in batches(cases))

    async def _learn(self, cases: Sequence[Case], tab: ModelClient) -> None:
        def read(text: str) -> list[Need]:
            needs = sorted(_Needs.model_validate_json(text).cases, key=lambda need: need.number)
            if [need.number for need in needs] != list(range(1, len(cases) + 1)):
                raise ValueError("not one entry for each case")
            return needs

        for case, need in zip(cases, await ask(tab, sorting_request(cases), read), strict=True):
            self._keep(need.model_dump_json(), "need", case.prompt)
            kinds = dict.fromkeys(need.process, "process") | dict.fromkeys(need.skill_only, "skill_only")
            for number, assertion in enumerate(case.assertions, 1):
                self._keep(kinds.get(number, "result"), "kind", case.prompt, assertion.text)

    def _kept(self, *about: str) -> str | None:
        return None if self.epoch is None else self.journal.kept(digest(*about), self.epoch)

    def _keep(self, value: str, *about: str) -> None:
        if self.epoch is not None and not self._kept(*about):
            self.journal.keep(digest(*about), self.epoch, value)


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
    return Request.of(
        prompt=render("sort", cases=cases),
        json_schema=object_schema(cases=list_schema(need, len(cases))),
        urgent=True,
        max_tokens=THINKING_TOKENS + 3 * TOKENS_PER_CASE * len(cases),
    )
