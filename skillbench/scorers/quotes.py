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

MAX_STEPS = 300_000
"""How many comparisons one quote may start. The limit keeps a repetitive answer from taking quadratic time."""
MAX_ASIDES = 20
"""How many asides in a row a quote may leave out."""
MAX_ELLIPSIS_WORDS = 150
"""How many words an ellipsis may stand for."""
MAX_FRAGMENTS = 30
"""How many fragments the ellipses may cut a quote into."""
MIN_FRAGMENT_WORDS = 3
"""A shorter fragment turns up by chance, so it counts only in the same sentence as its neighbours."""
MIN_QUOTATION_WORDS = 4
"""Fewer words in quotation marks may be just a name, in a sentence that the grader made up."""

# Thai, Lao, Burmese, Khmer, Japanese and Chinese put no space between words, and Korean none before a particle.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7a3"
# Python does not count accents, Arabic and Hebrew vowels or Indic signs as letters.
LETTER = rf"(?:[^\W\d_{UNSPACED}]|[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0971-\u0dff])"
WORD = re.compile(
    rf"""
    (?P<mark> ^[ \t]*(?:>[ \t]*)*(?:[-+*][ \t])? (?<=[\s>]) | -{{1,2}}> | => | ={{3,}} | </?(?:br|b|i|em|strong)\ ?/?> )
    | {LETTER}+ (?:['’]t\b)?
    | (?:(?<![\w)%°-])[-−])? \d+ (?:[.,]\d+)*
    | [<>!=]= | [<>=≤≥≠+±×÷%$€£¥←＜＞＝％] | && | !(?=[a-z(])
    | (?<=\d)[*/^](?=\d) | (?<=\d\ )[-/^](?=\ \d) | (?<=[\w)]\ )\*(?=\ [\w(])  # Elsewhere these are marks.
    | [{UNSPACED}]
    """,
    re.VERBOSE | re.MULTILINE,
)
SPELLINGS = str.maketrans({"’": "'", "−": "-", "≤": "<=", "≥": ">=", "≠": "!=", "×": "x"})

SENTENCE_END = re.compile(
    r"""
    (?: (?<!\d)[.!?] | (?<=\w\w\d)\. | (?<=\d)[!?] ) [*_"”')]* (?=\s)  # The "2." of a list item is no full stop.
    | [。！？।]
    | (?:^|(?<=\s))(?:\#+|//)\ .*\n?  # A heading or a comment.
    | (?<![\w,\\*])\n | (?<!\\)\n(?![ \t]*[a-z])  # Any other line, unless it is wrapped or continued.
    """,
    re.VERBOSE,
)
CLAUSE_END = re.compile(
    r"""
    [,;:|()，、；：—–→] | \s-+>?\s | \b(?:and|but|so|because|since|until|unless|if|when|while|which)\b
    | (?<=\w)(?<!not)["”]  # In `"No parking" is the rule`, the negation ends with the name.
    """,
    re.VERBOSE,
)
NEGATION = re.compile(
    r"""
    \b(?: not(?!\ only) | no | non | never | none | nor | neither | nothing | cannot | \w+n['’]t | dont
        | without | avoid | rarely | seldom | hardly | instead\ of | rather\ than
        | não | nunca | nem | nenhuma? | sem | jamais | evite | jamás | ni | sin | ningun[oa] | ningún
        | ne | n(?=['’]\w) | pas | sans | aucune? | mai | senza
        | nicht | nie | niemals | kein\w{0,2} | ohne | niet | geen | nooit | inte | ikke | aldrig
        | nigdy | ei | älä | nu | ні | не | нет | нельзя | никогда | без | değil | tidak | jangan | bukan | không | đừng | δεν | μην
        | لا | ليس | لم | لن | לא | אל | मत | 안 | 못 )\b
    | 不(?![同错錯过過仅僅断斷]) | (?<![特分区區类類级級识識个個])[别別] | 未(?![来來]) | 非(?!常) | [没沒勿無无莫] | 禁止 | 避免
    | ない | ません | 않 | 없 | 마세요 | 마십시오 | ไม่ | อย่า | ห้าม | नहीं
    """,
    re.VERBOSE | re.IGNORECASE,
)
# These deny only the word that follows, as in "no milk". In Portuguese, "no" is no negation at all.
NARROW_NEGATIONS = {"no", "non"}
# These negations come after the words that they deny.
LATE_NEGATION = re.compile(
    r"\b(?:nicht|nie|niemals|niet|nooit|inte|ikke|pas|değil)\b|ない|ません|禁止|않|없|마세요|마십시오|नहीं"
)
DENIED_LIST = re.compile(
    r"(?:\bnot|n['’]t|\bnever|\bavoid|\bnão|\bnunca|\bevite)(?: do)?[*_:]+\n+((?:[ \t]*(?:[-*+•]|\d+[.)])[ \t].*\n?)+)",
    re.IGNORECASE,
)

# A quote may leave these out without saying so.
ASIDES = [
    re.compile(pattern, re.MULTILINE)
    for pattern in (
        r"^[ \t>#*]*\d{1,3}[.)](?!\d)",  # The number of an item in a list.
        r"\[[xX]\]",  # A ticked box.
        r"(?<=\])\([^()\s]*\)",  # The target of a link.
        r"(?<=\|)[^|\n]+(?=\|)",  # A cell of a table.
        r"```\w+",  # The language of a code block.
        r"(?<!\S)(?:#|//|--)[ \t].*",  # A comment.
        r"(?<!\S)--?[a-zA-Z][\w-]*+(?!=|[ \t]+\d)",  # A flag alone.
        r"""(?<!\S)--?[a-zA-Z][\w-]*[= ](?:"[^"\n]*"|'[^'\n]*'|[^\s-]\S*)""",  # A flag with its value.
    )
]
# A quote may leave these out too, but not if they hold a negation.
DETAILS = [
    re.compile(pattern, re.MULTILINE)
    for pattern in (
        r"\([^()\n]*\)",  # A remark in parentheses.
        r"^[ \t]*(?:[-*+•]|\d+[.)])[ \t].*",  # An item of a list.
        r"\b[A-Z]+(?:_[A-Z]+)+\b|<[a-zA-Z][\w-]*>",  # A placeholder in a command.
        r"(?<!\S)[a-zA-Z]\S* \\$",  # The last argument on a line of a command that goes on.
        r"\b(?:an?|the)\b",  # An article.
        r"^[ \t]*\w+:",  # The key of a value.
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
    words = _words(quote)
    if not words:
        return text.find_symbols(quote)
    max_places = MAX_STEPS // len(words) + 1
    spans = text.find(quote, max_places) or _find_quotations(quote, text, max_places)
    return text.passages(spans) if spans else None


def _find_quotations(remark: str, text: "IndexedText", max_places: int) -> list[Span]:
    """Find every quotation in a remark such as `It says "X" and "Y"`, or return none of them."""
    quotations = [match for match in QUOTATION.finditer(remark) if _words(match[0])]
    found = [text.find(match[0], max_places) for match in quotations]
    if not found or not all(found):
        return []
    spans = [span for each in found for span in each]
    before = _words(remark[: quotations[0].start()])
    after = _words(remark[quotations[-1].end() :])
    if sum(span.end - span.start for span in spans) < MIN_QUOTATION_WORDS:
        frame = QUOTATION.sub(" ", remark)
        if after or NEGATION.search(frame) or not all(word[0].isalpha() for word in _words(frame)):
            return []
    # When the words around the quotation marks are the answer's too, the whole was a copy, and a wrong one.
    if before and before[-2:] == text.words[: spans[0].start][-2:]:
        return []
    if after and after[:2] == text.words[spans[-1].end :][:2]:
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
        clause_ends = [*self.sentences, *(match.end() for match in CLAUSE_END.finditer(text))]
        self.clauses = sorted(bisect_left(self.offsets, offset) for offset in clause_ends)
        self.negations = [span.start for span in self._spans(NEGATION)]
        self.wide_negations = [place for place in self.negations if self.words[place] not in NARROW_NEGATIONS]
        self.late_negations = [span.start for span in self._spans(LATE_NEGATION)]
        lists = (self._words_in(*match.span(1)) for match in DENIED_LIST.finditer(text))
        self.denied = {place for span in lists for place in range(*span)}
        self.asides: dict[int, list[int]] = defaultdict(list)
        for pattern in ASIDES:
            for start, end in self._spans(pattern):
                self.asides[start].append(end)
        for pattern in DETAILS:
            for span in self._spans(pattern):
                if not _any_within(self.negations, span):
                    self.asides[span.start].append(span.end)

    def find(self, quote: str, max_places: int) -> list[Span]:
        """Return where each fragment between the quote's ellipses is, or nothing unless all are there in order."""
        fragments = [words for piece in ELLIPSIS.split(quote) if (words := _words(piece))]
        if not 0 < len(fragments) <= MAX_FRAGMENTS:
            return []
        chains = [
            [span] for span in self._occurrences(fragments[0], max_places) if not self._is_negated(span)
        ]
        for fragment in fragments[1:]:
            chains = self._extend(chains, self._occurrences(fragment, max_places))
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

    def find_symbols(self, quote: str) -> str | None:
        """Return the sentence that holds a quote without words, such as an emoji."""
        offset = self.text.find(quote.strip(" \n\"'“”`"))
        if offset < 0 or not any(unicodedata.category(character) == "So" for character in quote):
            return None
        start, end = _enclosing(self.sentences, offset)
        return self.text[start:end].strip()

    def _occurrences(self, fragment: list[str], max_places: int) -> list[Span]:
        """Return the places where the answer has these words, with only asides between them."""
        starts_by_end = {place + 1: place for place in self.places.get(fragment[0], [])[:max_places]}
        for word in fragment[1:]:
            steps = (
                (place + 1, start)
                for end, start in starts_by_end.items()
                for place in self._next_places(end)
                if self.words[place] == word
            )
            starts_by_end = dict(islice(steps, max_places))
        return [Span(start, end) for end, start in sorted(starts_by_end.items())]

    def _extend(self, chains: list[list[Span]], occurrences: list[Span]) -> list[list[Span]]:
        """Add each occurrence of the next fragment to the nearest chain of fragments before it."""
        ends = {self._sentence(chain[-1].end - 1) for chain in chains}
        # If one sentence has both fragments, the grader meant that one, even if it reads otherwise.
        may_cross = ends.isdisjoint(self._sentence(span.start) for span in occurrences)
        longer = []
        for span in occurrences:
            count = bisect_right(chains, span.start, key=lambda chain: chain[-1].end)
            if (
                count
                and not self._is_negated(span)
                and self._may_join(chains[count - 1][-1], span, may_cross)
            ):
                longer.append([*chains[count - 1], span])
        return longer

    def _next_places(self, place: int) -> list[int]:
        """Return this place, and those that leaving out the asides from here on leads to."""
        places = [place]
        for each in places:
            if len(places) < MAX_ASIDES:
                places += [end for end in self.asides.get(each, ()) if end not in places]
        return [each for each in places if each < len(self.words)]

    def _is_negated(self, span: Span) -> bool:
        """Tell whether the span was cut out of a clause or a list whose negation it leaves behind."""
        before = Span(_enclosing(self.clauses, span.start).start, span.start)
        after = Span(span.end, _enclosing(self.clauses, span.end - 1).end)
        return (
            span.start in self.denied
            or not NARROW_NEGATIONS.isdisjoint(self.words[max(before.start, span.start - 1) : span.start])
            or _any_within(self.wide_negations, before)
            or _any_within(self.late_negations, after)
        )

    def _may_join(self, first: Span, second: Span, may_cross_sentences: bool) -> bool:
        """Tell whether an ellipsis may stand for the words between two spans."""
        if self._sentence(first.end - 1) == self._sentence(second.start):
            return not _any_within(self.negations, Span(first.end, second.start))
        rest_of_clause = Span(first.end, _enclosing(self.clauses, first.end - 1).end)
        return (
            may_cross_sentences
            and min(first.end - first.start, second.end - second.start) >= MIN_FRAGMENT_WORDS
            and second.start - first.end <= MAX_ELLIPSIS_WORDS
            and not _any_within(self.negations, rest_of_clause)
        )

    def _sentence(self, place: int) -> Span:
        """Return the characters of the sentence that holds a word."""
        return _enclosing(self.sentences, self.offsets[place])

    def _words_in(self, start: int, end: int) -> Span:
        """Return the words that begin between two characters."""
        return Span(bisect_left(self.offsets, start), bisect_left(self.offsets, end))

    def _spans(self, pattern: re.Pattern[str]) -> list[Span]:
        """Return the words of each match of a pattern."""
        return [self._words_in(*match.span()) for match in pattern.finditer(self.text)]


@lru_cache(maxsize=8)  # One answer is searched for each of its quotes in turn.
def _index(answer: str) -> IndexedText:
    return IndexedText(answer)


def _words(text: str) -> list[str]:
    return [_normalize(match[0]) for match in WORD.finditer(text) if match["mark"] is None]


def _normalize(word: str) -> str:
    """Return one spelling for the forms of a word that graders mix up, including a plural's final "s"."""
    plain = unicodedata.normalize("NFKC", word).translate(SPELLINGS).casefold()
    return plain.removesuffix("s") if len(plain) > len("https") else plain


def _enclosing(boundaries: list[int], place: int) -> Span:
    index = bisect_right(boundaries, place)
    return Span(boundaries[index - 1], boundaries[index])


def _any_within(places: list[int], span: Span) -> bool:
    return bisect_left(places, span.start) < bisect_left(places, span.end)


def is_quoted(quote: str, answer: str) -> bool:
    return find_quote(quote, answer) is not None
