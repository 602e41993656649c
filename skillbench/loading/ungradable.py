"""Leaves out of a case the assertions on which no verdict would say anything of an answer."""

import re
from collections.abc import Collection
from dataclasses import replace

from skillbench.core.assertion import Assertion
from skillbench.loading.formats.base import CaseEntry
from skillbench.loading.routing import says_it_is_opened

PERMISSION = re.compile(
    r"(may( also)? (mention|note|suggest|flag|include|recommend|identify|offer|show|add|cross-reference)"
    r"|optionally|bonus:) (?!.*\b(but|must|only|without)\b)",
    re.IGNORECASE,
)
REASONS = {
    "skill opens": "No answer shows that a skill was opened. `skillbench triggers` measures that.",
    "optional": "An answer is no worse without what it merely may do. To require it, reword it.",
}


def without_ungradable(entry: CaseEntry, names: Collection[str]) -> CaseEntry:
    """Return a case without such assertions, unless it has no others. `names` are those of its skill."""
    case = entry.case
    kinds = [_kind(assertion, names) for assertion in case.assertions]
    if all(kinds) or not any(kinds):
        return entry
    left_out = list(dict.fromkeys(filter(None, kinds)))
    for kind in left_out:
        entry.findings.warn(f"The check `{kind}` is left out of the score.", REASONS[kind])
    kept = tuple(assertion for assertion, kind in zip(case.assertions, kinds, strict=True) if not kind)
    return replace(entry, case=replace(case, assertions=kept, unchecked=(*case.unchecked, *left_out)))


def _kind(assertion: Assertion, names: Collection[str]) -> str | None:
    if says_it_is_opened(assertion, names):
        return "skill opens"
    return "optional" if not assertion.checks and PERMISSION.match(assertion.text) else None
