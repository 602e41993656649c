"""Is a grader's quote really in the answer? Forgives whitespace, case, Markdown and ellipses, and no more."""

import re
import unicodedata

ELLIPSIS = re.compile(r"\[?\.{3,}\]?")
LINE_MARKER = re.compile(r"^[ \t>]*(?:#{1,6}|[-+•]|\d+[.)])[ \t]|^[ \t]*>|^[ \t|:-]+$|```\w*$", re.MULTILINE)
LINK = re.compile(r"\[([^\[\]\n]*)\]\([^()\n]*\)")
DECORATION = re.compile(r"[\s*_`~|\\\"'“”‘’«»]+")
DASHES = str.maketrans("‐–—−", "----")


def is_quoted(quote: str, answer: str) -> bool:
    if quote.strip() and quote.strip() in answer:
        return True
    # A quote that runs over several lines may keep or drop their bullets, and the targets of links.
    readings = [_bare(answer), _bare(LINK.sub(r"\1", LINE_MARKER.sub("", answer)))]
    pieces = ELLIPSIS.split(unicodedata.normalize("NFKC", quote))
    fragments = [bare for piece in pieces if (bare := _bare(LINE_MARKER.sub("", piece)).strip(".,;:。"))]
    return bool(fragments) and all(any(part in reading for reading in readings) for part in fragments)


def _bare(text: str) -> str:
    return DECORATION.sub("", unicodedata.normalize("NFKC", text)).translate(DASHES).casefold()
