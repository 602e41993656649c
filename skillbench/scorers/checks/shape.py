"""Checks on the answer as a whole: what it equals, how it starts or ends, its length, and its JSON."""

import asyncio
import json
import re
from abc import abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from typing import ClassVar, NoReturn, Self

import regex
from pydantic import Field, field_validator, model_validator

from skillbench.core.check import Check, CheckError, CheckSpec, Finding
from skillbench.core.exhibit import Exhibit
from skillbench.scorers.checks.text import MAX_MATCH_CHARACTERS, REGEX_SECONDS, valid_pattern

MAX_JSON_ATTEMPTS = 1_000


class _Comparison(Check):
    """Compares the answer, without the spaces around it, with a value."""

    verb: ClassVar[str]

    value: str
    ignore_case: bool = False

    @classmethod
    def parse(cls, spec: CheckSpec) -> Self | None:
        match list(spec.operands.items()):
            case [("value", [value])] if not spec.extras:
                return cls(value=value, ignore_case=spec.ignore_case)
        return None

    def describe(self) -> str:
        ending = ", in any case" if self.ignore_case else ""
        return f'The answer {self.verb} "{self.value}"{ending}'

    async def run(self, exhibit: Exhibit) -> Finding:
        part = self._part_of(exhibit.answer.strip())
        fold = str.lower if self.ignore_case else str
        passed = fold(part.strip()) == fold(self.value.strip())
        return Finding(passed, part[:MAX_MATCH_CHARACTERS])

    @abstractmethod
    def _part_of(self, answer: str) -> str: ...


class EqualsCheck(_Comparison):
    """The answer is exactly this text."""

    names = ("equals", "output_equals")
    verb = "is"

    def _part_of(self, answer: str) -> str:
        return answer


class StartsWithCheck(_Comparison):
    """The answer starts with this text."""

    names = ("starts_with", "output_starts_with")
    verb = "starts with"

    def _part_of(self, answer: str) -> str:
        return answer[: len(self.value.strip())]


class EndsWithCheck(_Comparison):
    """The answer ends with this text."""

    names = ("ends_with", "output_ends_with")
    verb = "ends with"

    def _part_of(self, answer: str) -> str:
        return answer[-len(self.value.strip()) :]


SHORTEST_SENTENCE = 20
"""Even a refusal has this many characters."""


class _Count(Check):
    """Counts something in the answer, and compares the number with its bounds."""

    min: int = Field(0, ge=0)
    max: int | None = Field(None, ge=0)

    @model_validator(mode="after")
    def _can_pass(self) -> Self:
        if self.max is not None and self.max < self.min:
            raise ValueError("`max` is under `min`")
        return self

    @classmethod
    def parse(cls, spec: CheckSpec) -> Self | None:
        return super().parse(spec) if spec.extras else None

    @property
    @abstractmethod
    def unit(self) -> str:
        """What is counted, in the plural."""

    @abstractmethod
    def count(self, answer: str) -> int:
        """Return how many of the unit an answer has."""

    def describe(self) -> str:
        if self.max is None:
            return f"The answer has at least {self.min} {self.unit}"
        number = self.min if self.min == self.max else f"from {self.min} to {self.max}"
        return f"The answer has {number} {self.unit}"

    async def run(self, exhibit: Exhibit) -> Finding:
        count = await asyncio.to_thread(self.count, exhibit.answer)
        passed = self.min <= count and (self.max is None or count <= self.max)
        return Finding(passed, f"{self.unit}: {count}")


class CharactersCheck(_Count):
    """The answer has a certain number of characters."""

    names = ("answer_characters",)

    def is_guard(self, input_paths: Sequence[str]) -> bool:
        return self.min <= SHORTEST_SENTENCE

    @property
    def unit(self) -> str:
        return "characters"

    def count(self, answer: str) -> int:
        return len(answer)


class WordsCheck(_Count):
    """The answer has a certain number of words."""

    names = ("answer_words",)

    @property
    def unit(self) -> str:
        return "words"

    def count(self, answer: str) -> int:
        return len(answer.split())


class MatchCountCheck(_Count):
    """A pattern is found in the answer a certain number of times."""

    names = ("match_count",)

    pattern: str

    @field_validator("pattern")
    @classmethod
    def _compiles(cls, pattern: str) -> str:
        return valid_pattern(pattern)

    @property
    def unit(self) -> str:
        return f"matches of /{self.pattern}/"

    def count(self, answer: str) -> int:
        try:
            return len(regex.findall(self.pattern, answer, timeout=REGEX_SECONDS, concurrent=True))
        except TimeoutError as error:
            raise CheckError(f"The pattern {self.pattern!r} took too long. Simplify it.") from error


class IsJsonCheck(Check):
    """The whole answer is JSON."""

    names = ("is_json",)

    def describe(self) -> str:
        return "The answer is valid JSON, and nothing else"

    async def run(self, exhibit: Exhibit) -> Finding:
        try:
            json.loads(exhibit.answer, parse_constant=_refuse_constant)
        except (ValueError, RecursionError) as error:
            return Finding(False, str(error))
        return Finding(True, exhibit.answer[:MAX_MATCH_CHARACTERS])


class ContainsJsonCheck(Check):
    """Somewhere in the answer there is a JSON object."""

    names = ("contains_json",)

    def describe(self) -> str:
        return "The answer contains a JSON object"

    async def run(self, exhibit: Exhibit) -> Finding:
        decoder = json.JSONDecoder(parse_constant=_refuse_constant)
        for opening in list(re.finditer(r'\{\s*["}]', exhibit.answer))[:MAX_JSON_ATTEMPTS]:
            with suppress(ValueError, RecursionError):
                _, end = decoder.raw_decode(exhibit.answer, opening.start())
                return Finding(True, exhibit.answer[opening.start() : end][:MAX_MATCH_CHARACTERS])
        return Finding(False, "no JSON object was found")


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")
