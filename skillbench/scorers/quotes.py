"""Finds the passage of an answer that a grader quoted.

Graders copy words faithfully and marks carelessly, so a quote and an answer are compared as lists of words.
Numbers and operators count as words. A quote may leave out an aside, or whatever it replaces with an ellipsis,
but never a negation that governs the words it keeps.
"""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections import defaultdict
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

MAX_CANDIDATES = 100
"""How many places are tried for one fragment. The limit keeps a repetitive answer from taking quadratic time."""
MAX_ASIDES = 40
"""How many asides in a row a quote may leave out."""
MAX_ELLIPSIS_WORDS = 400
"""How many words an ellipsis may stand for."""
MIN_PHRASE_WORDS = 2
"""Fewer words than this turn up by chance, so they count only with the rest of their sentence."""

# Thai, Lao, Burmese, Khmer, Japanese and Chinese put no space between words, and Korean none before a particle.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7a3"
# Python does not count accents, Arabic and Hebrew vowels or Indic signs as letters.
LETTER = rf"(?:[^\W\d_{UNSPACED}]|[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0971-\u0dff])"
WORD = re.compile(
    rf"""
    (?P<mark> ^[ \t]*(?:>[ \t]*)*(?:[-+*][ \t])? (?<=[\s>]) | -{{1,2}}> | => | ={{3,}} | </?(?:br|b|i|em|strong)\ ?/?> )
    | {LETTER}+ (?:['’]t\b)?
    | (?:(?<![\w)%°-])[-−])? \d+ (?:[.,]\d+)*
    | [<>!=]= | [<>=≤≥≠+±×÷%$€£¥←＜＞＝％] | && | (?<=\d\ )[-*/](?=\ \d) | !(?=[a-z(])
    | [{UNSPACED}]
    """,
    re.VERBOSE | re.MULTILINE,
)
SPELLINGS = str.maketrans({"’": "'", "−": "-", "≤": "<=", "≥": ">=", "≠": "!=", "×": "x"})

SENTENCE_END = re.compile(
    r"(?<!\d)[.!?][*_\"”')]*(?=\s)|(?<=\w\w\d)\.(?=\s)|[。！？।]|(?<![\w,])\n|\n(?![ \t]*[a-z])"
)
CLAUSE_END = re.compile(
    r"[,;:|()，、；：—–→]|\s-+>?\s|\b(?:and|but|so|because|since|until|unless|if|when|while|which)\b|"
    + SENTENCE_END.pattern
)
NEGATION = re.compile(
    r"""
    \b(?: not(?!\ only) | no | non | never | none | nor | neither | nothing | cannot | \w+n['’]t | without | avoid
        | não | nunca | nem | nenhuma? | sem | jamais | evite | jamás | ni | sin | ningun[oa] | ningún
        | ne | n(?=['’]\w) | pas | sans | aucune? | mai | senza
        | nicht | nie | niemals | kein\w{0,2} | ohne | niet | geen | nooit | inte | ikke | aldrig
        | не | нет | нельзя | никогда | без | değil | tidak | jangan | bukan | không | đừng | δεν | μην
        | لا | ليس | لم | لن | לא | אל | मत | 안 | 못 )\b
    | [不没沒勿别別未無无非莫] | 禁止 | 避免 | ない | ません | 않 | 없 | 마세요 | 마십시오 | ไม่ | อย่า | ห้าม | नहीं
    """,
    re.VERBOSE | re.IGNORECASE,
)
# These negations come after the words that they deny.
LATE_NEGATION = re.compile(
    r"nicht|nie|niemals|niet|nooit|inte|ikke|pas|değil|ない|ません|禁止|않|없|마.+|नहीं"
)

ASIDES = [
    re.compile(pattern, re.MULTILINE)
    for pattern in (
        r"^[ \t>#*]*\d{1,3}[.)](?!\d)",  # The number of an item in a list.
        r"\[[xX]\]",  # A ticked box.
        r"(?<=\])\([^()\s]*\)",  # The target of a link.
        r"```\w+",  # The language of a code block.
        r"(?<!\S)(?:#|//|--)[ \t].*",  # A comment.
        r"(?<!\S)--?[a-zA-Z][\w-]*",  # A flag without its value.
        r"""(?<!\S)--?[a-zA-Z][\w-]*[= ](?:"[^"\n]*"|'[^'\n]*'|[^\s-]\S*)""",  # A flag with its value.
    )
]
ELLIPSIS = re.compile(r"\.{3,}|\. \. \.|[…⋯]+")
QUOTATION = re.compile(
    r"""
    "([^"]+)" | “([^“”]+)” | „([^„“”]+)[“”] | «([^«»]+)» | 「([^「」]+)」 | 『([^『』]+)』 | `([^`]+)`
    | (?<!\w)['‘]((?:[^'‘’]|(?<=\w)['’](?=\w))+)['’](?!\w)
    """,
    re.VERBOSE,
)


class Span(NamedTuple):
    """A run of words or characters. As in a slice, `end` is the first one after it."""

    start: int
    end: int


def find_quote(quote: str, answer: str) -> str | None:
    """Return the whole sentences of the answer that a quote comes from, or None if the answer does not say that.

    Passages that lie apart are joined by " … ".
    """
    text = _index(answer)
    if not _words(quote):
        return text.symbols(quote)
    spans = text.find(quote) or _find_quotations(quote, text)
    return text.passages(spans) if spans else None


def _find_quotations(remark: str, text: "IndexedText") -> list[Span]:
    """Find every quotation in a remark such as `It says "X" and "Y"`, or return none of them."""
    quotations = [match for match in QUOTATION.finditer(remark) if _words(match[0])]
    found = [text.find(match[0]) for match in quotations]
    if not found or not all(found):
        return []
    spans = [span for each in found for span in each]
    before = _words(remark[: quotations[0].start()])[-2:]
    after = _words(remark[quotations[-1].end() :])[:2]
    # When the words around the quotation marks are the answer's too, the whole was a copy, and a wrong one.
    if before and before == text.words[: spans[0].start][-len(before) :]:
        return []
    if after and after == text.words[spans[-1].end :][: len(after)]:
        return []
    return spans


class IndexedText:
    """An answer's words, with the places of its sentences, clauses, negations and asides."""

    def __init__(self, text: str) -> None:
        matches = [match for match in WORD.finditer(text) if match["mark"] is None]
        self.text = text
        self.words = [_normalize(match[0]) for match in matches]
        self.offsets = [match.start() for match in matches]
        self.places: dict[str, list[int]] = defaultdict(list)
        for place, word in enumerate(self.words):
            self.places[word].append(place)
        self.sentences = [0, *(match.end() for match in SENTENCE_END.finditer(text)), len(text)]
        self.clauses = [0, *(self._span(match).end for match in CLAUSE_END.finditer(text)), len(matches)]
        negations = list(NEGATION.finditer(text))
        self.negations = [self._span(match).start for match in negations]
        self.late_negations = [self._span(m).start for m in negations if LATE_NEGATION.fullmatch(m[0])]
        self.asides: dict[int, list[int]] = defaultdict(list)
        for pattern in ASIDES:
            for start, end in map(self._span, pattern.finditer(text)):
                self.asides[start].append(end)

    def find(self, quote: str) -> list[Span]:
        """Return where each fragment between the quote's ellipses is, or nothing unless all are there in order."""
        fragments = [words for piece in ELLIPSIS.split(quote) if (words := _words(piece))]
        if not fragments:
            return []
        chains = [[span] for span in self._occurrences(fragments[0])]
        for fragment in fragments[1:]:
            longer = []
            for span in self._occurrences(fragment):
                earlier = [chain for chain in chains if chain[-1].end <= span.start]
                if earlier and self._may_join(earlier[-1][-1], span):
                    longer.append([*earlier[-1], span])
            chains = longer
        return min(chains, key=lambda chain: chain[-1].end - chain[0].start, default=[])

    def passages(self, spans: list[Span]) -> str:
        """Return the sentences that the spans touch, as they were written."""
        merged: list[Span] = []
        for span in sorted(spans):
            start = self._sentence(span.start).start
            end = self._sentence(span.end - 1).end
            if merged and not self.text[merged[-1].end : start].strip():
                start = merged.pop().start
            merged.append(Span(start, end))
        return " … ".join(self.text[start:end].strip() for start, end in merged)

    def symbols(self, quote: str) -> str | None:
        """Return the sentence that holds a quote without words, such as an emoji."""
        offset = self.text.find(quote.strip(" \n\"'“”`"))
        if offset < 0 or not any(unicodedata.category(character) == "So" for character in quote):
            return None
        start, end = _enclosing(self.sentences, offset)
        return self.text[start:end].strip()

    def _occurrences(self, fragment: list[str]) -> list[Span]:
        """Return the places where the answer has these words, with only asides between them."""
        reached = {place + 1: place for place in self.places.get(fragment[0], [])}
        for word in fragment[1:]:
            steps = (
                (place + 1, start)
                for end, start in reached.items()
                for place in self._next_places(end)
                if self.words[place] == word
            )
            reached = dict(islice(steps, MAX_CANDIDATES))
        spans = sorted(Span(start, end) for end, start in reached.items())
        return [span for span in spans if not self._is_negated(span)][:MAX_CANDIDATES]

    def _next_places(self, place: int) -> list[int]:
        """Return this place, and those that leaving out the asides from here on leads to."""
        places = [place]
        for each in places:
            if len(places) < MAX_ASIDES:
                places += [end for end in self.asides.get(each, ()) if end not in places]
        return [each for each in places if each < len(self.words)]

    def _is_negated(self, span: Span) -> bool:
        """Tell whether the span was cut out of a clause whose negation it leaves behind."""
        before = Span(_enclosing(self.clauses, span.start).start, span.start)
        after = Span(span.end, _enclosing(self.clauses, span.end - 1).end)
        return _any_within(self.negations, before) or _any_within(self.late_negations, after)

    def _may_join(self, first: Span, second: Span) -> bool:
        """Tell whether an ellipsis may stand for the words between two spans."""
        if self._sentence(first.end - 1) == self._sentence(second.start):
            return not _any_within(self.negations, Span(first.end, second.start))
        shortest = min(first.end - first.start, second.end - second.start)
        return shortest >= MIN_PHRASE_WORDS and second.start - first.end <= MAX_ELLIPSIS_WORDS

    def _sentence(self, place: int) -> Span:
        """Return the characters of the sentence that holds a word."""
        return _enclosing(self.sentences, self.offsets[place])

    def _span(self, match: re.Match[str]) -> Span:
        """Return the words that start within a match."""
        return Span(bisect_left(self.offsets, match.start()), bisect_left(self.offsets, match.end()))


@lru_cache(maxsize=8)  # One answer is searched for each of its quotes in turn.
def _index(answer: str) -> IndexedText:
    return IndexedText(answer)


def _words(text: str) -> list[str]:
    return [_normalize(match[0]) for match in WORD.finditer(text) if match["mark"] is None]


def _normalize(word: str) -> str:
    if word.isascii():
        return word.lower()
    return unicodedata.normalize("NFKC", word).translate(SPELLINGS).casefold()


def _enclosing(boundaries: list[int], place: int) -> Span:
    index = bisect_right(boundaries, place)
    return Span(boundaries[index - 1], boundaries[index])


def _any_within(places: list[int], span: Span) -> bool:
    return bisect_left(places, span.start) < bisect_left(places, span.end)


def is_quoted(quote: str, answer: str) -> bool:
    return find_quote(quote, answer) is not None
