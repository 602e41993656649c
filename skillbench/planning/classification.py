"""Has the grader's model say which cases need tools, where nothing else tells. No answer exists yet.

What it says of a prompt is kept until `--fresh`. Otherwise an edit of the assertions or a change of grader
could change how the case is run, and so cost new answers.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, cast

from skillbench.core import keys
from skillbench.core.assertion import Assertion
from skillbench.core.case import Case
from skillbench.core.concurrency import gather
from skillbench.core.estimate import ExpectedCall
from skillbench.core.tools import ToolLevel
from skillbench.scorers.structured import THINKING_TOKENS, Question, ReplySchema, exactly, one_of
from skillbench_prompts import render
from skillbench_providers.client import Account, ModelClient
from skillbench_providers.types import Request

CASES_PER_CALL = 40
USUAL_TOKENS_PER_CASE = 30
UNCLASSIFIED = "it could not be sorted"

AssertionKind = Literal["result", "process", "skill_only"]


class Need(ReplySchema):
    """What one case needs, and the numbers of its assertions that are not about the result."""

    number: int
    reason: str
    needs: ToolLevel
    process: list[int]
    skill_only: list[int]


class _Needs(ReplySchema):
    cases: list[Need]


@dataclass
class Classifications:
    """What the model has said so far of cases and their assertions."""

    account: Account
    _unclassified: set[str] = field(default_factory=set)

    def need(self, case: Case) -> Need | None:
        if note := self.account.note(keys.case_need(case)):
            need = Need.model_validate_json(note)
            if need.reason != UNCLASSIFIED:  # Format 1 stored this guess, which must not last.
                return need
        if case.prompt in self._unclassified:
            return Need(number=0, reason=UNCLASSIFIED, needs="files", process=[], skill_only=[])
        return None

    def kind(self, case: Case, assertion: Assertion) -> AssertionKind | None:
        return cast("AssertionKind | None", self.account.note(keys.assertion_kind(case, assertion)))

    def assume_tools(self, cases: Iterable[Case]) -> None:
        """Give tools, in this command only, to cases that could not be classified. That is never wrong."""
        self._unclassified.update(case.prompt for case in cases)

    async def learn(self, cases: Sequence[Case], client: ModelClient) -> None:
        await gather(self._learn(batch, client) for batch in _batches(cases))

    async def _learn(self, cases: Sequence[Case], client: ModelClient) -> None:
        for case, need in zip(cases, await _question(cases).ask(client), strict=True):
            if not self.need(case):
                self.account.keep(keys.case_need(case), need.model_dump_json())
            kinds = dict.fromkeys(need.process, "process") | dict.fromkeys(need.skill_only, "skill_only")
            for number, assertion in enumerate(case.assertions, 1):
                if not self.kind(case, assertion):
                    self.account.keep(keys.assertion_kind(case, assertion), kinds.get(number, "result"))


def classification_calls(cases: Sequence[Case], client: ModelClient) -> list[ExpectedCall]:
    """List the calls that `Classifications.learn` would make, for the estimate."""
    return [
        _question(batch).expected(client, USUAL_TOKENS_PER_CASE * len(batch)) for batch in _batches(cases)
    ]


def _batches(cases: Sequence[Case]) -> list[Sequence[Case]]:
    return [cases[start : start + CASES_PER_CALL] for start in range(0, len(cases), CASES_PER_CALL)]


def _question(cases: Sequence[Case]) -> Question[list[Need]]:
    case_numbers = list(range(1, len(cases) + 1))

    def read(text: str) -> list[Need]:
        needs = sorted(_Needs.model_validate_json(text).cases, key=lambda need: need.number)
        if [need.number for need in needs] != case_numbers:
            raise ValueError("not one entry for each case")
        return needs

    request = Request.of(
        render("sort", cases=cases),
        json_schema=_Needs.json_schema(cases=exactly(len(cases)), number=one_of(case_numbers)),
        urgent=True,
        max_tokens=THINKING_TOKENS + 3 * USUAL_TOKENS_PER_CASE * len(cases),
    )
    return Question(request, read)
