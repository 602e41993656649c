"""Finds the passage of an answer that a grader quoted.

Graders copy words faithfully and marks carelessly, so a quote and an answer are compared as lists of words.
A quote may leave out an aside, or whatever it replaces with an ellipsis, but not a negation that governs the
words it keeps. Such a quote is refused, because a refusal costs one more call and a wrong pass goes unseen.
"""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import islice
from typing import NamedTuple

from skillbench.scorers.words import (
    ASIDES,
    CLAUSE_END,
    DENIED_LIST,
    DETAILS,
    LATE_NEGATION,
    NARROW_NEGATIONS,
    NEGATION,
    SENTENCE_END,
    find_words,
    normalize,
    split_words,
)

MAX_STEPS = 300_000
"""How many comparisons one quote may take, so that a repetitive answer cannot take quadratic time."""
MAX_ASIDES = 20
"""How many asides in a row a quote may leave out."""
MAX_ELLIPSIS_WORDS = 150
"""How many words an ellipsis may stand for."""
MAX_FRAGMENTS = 30
"""How many fragments the ellipses may cut a quote into."""
MIN_FRAGMENT_WORDS = 2
"""A shorter fragment turns up by chance, so it counts only in the same sentence as its neighbours."""
MIN_QUOTATION_WORDS = 4
"""Fewer words in quotation marks may be just a name, in a sentence that the grader made up."""
PIECE_CHARACTERS = 30
"""How much of a quote is searched for literally, to find the sentences that it may come from."""
MAX_COPIES = 5
"""How many likely places are tried before the full search takes over."""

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
    """Return the whole sentences that a quote comes from, or None if the answer does not say that.

    Passages that lie apart are joined by " … ".
    """
    words = split_words(quote)
    if not words:
        return _index(answer).find_symbols(quote)
    # Indexing a whole answer is slow, and most quotes are found in the first place where one would look.
    for nearby in map(IndexedText, _likely_sentences(quote, answer)):
        if span := nearby.find_copy(words):
            return nearby.passages([span])
    text = _index(answer)
    max_places = MAX_STEPS // len(words) + 1
    spans = text.find(quote, max_places) or _find_quotations(quote, text, max_places)
    return text.passages(spans) if spans else None


def _likely_sentences(quote: str, answer: str) -> Iterator[str]:
    """Yield the sentences around each literal piece of a quote, if they are enough to judge it by."""
    if ELLIPSIS.search(quote) or not (sentences := _independent_sentences(answer)):
        return
    for offset in dict.fromkeys([0, len(quote) // 2, max(0, len(quote) - PIECE_CHARACTERS)]):
        piece = quote[offset : offset + PIECE_CHARACTERS]
        place = -1
        for _ in range(MAX_COPIES):
            if (place := answer.find(piece, place + 1)) < 0:
                break
            start = max(0, place - offset)
            last = min(start + len(quote), len(answer)) - 1
            yield answer[_enclosing(sentences, start).start : _enclosing(sentences, last).end]


@lru_cache(maxsize=8)
def _independent_sentences(answer: str) -> list[int]:
    """Return the boundaries of the sentences, or none if a lead-in such as "Do not:" denies some of them."""
    return [] if DENIED_LIST.search(answer) else _sentence_boundaries(answer)


def _sentence_boundaries(text: str) -> list[int]:
    return [0, *(match.end() for match in SENTENCE_END.finditer(text)), len(text)]


def _find_quotations(remark: str, text: "IndexedText", max_places: int) -> list[Span]:
    """Find every quotation in a remark such as `It says "X" and "Y"`, or return none of them."""
    quotations = [match for match in QUOTATION.finditer(remark) if split_words(match[0])]
    found = [text.find(match[0], max_places) for match in quotations]
    if not found or not all(found):
        return []
    spans = [span for each in found for span in each]
    before = split_words(remark[: quotations[0].start()])
    after = split_words(remark[quotations[-1].end() :])
    if sum(span.end - span.start for span in spans) < MIN_QUOTATION_WORDS:
        frame = QUOTATION.sub(" ", remark)
        if after or NEGATION.search(frame) or not all(word[0].isalpha() for word in split_words(frame)):
            return []
    # When the words around the quotation marks are the answer's too, the whole was a copy, and a wrong one.
    if before and before[-2:] == text.words[: spans[0].start][-2:]:
        return []
    if after and after[:2] == text.words[spans[-1].end :][:2]:
        return []
    return spans


class IndexedText:
    """An answer's words, with the places of its sentences, clauses, negations and asides.

    Most quotes are copies of whole sentences, which the words alone confirm. So the rest is found on demand.
    """

    def __init__(self, text: str) -> None:
        matches = find_words(text)
        self.text = text
        self.words = [normalize(match[0]) for match in matches]
        self.offsets = [match.start() for match in matches]

    @cached_property
    def places(self) -> dict[str, list[int]]:
        """For each word, the places where it stands."""
        places = defaultdict(list)
        for place, word in enumerate(self.words):
            places[word].append(place)
        return places

    @cached_property
    def sentences(self) -> list[int]:
        """The boundaries of the sentences, in characters."""
        return _sentence_boundaries(self.text)

    @cached_property
    def clauses(self) -> list[int]:
        """The boundaries of the clauses, in words."""
        ends = [*self.sentences, *(match.end() for match in CLAUSE_END.finditer(self.text))]
        return sorted(bisect_left(self.offsets, offset) for offset in ends)

    @cached_property
    def negations(self) -> list[int]:
        return [span.start for span in self._spans(NEGATION)]

    @cached_property
    def wide_negations(self) -> list[int]:
        return [place for place in self.negations if self.words[place] not in NARROW_NEGATIONS]

    @cached_property
    def late_negations(self) -> list[int]:
        return [span.start for span in self._spans(LATE_NEGATION)]

    @cached_property
    def denied(self) -> set[int]:
        """The places in the lists that a lead-in such as "Do not:" denies."""
        lists = (self._words_in(*match.span(1)) for match in DENIED_LIST.finditer(self.text))
        return {place for span in lists for place in range(*span)}

    @cached_property
    def asides(self) -> dict[int, list[int]]:
        """For each place where an aside begins, the places where one ends. A faithful quote needs none."""
        asides = defaultdict(list)
        for pattern in ASIDES:
            for start, end in self._spans(pattern):
                asides[start].append(end)
        for pattern in DETAILS:
            for span in self._spans(pattern):
                if not _any_within(self.negations, span):
                    asides[span.start].append(span.end)
        return asides

    def find_copy(self, words: list[str]) -> Span | None:
        """Return the first place that has exactly these words, and leaves no negation behind."""
        if words == self.words:  # Nothing at all is left behind.
            return Span(0, len(words))
        spans = (Span(place, place + len(words)) for place in self.places.get(words[0], [])[:MAX_COPIES])
        copies = (span for span in spans if self.words[span.start : span.end] == words)
        return next((span for span in copies if not self._is_negated(span)), None)

    def find(self, quote: str, max_places: int) -> list[Span]:
        """Return the places of the fragments between a quote's ellipses, if all are there in order."""
        fragments = [words for piece in ELLIPSIS.split(quote) if (words := split_words(piece))]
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
                previous = merged.pop()
                start = previous.start
                end = max(end, previous.end)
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


def _enclosing(boundaries: list[int], place: int) -> Span:
    index = bisect_right(boundaries, place)
    return Span(boundaries[index - 1], boundaries[index])


def _any_within(places: list[int], span: Span) -> bool:
    return bisect_left(places, span.start) < bisect_left(places, span.end)
