"""Reads the name of a check's type. Authors combine the same few words in dozens of ways."""

from functools import lru_cache

from skillbench.core.check import split_name

SYNONYMS = {
    "": "output response answer content text string phrase does must should is has",
    "not": "not no none never forbidden avoid prohibited",
    "not contains": "absent exclude excludes",
    "contains": "contains contain includes include substring",
    "contains caseless": "icontains",
    "regex": "regex regexp pattern matches match grep",
    "file": "file files path",
    "folder": "folder dir directory",
    "exists": "exists exist created",
    "called": "called call used",
    "succeeds": "succeeds passes",
}
"""The words for each meaning. Those under the empty key are filler, and are ignored."""

MEANINGS = {word: meaning.split() for meaning, words in SYNONYMS.items() for word in words.split()}


@lru_cache(maxsize=256)
def meaning_of(type_name: str) -> frozenset[str]:
    """Reduce a name to what it means: `output_must_not_include` gives `not` and `contains`."""
    return frozenset(meaning for word in split_name(type_name) for meaning in MEANINGS.get(word, [word]))


def is_negated(type_name: str) -> bool:
    """Whether a name has a word such as `not` or `never`."""
    return "not" in meaning_of(type_name)


def subject_of(type_name: str) -> frozenset[str]:
    """Return what a name is about, without its negation. It is empty for a name that is ambiguous."""
    meaning = meaning_of(type_name)
    is_ambiguous = {"not", "all"} <= meaning  # It means either "none of these" or "not every one".
    return frozenset() if is_ambiguous else meaning - {"not"}
