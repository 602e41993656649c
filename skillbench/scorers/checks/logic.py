"""Checks that are made of other checks. Other tools' formats need them, and ours has no way to write them."""

from collections.abc import Sequence

from skillbench.core.check import Check, Finding
from skillbench.core.exhibit import Exhibit
from skillbench.core.spelling import Spelling
from skillbench.core.tools import ToolLevel

LEVELS: tuple[ToolLevel, ...] = ("none", "files", "shell")


class _Compound(Check):
    checks: tuple[Check, ...]

    @property
    def needs(self) -> ToolLevel:
        return max((check.needs for check in self.checks), key=LEVELS.index)

    def needs_skill(self, skill_paths: Sequence[str]) -> bool:
        return any(check.needs_skill(skill_paths) for check in self.checks)

    def stored_fields(self) -> dict[str, object]:
        return {"checks": [repr(Spelling(each.stored_name, **each.stored_fields())) for each in self.checks]}


class AnyCheck(_Compound):
    """At least one of some checks passes."""

    names = ("any_of",)

    def describe(self) -> str:
        return "At least one of these holds: " + "; ".join(check.describe() for check in self.checks)

    def is_guard(self, input_paths: Sequence[str]) -> bool:
        return any(check.is_guard(input_paths) for check in self.checks)

    async def run(self, exhibit: Exhibit) -> Finding:
        findings = [await check.run(exhibit) for check in self.checks]
        failure = Finding(False, " … ".join(finding.evidence for finding in findings))
        return next((finding for finding in findings if finding.passed), failure)


class NotCheck(_Compound):
    """Some checks do not all pass."""

    names = ("not_all_of",)

    def describe(self) -> str:
        return "This is not so: " + ", and ".join(check.describe() for check in self.checks)

    def is_guard(self, input_paths: Sequence[str]) -> bool:
        return not all(check.is_guard(input_paths) for check in self.checks)

    async def run(self, exhibit: Exhibit) -> Finding:
        findings = [await check.run(exhibit) for check in self.checks]
        passed = not all(finding.passed for finding in findings)
        return Finding(passed, " … ".join(finding.evidence for finding in findings))
