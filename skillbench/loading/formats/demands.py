"""Tells from the words of a key, such as `must_not_include`, what its items demand of an answer."""

import re
from dataclasses import dataclass
from typing import Literal, get_args

from skillbench.core.check import split_name

WORDS = {
    "demand": "expect expects expected must should required success pass acceptance criteria assertions "
    "assert asserts expectations rubric rubrics checklist checks tests judge judgement judgment verify",
    "demand not": "forbid forbidden unexpected anti prohibited disallowed",
    "demand failure": "fail fails failure failures veto",
    "not": "not never",
    "phrases": "contain contains keywords phrases strings substrings tokens terms words",
    "topics": "include includes mention mentions cite cover themes topics concepts",
    "patterns": "regex regexes matches",
    "any": "any",
    "": "all behavior behaviors behaviour behaviours outcome outcomes result results output outputs "
    "response answer assistant content text characteristics coverage actions conditions points elements "
    "do have surface llm soft manual review quality grading evaluation validation key auto if rule "
    "selection signals compliance model agent human",
}
"""The words for each meaning. Those under the empty key are filler."""
MEANINGS = {word: set(meaning.split()) for meaning, words in WORDS.items() for word in words.split()}

OPENS_A_DEMAND = ("must", "should", "expected", "expect")
NOT_ABOUT_THE_ANSWER = re.compile(
    r"baseline|with(out)?|when|(en|dis)abled|fail(s|ures?)?|gaps?|skills?|notes?|triggers?"
)

Subject = Literal["failure", "patterns", "phrases", "topics", "sentences", "completions"]
"""In a key with several, such as `must_include_keywords`, the first of these counts.

Completions finish the sentence that their key begins, as "the race condition" does for `must_flag`.
"""


@dataclass(frozen=True)
class Demand:
    """What the items under a key are, and how many of them an answer must meet."""

    subject: Subject
    need: Literal["all", "any", "none"]


def demand_of(key: str) -> Demand | None:
    """Return what a key demands, or None if that is in doubt."""
    words = split_name(key)
    if key.startswith(("_", "$")) or not words:
        return None
    if not has_known_words(key):
        # The keys inside a group, such as `expected.has_lines`, are mostly those of a program.
        is_demand = words[0] in OPENS_A_DEMAND and "." not in key
        is_demand &= not any(map(NOT_ABOUT_THE_ANSWER.fullmatch, words))
        return Demand("completions", "all") if is_demand else None
    meanings = [meaning for word in words for meaning in MEANINGS[word]]
    subjects = [each for each in get_args(Subject) if each in meanings] or ["sentences"]
    subject = subjects[0]
    negations = meanings.count("not") + meanings.count("failure")
    if "demand" not in meanings or negations > 1 or ("failure" in subjects and len(subjects) > 1):
        return None
    if negations:
        return None if "all" in words else Demand(subject, "none")
    if "any" in meanings:
        return Demand(subject, "any") if subject in ("phrases", "patterns") else None
    return Demand(subject, "all")


def has_known_words(key: str) -> bool:
    """Return whether a key is made of known words, and so is no misspelling of a key that it resembles."""
    return all(word in MEANINGS for word in split_name(key))
