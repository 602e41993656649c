"""A proposal that copies its test would pass the test and teach nothing."""

import re
from collections.abc import Iterable

RUN_OF_WORDS = 8
MIN_WORDS = 4
# In scripts that use no spaces, two characters are about a word.
WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\u0e00-\u0e7f]{1,2}|[^\W_]+")


def copies(new: str, old: str, tests: Iterable[str]) -> bool:
    """Whether the new text has a whole test, or a long run of one, that the old text had not."""
    before, after = (f" {' '.join(_words(text))} " for text in (old, new))
    for words in (words for words in map(_words, tests) if len(words) >= MIN_WORDS):
        for start in range(max(1, len(words) - RUN_OF_WORDS + 1)):
            run = f" {' '.join(words[start : start + RUN_OF_WORDS])} "
            if run in after and run not in before:
                return True
    return False


def _words(text: str) -> list[str]:
    return WORD.findall(text.casefold())
