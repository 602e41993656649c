"""Recognises the cases that only test which skill is opened.

A benchmark puts the skill into the prompt. A case for which it should stay closed would then count against
it, and one that only asks that it be opened would count for it, however poor it is.
"""

import re
from collections.abc import Collection

from skillbench.core.assertion import Assertion
from skillbench.loading.formats.base import CaseEntry
from skillbench.loading.formats.dialects import snake_case

CLOSED_LABEL = re.compile(
    r"(^|_)(anti_?trigger|negative_trigger|trigger_negative|should_not_trigger|negative_near_miss|neighbou?r_exclusion)(_|$)"
    r"|^not_trigger_"
)
ROUTING_LABEL = re.compile(r"trigger(ing)?|routing|activation")
SPEAKS_OF_OPENING = re.compile(
    "trigger|activa|invok|skill tool|load|fire|not use|触发|発[動火]", re.IGNORECASE
)

SKILL = r"(?:the|this) skill\b(?!['’])"
CLAUSE = r"(?:^|[.;:] )"  # The start of a sentence or a clause.
OPENS = r"(?:(?:over-)?trigger|activat|invok|load|fir)(?:e|ed)?"
DENIES = r"(?:should|must|do|does|is|will) ?(?:[a-z]+ly )?(?:not|n['’]t)(?: be)?"
WITH_NO_OBJECT = r"(?=\s*(?:$|[.,;:(—–-])| (?:for|on|when|because|unless|since|here|as|and)\b)"
NO_PROGRAM = r"(?!(?: \w+)? (?:commands?|cli)\b)"  # A skill is often named after the program that it drives.
STAYS_CLOSED = re.compile(
    rf"{CLAUSE}(?:this |(?:the )?(?:agent|assistant|model) )?{DENIES} (?:{OPENS}|use) {SKILL}{NO_PROGRAM}"
    rf"|{CLAUSE}(?:{SKILL}|skill) {DENIES} {OPENS}{WITH_NO_OBJECT}"
    rf"|^(?:this )?(?:should|must) not (?:trigger|activate){WITH_NO_OBJECT}"
    rf"|^{DENIES} (?:over-trigger|activate){WITH_NO_OBJECT}"
    rf"|^the skill tool (?:is never|{DENIES}) (?:invoked|called)"
    r"|^anti-trigger\b|^not (?:activated|triggered)\b"
    r"|^(?:la skill )?no (?:se |debe )?activar?\b"
    rf"|^不应?该?触发 ?(?:{SKILL}|[本此该] ?(?:skill|技能))"
    r"|(?:この|本)スキル[をがは]発[動火](?:しない|すべきで)",
    re.IGNORECASE,
)
"""Finds "Should not trigger this skill" and its like, but not "Does not trigger a rebuild"."""

OCCASION = (
    r"(?: (?:correctly|automatically))?(?: (?:on|for|despite|without|from|because|when) (?!.* and )[^.;]*)?"
)
ONLY_OPENS = re.compile(
    rf"(?:should )?(?:trigger|activate)s? (?:{SKILL}|skill)(?: workflow)?{OCCASION}\W*"
    rf"|(?:{SKILL}|skill) (?:is |was |should |should be )?(?:trigger|activat|fir)(?:e|e?s|ed)?{OCCASION}\W*"
    r"|triggers? (?:on|despite) (?!.*( and |,))[^.;]*(?:phras|language|wording|casual|informal)[^.;]*\W*",
    re.IGNORECASE,
)
"""Matches "The skill triggers on a typo", but not "Triggers on a push" or "The skill triggers and brews"."""

HOW_TO_MARK = "Mark it with `should_trigger`: false makes it a trigger query, and true has it graded."


def why_not_graded(entry: CaseEntry, names: Collection[str] = ()) -> tuple[str, str] | None:
    """Return a warning and its mend, if a case only tests routing. `names` are those of its skill."""
    if entry.should_trigger is False:
        return (
            "With `should_trigger: false` or the like, a case tests only triggering, and is not graded.",
            "",
        )
    if entry.should_trigger is None and _should_stay_closed(entry, names):
        return "The case says that the skill should stay closed, so it is not graded.", HOW_TO_MARK
    if _asks_only_for_opening(entry, names):
        mend = "`skillbench triggers` measures that. To have it graded, add assertions about the answer."
        return "The case only tests which skill is opened, so it is not graded.", mend
    return None


def says_it_is_opened(assertion: Assertion, names: Collection[str]) -> bool:
    """Return whether an assertion says no more than that the skill is opened."""
    if assertion.checks or not SPEAKS_OF_OPENING.search(assertion.text):
        return False
    return bool(ONLY_OPENS.fullmatch(_without_names(assertion.text, names)))


def _should_stay_closed(entry: CaseEntry, names: Collection[str]) -> bool:
    case = entry.case
    if any(CLOSED_LABEL.search(snake_case(label)) for label in (case.id, case.slug, *entry.labels)):
        return True
    texts = [case.expected_output, *(each.text for each in case.assertions if not each.checks)]
    doubtful = filter(SPEAKS_OF_OPENING.search, texts)
    return any(STAYS_CLOSED.search(_without_names(text, names)) for text in doubtful)


def _asks_only_for_opening(entry: CaseEntry, names: Collection[str]) -> bool:
    assertions = entry.case.assertions
    if any(ROUTING_LABEL.fullmatch(label.lower()) for label in entry.labels):
        return all(each.implied for each in assertions)
    return bool(assertions) and all(says_it_is_opened(each, names) for each in assertions)


def _without_names(text: str, names: Collection[str]) -> str:
    """Write "this skill" for each of the skill's names. `tea-notes` may also be called "the notes skill"."""
    for name in sorted(names, key=len, reverse=True):
        short = name.rpartition("-")[2]
        if short.lower() in text.lower():
            ways = rf"`?/?{re.escape(name)}`?(?![\w-])(?: skill)?|{re.escape(short)} (?:skill|routing)\b"
            text = re.sub(rf"(?<![a-z0-9_-])(?:the )?(?:{ways})", "this skill", text, flags=re.IGNORECASE)
    return text
