"""Checks that phrases or patterns are, or are not, in the answer."""

import asyncio
import math
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Literal, Self

import regex

from skillbench.core.check import IN_ANOTHER_CASE, Check, CheckError, CheckSpec, Finding
from skillbench.core.errors import InputError, Problem
from skillbench.core.exhibit import Exhibit
from skillbench.scorers.checks.vocabulary import meaning_of, subject_of

REGEX_SECONDS = 2.0
MAX_PATTERN_CHARACTERS = 5_000
MAX_PATTERN_REPEATS = 100_000
"""Nested counts such as `(a{1000}){1000}` multiply, and are unrolled when a pattern is compiled."""
MAX_MATCH_CHARACTERS = 200


class TextCheck(Check):
    """Checks that all, any or none of some phrases or patterns occur in a text."""

    values: tuple[str, ...]
    need: Literal["all", "any", "none"] = "all"
    regex: bool = False
    ignore_case: bool = False

    takes_list = True

    @classmethod
    def is_named(cls, type_name: str) -> bool:
        return is_text_search(subject_of(type_name))

    @classmethod
    def parse(cls, spec: CheckSpec) -> Self | None:
        if spec.extras or list(spec.operands) not in (["value"], ["pattern"]):
            return None
        (values,) = spec.operands.values()
        meaning = meaning_of(spec.type_name)
        is_regex = "pattern" in spec.operands or "regex" in meaning
        need: Literal["all", "any", "none"] = "any" if "any" in meaning else "all"
        return cls(
            values=tuple(map(valid_pattern, values) if is_regex else values),
            need="none" if "not" in meaning else need,
            regex=is_regex,
            ignore_case=spec.ignore_case or "caseless" in meaning,
        )

    def is_guard(self, input_paths: Sequence[str]) -> bool:
        return self.need == "none"

    def describe(self) -> str:
        return f"The answer {self.predicate}"

    @property
    def predicate(self) -> str:
        """The check as the end of a sentence, such as `contains "tea"`."""
        if self.need == "none":
            verb = "does not match" if self.regex else "does not contain"
        else:
            verb = "matches" if self.regex else "contains"
        values = [f"/{value}/" if self.regex else f'"{value}"' for value in self.values]
        conjunction = " and " if self.need == "all" else " or "
        ending = ", in any case" if self.ignore_case else ""
        return f"{verb} {conjunction.join(values)}{ending}"

    async def run(self, exhibit: Exhibit) -> Finding:
        # A pattern that is anchored at the start or the end of the text means one reply of a conversation.
        texts = [exhibit.answer, *(turn.answer for turn in exhibit.turns)]
        findings = [await asyncio.to_thread(self.search, text) for text in texts]
        decisive = (finding for finding in findings if finding.passed == (self.need != "none"))
        return next(decisive, findings[0])

    def search(self, text: str) -> Finding:
        """Decide the check on a text, with the matches or the missing values as evidence."""
        matches = {value: self._first_match(value, text) for value in self.values}
        found = [match for match in matches.values() if match is not None]
        missing = [value for value, match in matches.items() if match is None]
        is_present = not missing if self.need == "all" else bool(found)
        evidence = " … ".join(found) if is_present else f"not found: {', '.join(missing)}"
        passed = is_present != (self.need == "none")
        if not is_present and not self.ignore_case:
            with suppress(CheckError):
                if self.model_copy(update={"ignore_case": True}).search(text).passed != passed:
                    evidence += IN_ANOTHER_CASE
        return Finding(passed, evidence)

    def _first_match(self, value: str, text: str) -> str | None:
        pattern = value if self.regex else regex.escape(value)
        flags = regex.IGNORECASE if self.ignore_case else 0
        try:
            match = regex.search(pattern, text, flags, timeout=REGEX_SECONDS, concurrent=True)
        except TimeoutError as error:
            raise CheckError(
                f"The pattern {value!r} took over {REGEX_SECONDS:g} seconds. Simplify it."
            ) from error
        return match[0][:MAX_MATCH_CHARACTERS] if match else None

    @property
    def stored_name(self) -> str:
        return "TextCheck"

    def stored_fields(self) -> dict[str, object]:
        return {
            "kind": "text",
            "values": self.values,
            "need": self.need,
            "regex": self.regex,
            "ignore_case": self.ignore_case,
        }


def is_text_search(subject: frozenset[str]) -> bool:
    """Whether the words of a type's name ask for a search of text, and for nothing else."""
    says_how = bool(subject & {"contains", "regex"})
    return says_how and subject <= {"contains", "regex", "any", "all", "caseless"}


@lru_cache(maxsize=4096)  # A suite that several skills share is read once for each.
def valid_pattern(pattern: str) -> str:
    """Return a pattern if it compiles, so that a bad one is refused before any money is spent."""
    if len(pattern) > MAX_PATTERN_CHARACTERS or _repeats(pattern) > MAX_PATTERN_REPEATS:
        limit = f"{MAX_PATTERN_CHARACTERS:,} characters or {MAX_PATTERN_REPEATS:,} repeats"
        raise InputError(
            Problem(f"The pattern {pattern!r:.60} is over the limit of {limit}.", "Simplify it.")
        )
    try:
        regex.compile(pattern)
    except Exception as error:  # Besides its own error, the compiler raises half a dozen built-in ones.
        mend = "Mend it, or put \\ before each character that is meant literally."
        raise InputError(
            Problem(f"{pattern!r:.80} is not a valid regular expression: {error}.", mend)
        ) from None
    return pattern


def _repeats(pattern: str) -> int:
    """Bound the length of the pattern once it is unrolled, as if every counted group held all the others."""
    of_groups = [int(count) or 1 for count in re.findall(r"\)\s*\{(\d{1,30})", pattern)]
    of_atoms = [int(count) for count in re.findall(r"(?<!\))\{(\d{1,30})", pattern)]
    return math.prod(of_groups) * (sum(of_atoms) or 1)
