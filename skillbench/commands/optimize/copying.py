"""Detects a proposal that copies from the evals, which would pass them and teach the model nothing."""

import re
from collections.abc import Iterable

PHRASE_WORDS = 8
MIN_WORDS = 4
# In scripts that use no spaces, two characters are about a word.
WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\u0e00-\u0e7f]{1,2}|[^\W_]+")


def copies(new: str, old: str, tests: Iterable[str]) -> bool:
    """Whether the new text adds a whole prompt or assertion, or a long phrase from one."""
    before = _phrase(_words(old))
    after = _phrase(_words(new))
    for words in map(_words, tests):
        if len(words) < MIN_WORDS:
            continue
        for start in range(max(1, len(words) - PHRASE_WORDS + 1)):
            phrase = _phrase(words[start : start + PHRASE_WORDS])
            if phrase in after and phrase not in before:
                return True
    return False


def _words(text: str) -> list[str]:
    return WORD.findall(text.casefold())


def _phrase(words: list[str]) -> str:
    """Join words, with a space at each end so that only whole words match."""
    return f" {' '.join(words)} "
