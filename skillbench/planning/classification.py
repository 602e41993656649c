"""Has the grader's model say what each case needs, where nothing else tells. No answer exists yet.

The tools that it gives a prompt are kept until `--fresh`. Otherwise an edit of the assertions or a change of
grader could change how the case is run, and so cost new answers. What a case lacks is asked again when the
case, or what it is provided with, changes.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, cast

from skillbench.core import keys
from skillbench.core.assertion import Assertion
from skillbench.core.case import Case
from skillbench.core.concurrency import gather
from skillbench.core.estimate import ExpectedCall
from skillbench.core.tools import ToolLevel
from skillbench.scorers.structured import THINKING_TOKENS, Blocked, Question, ReplySchema, Unreadable, one_of
from skillbench_prompts import render
from skillbench_providers.client import Account, ModelClient
from skillbench_providers.errors import Rejected
from skillbench_providers.types import Request

MIN_CASES_PER_CALL = 6
MAX_CASES_PER_CALL = 40
USUAL_CALLS = 8
USUAL_TOKENS_PER_CASE = 15
MAX_TOKENS_PER_CASE = 150
UNCLASSIFIED = "it could not be sorted"

AssertionKind = Literal["result", "process", "skill_only"]
Lack = Literal["nothing", "tool", "network", "files", "skill", "conversation", "routing"]


class Subject(NamedTuple):
    """A case, and the words that tell the model what it is provided with."""

    case: Case
    provisions: str


class Need(ReplySchema):
    """What one case needs and lacks, and the numbers of its assertions that are not about the result."""

    number: int
    reason: str
    needs: ToolLevel
    lacks: Lack = "nothing"
    missing: str = ""
    programs: list[str] = []
    process: list[int] = []
    skill_only: list[int] = []


class _Needs(ReplySchema):
    cases: list[Need]
    plain: list[int] = []


class _Shortage(ReplySchema):
    """What a case was found to lack, and the hash of the assertions that it had then."""

    need: Need
    assertions: str


@dataclass
class Classifications:
    """What the model has said so far of cases and their assertions."""

    account: Account
    failures: dict[str, str] = field(default_factory=dict)
    """For each case about which the model gave no usable reply in this command, what went wrong."""

    def need(self, case: Case) -> Need | None:
        """Return the reply that settled the case's tools."""
        if note := self.account.note(keys.case_need(case)):
            need = Need.model_validate_json(note)
            if need.reason != UNCLASSIFIED:  # Format 1 stored this guess, which must not last.
                return need
        return None

    def shortage(self, subject: Subject) -> Need | None:
        """Return the reply that says what the case lacks, unless that may have changed since."""
        if not (note := self.account.note(keys.case_lack(*subject))):
            return None
        shortage = _Shortage.model_validate_json(note)
        lacked_something = shortage.need.lacks != "nothing" or shortage.need.programs
        may_be_mended = lacked_something and shortage.assertions != keys.assertions_hash([subject.case])
        return None if may_be_mended else shortage.need

    def kind(self, case: Case, assertion: Assertion) -> AssertionKind | None:
        return cast("AssertionKind | None", self.account.note(keys.assertion_kind(case, assertion)))

    async def learn(self, subjects: Sequence[Subject], client: ModelClient) -> None:
        await gather(self._learn(batch, client) for batch in _batches(subjects))

    async def _learn(self, subjects: Sequence[Subject], client: ModelClient) -> None:
        try:
            needs = await _question(subjects).ask(client)
        except (Rejected, Unreadable) as error:
            if isinstance(error, Blocked) and len(subjects) > 1:  # One case may have caused it.
                await gather(self._learn([subject], client) for subject in subjects)
            else:
                self.failures |= {subject.case.slug: str(error) for subject in subjects}
        else:
            self._keep(subjects, needs)

    def _keep(self, subjects: Sequence[Subject], needs: Sequence[Need]) -> None:
        for subject, need in zip(subjects, needs, strict=True):
            case = subject.case
            if not self.need(case):
                self.account.keep(keys.case_need(case), need.model_dump_json())
            if not self.shortage(subject):
                shortage = _Shortage(need=need, assertions=keys.assertions_hash([case]))
                self.account.keep(keys.case_lack(*subject), shortage.model_dump_json())
            kinds = dict.fromkeys(need.process, "process") | dict.fromkeys(need.skill_only, "skill_only")
            for number, assertion in enumerate(case.assertions, 1):
                if not self.kind(case, assertion):
                    self.account.keep(keys.assertion_kind(case, assertion), kinds.get(number, "result"))


def classification_calls(subjects: Sequence[Subject], client: ModelClient) -> list[ExpectedCall]:
    """List the calls that `Classifications.learn` would make, for the estimate."""
    return [
        _question(batch).expected(client, USUAL_TOKENS_PER_CASE * len(batch)) for batch in _batches(subjects)
    ]


def _batches(subjects: Sequence[Subject]) -> list[Sequence[Subject]]:
    """Every answer waits for these calls, and several short ones end sooner than one long one."""
    size = min(max(math.ceil(len(subjects) / USUAL_CALLS), MIN_CASES_PER_CALL), MAX_CASES_PER_CALL)
    return [subjects[start : start + size] for start in range(0, len(subjects), size)]


def _question(subjects: Sequence[Subject]) -> Question[list[Need]]:
    """A plain case is answered with its number alone, which keeps the reply short."""
    case_numbers = list(range(1, len(subjects) + 1))

    def read(text: str) -> list[Need]:
        reply = _Needs.model_validate_json(text)
        needs = {number: Need(number=number, reason="", needs="none") for number in reply.plain}
        needs |= {need.number: need for need in reply.cases}
        if sorted(needs) != case_numbers:
            raise ValueError("not one entry for each case")
        return [needs[number] for number in case_numbers]

    request = Request.of(
        render("sort", cases=subjects),
        json_schema=_Needs.json_schema(
            cases={"maxItems": len(subjects)},
            number=one_of(case_numbers),
            plain={"items": {"type": "integer"} | one_of(case_numbers), "maxItems": len(subjects)},
        ),
        urgent=True,
        max_tokens=THINKING_TOKENS + MAX_TOKENS_PER_CASE * len(subjects),
    )
    return Question(request, read)
