"""Is a grader's quote really in the answer? Forgives whitespace, case, Markdown and ellipses, and no more."""

import re
import unicodedata
from functools import lru_cache

ELLIPSIS = re.compile(r"\[?\.{3,}\]?")
LINE_MARKER = re.compile(r"^[ \t>]*(?:#{1,6}|[-+•]|\d+[.)])[ \t]|^[ \t]*>|^[ \t|:-]+$|```\w*$", re.MULTILINE)
LINK = re.compile(r"\[([^\[\]\n]*)\]\([^()\n]*\)")
DECORATION = re.compile(r"[\s*_`~|\\\"'“”‘’«»]+")
DASH = re.compile("[‐–—−]")


def is_quoted(quote: str, answer: str) -> bool:
    if quote.strip() and quote.strip() in answer:
        return True
    pieces = ELLIPSIS.split(unicodedata.normalize("NFKC", quote))
    fragments = [bare for piece in pieces if (bare := _bare(LINE_MARKER.sub("", piece)).strip(".,;:。"))]
    return bool(fragments) and all(part in _bare(answer) or part in _unmarked(answer) for part in fragments)


def _unmarked(answer: str) -> str:
    """A quote that runs over several lines may keep or drop their bullets, and the targets of links."""
    return _bare(LINK.sub(r"\1", LINE_MARKER.sub("", answer)))


@lru_cache(maxsize=8)  # One answer is searched for each of its quotes in turn.
def _bare(text: str) -> str:
    return DASH.sub("-", DECORATION.sub("", unicodedata.normalize("NFKC", text))).casefold()
