"""Leaves out of a case the assertions on which no verdict would say anything of an answer."""

import re
from collections.abc import Collection
from dataclasses import replace

from skillbench.core.assertion import Assertion
from skillbench.loading.formats.base import CaseEntry
from skillbench.loading.routing import says_it_is_opened

PERMISSION = re.compile(
    r"(may( also)? (mention|note|suggest|flag|include|recommend|identify|offer|show|add|cross-reference)"
    r"|optionally|bonus:) (?!.*(;|\. \w|\b(but|must|should|only|without|not|never)\b))",
    re.IGNORECASE,
)
WARNINGS = {
    "trigger": (
        "An assertion that only says that the skill triggers is left out of the score.",
        "No answer shows that. `skillbench triggers` measures it.",
    ),
    "optional": (
        "An assertion that only says what the answer may do is left out of the score.",
        "To require it, say what the answer must do.",
    ),
}
"""For each kind of assertion that is left out, the warning and its mend."""


def without_ungradable(entry: CaseEntry, names: Collection[str]) -> CaseEntry:
    """Return a case without such assertions, unless it has no others. `names` are those of its skill."""
    case = entry.case
    kinds = {assertion.id: _kind(assertion, names) for assertion in case.assertions}
    if all(kinds.values()) or not any(kinds.values()):
        return entry
    for assertion in case.assertions:
        if kind := kinds[assertion.id]:
            replace(entry.findings, place=assertion.place or entry.findings.place).warn(*WARNINGS[kind])
    kept = tuple(assertion for assertion in case.assertions if not kinds[assertion.id])
    unchecked = dict.fromkeys([*case.unchecked, *filter(None, kinds.values())])
    return replace(entry, case=replace(case, assertions=kept, unchecked=tuple(unchecked)))


def _kind(assertion: Assertion, names: Collection[str]) -> str | None:
    if says_it_is_opened(assertion, names):
        return "trigger"
    return "optional" if not assertion.checks and PERMISSION.match(assertion.text) else None
