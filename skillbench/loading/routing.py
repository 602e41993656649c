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
OPENS = r"(?:(?:over-)?trigger|activat|invok|load|fir)(?:e|ed)?"
DENIES = r"(?:should|must|do|does|is|will) ?(?:[a-z]+ly )?(?:not|n['’]t)(?: be)?"
HOW_IT_OPENS = (
    r"(?: (?:correctly|automatically))?(?: (?:on|for|despite|without|from|because|when) (?!.* and )[^.;]*)?"
)
ON_A_WORDING = r"triggers? (?:on|despite) [^.;]*(?:phras|language|wording|casual|informal)[^.;]*"
WITH_NO_OBJECT = r"(?=\s*(?:$|[.,;:(—–-])| (?:for|on|when|because|unless|since|here|as|and)\b)"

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


def _should_stay_closed(entry: CaseEntry, names: Collection[str]) -> bool:
    case = entry.case
    if any(CLOSED_LABEL.search(snake_case(label)) for label in (case.id, case.slug, *entry.labels)):
        return True
    texts = [case.expected_output, *(each.text for each in case.assertions if not each.checks)]
    doubtful = [
        text
        for text in texts
        if re.search("trigger|activa|invok|skill tool|load|fire|not use|触发|発[動火]", text, re.IGNORECASE)
    ]
    return any(_denial_of_opening(names).search(text) for text in doubtful)


def _denial_of_opening(names: Collection[str]) -> re.Pattern[str]:
    """Match "Should not trigger this skill" and its like, but not "Does not trigger a rebuild"."""
    skill = _ways_to_name(names)
    start = r"(?:^|[.;:] )"
    forms = [
        rf"{start}(?:this )?{DENIES} (?:{OPENS}|use) {skill}",
        rf"{start}(?:{skill}|skill) {DENIES} {OPENS}{WITH_NO_OBJECT}",
        rf"^(?:this )?(?:should|must) not (?:trigger|activate){WITH_NO_OBJECT}",
        rf"^{DENIES} (?:over-trigger|activate){WITH_NO_OBJECT}",
        rf"^the skill tool (?:is never|{DENIES}) (?:invoked|called)",
        r"^no (?:se |debe )?activar?\b",
        rf"^不应?该?触发 ?(?:{skill}|[本此该] ?(?:skill|技能))",
        r"(?:この|本)スキル[をがは]発[動火](?:しない|すべきで)",
    ]
    return re.compile("|".join(forms), re.IGNORECASE)


def _ways_to_name(names: Collection[str]) -> str:
    """Match "this skill" and the skill's names. `tea-notes` may also be called "the notes skill"."""
    whole = [rf"(?:the )?`?/?{re.escape(name)}`?(?![\w-])(?: skill)?" for name in sorted(names)]
    short = [rf"(?:the )?{re.escape(name.rpartition('-')[2])} (?:skill|routing)\b" for name in sorted(names)]
    return "(?:" + "|".join([r"(?:the|this) skill\b(?!['’])", *whole, *short]) + ")"


def _asks_only_for_opening(entry: CaseEntry, names: Collection[str]) -> bool:
    assertions = entry.case.assertions
    if any(ROUTING_LABEL.fullmatch(label.lower()) for label in entry.labels):
        return all(each.implied for each in assertions)
    return bool(assertions) and all(says_it_is_opened(each, names) for each in assertions)


def says_it_is_opened(assertion: Assertion, names: Collection[str]) -> bool:
    """Return whether an assertion says no more than "The skill triggers on casual phrasing" does."""
    if assertion.checks or not re.search("trigger|activat|fire", assertion.text, re.IGNORECASE):
        return False
    skill = f"(?:{_ways_to_name(names)}|skill)"
    forms = [
        rf"(?:should )?(?:trigger|activate)s? {skill}(?: workflow)?{HOW_IT_OPENS}",
        rf"{skill} (?:is |was |should |should be )?(?:trigger|activat|fir)(?:e|e?s|ed)?{HOW_IT_OPENS}",
        ON_A_WORDING,
    ]
    return bool(re.fullmatch(rf"(?:{'|'.join(forms)})\W*", assertion.text, re.IGNORECASE))
