"""Typed checks, which run in code and cost nothing. To add one, import it here and list it in `CHECKS`."""

from collections.abc import Sequence
from dataclasses import dataclass

from skillbench.core.assertion import Assertion
from skillbench.core.check import Check, CheckSpec
from skillbench.core.exhibit import Exhibit
from skillbench.scorers.base import Score, Scorer
from skillbench.scorers.checks.calls import CALL_KEYS, CallCountCheck, CallOrderCheck
from skillbench.scorers.checks.command import CommandCheck
from skillbench.scorers.checks.file import FileCheck
from skillbench.scorers.checks.shape import (
    CharactersCheck,
    ContainsJsonCheck,
    EndsWithCheck,
    EqualsCheck,
    IsJsonCheck,
    MatchCountCheck,
    StartsWithCheck,
    WordsCheck,
)
from skillbench.scorers.checks.text import TextCheck
from skillbench.scorers.checks.tool import ToolCheck
from skillbench_providers.client import ModelClient

CHECKS: list[type[Check]] = [
    TextCheck,
    FileCheck,
    ToolCheck,
    CommandCheck,
    CallCountCheck,
    CallOrderCheck,
    EqualsCheck,
    StartsWithCheck,
    EndsWithCheck,
    CharactersCheck,
    WordsCheck,
    MatchCountCheck,
    IsJsonCheck,
    ContainsJsonCheck,
]


def find_check(type_name: str) -> type[Check] | None:
    """Return the first check class that goes by this `type`, or None."""
    return next((check for check in CHECKS if check.is_named(type_name)), None)


def operands_of(type_name: str) -> frozenset[str]:
    """Return the keys that the checks of this `type` take."""
    return frozenset(key for check in CHECKS if check.is_named(type_name) for key in _keys_of(check))


def _keys_of(check: type[Check]) -> list[str]:
    return [*check.model_fields, *(CALL_KEYS if check is CallCountCheck else ())]


def parse_check(spec: CheckSpec) -> Check | None:
    """Build a check, or return None if no class takes this type with these operands."""
    parsed = (check.parse(spec) for check in CHECKS if check.is_named(spec.type_name))
    return next(filter(None, parsed), None)


@dataclass(frozen=True)
class CheckScorer(Scorer):
    """Grades the assertions that have typed checks. An assertion passes if all of its checks do."""

    assertions: Sequence[Assertion]

    async def score(self, exhibit: Exhibit, client: ModelClient) -> Score:
        """Run the checks of each assertion. The client is not used."""
        grades = []
        for assertion in self.assertions:
            findings = [await check.run(exhibit) for check in assertion.checks]
            passed = all(finding.passed for finding in findings)
            evidence = " … ".join(finding.evidence for finding in findings if finding.passed == passed)
            grades.append(assertion.grade(passed, evidence, "check"))
        return Score(tuple(grades))
