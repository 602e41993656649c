"""Tells what a key or a label of any spelling, such as `trigger_expected`, says of opening a skill."""

import re
from collections.abc import Iterable

from skillbench.core.check import split_name

OPENING = re.compile(r"trigger(s|ed|ing)?|activat(es?|ed|ion)|invoked?|fires?|select(ed|ion)?|load(ed)?")
EXPECTING = re.compile(r"should|must|expect(s|ed)?")
NEGATING = re.compile(r"not?|non|never|negative")
FILLER = re.compile(r"skills?|to|be|checks|assertions")
SKILL_NAME = re.compile(r"[\w:./-]+")


def says_it_opens(name: str) -> bool | None:
    """Read a name such as `trigger_expected` or `should_not_fire`, whose words may come in any order."""
    words = [word for word in split_name(name) if not (FILLER.fullmatch(word) or EXPECTING.fullmatch(word))]
    verbs = [word for word in words if not NEGATING.fullmatch(word)]
    if name.startswith(("_", "$")) or len(verbs) != 1 or not OPENING.fullmatch(verbs[0]):
        return None
    # A bare `load` or `select` could be about anything.
    is_about_opening = re.search("trigger|activat|skill", name, re.IGNORECASE) or EXPECTING.search(name)
    return words == verbs if is_about_opening else None


def label_says_it_opens(label: object) -> bool | None:
    """Read a label such as `should-not-trigger`. A plain `trigger` only says what kind of test it is."""
    return says_it_opens(label) if isinstance(label, str) and len(split_name(label)) > 1 else None


def telling_tags(tags: Iterable[object]) -> list[str]:
    """Return the tags of several words. One word, such as `routing`, may well be a topic."""
    return [tag for tag in tags if isinstance(tag, str) and len(split_name(tag)) > 1]


def names_expected_skills(key: str, value: object) -> bool:
    """Return whether a field, such as `expected_skills` or `should_select`, names the skills to be opened."""
    names = value if isinstance(value, list) else list(filter(None, [value]))
    if key.startswith(("_", "$")) or not all(
        isinstance(each, str) and SKILL_NAME.fullmatch(each) for each in names
    ):
        return False
    words = set(split_name(key))
    if words & {"skill", "skills"}:
        return words - {"skill", "skills"} == {"expected"} or bool(says_it_opens(key))
    # Without that word, `should_trigger: "flase"` must not be taken for the name of a skill.
    is_expected = key == "activates" or EXPECTING.search(key)
    return bool(says_it_opens(key) and is_expected) and any("-" in str(each) for each in names)
