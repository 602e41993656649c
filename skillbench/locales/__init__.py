"""What reports say, in each language. A language is one folder of TOML files."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Protocol

from skillbench.core.errors import InputError, Problem

FOLDER = Path(__file__).parent
UNKNOWN = "–"


class Span(Protocol):
    """Anything that has the two ends of an interval."""

    @property
    def low(self) -> float | None: ...
    @property
    def high(self) -> float | None: ...


def get_locale(code: str) -> "Locale":
    """Return the locale with a code such as `pt-BR`, however it is capitalised."""
    known = {folder.name.lower(): folder.name for folder in sorted(FOLDER.glob("[a-z]*/"))}
    if not (found := known.get(code.lower().replace("_", "-"))):
        raise InputError(Problem(f"There is no language {code!r}.", f"Use {' or '.join(known.values())}."))
    return _locale(found)


@dataclass(frozen=True)
class Locale:
    """The texts and number formats of one language. Call it with `section.key` to get a text."""

    code: str

    @cached_property
    def sections(self) -> dict[str, dict[str, str]]:
        """The texts of the language, by section and key."""
        sections: dict[str, dict[str, str]] = {}
        for file in sorted((FOLDER / self.code).glob("*.toml")):
            sections |= tomllib.loads(file.read_text(encoding="utf-8"))
        return sections

    def __call__(self, key: str, /, **values: object) -> str:
        section, _, name = key.partition(".")
        return self.sections[section][name].format(**values)

    @property
    def language(self) -> str:
        """The language that models are asked to write in. It is empty for English, their default."""
        return self("language.ask_for")

    def arm(self, label: str) -> str:
        """Translate an arm's label. A variant's name stays as it is."""
        return self.sections["arms"].get(label, label)

    def rubric_term(self, name: str) -> str:
        """Translate a name in a built-in rubric. Any other stays as it is."""
        return self.sections["rubric_terms"].get(name, name)

    def count(self, number: int, thing: str) -> str:
        """Format a number with its noun, as in `3 cases`."""
        one, many = self.sections["counts"][thing].split("|")
        return f"{self.number(number, ',')} {one if number == 1 else many}"

    def listed(self, names: Sequence[str], *, most: int = 5, separator: str = ", ") -> str:
        """Join the first few names, and count the rest."""
        shown = separator.join(names[:most])
        rest = len(names) - most
        return self("decision.more_names", names=shown, count=rest) if rest > 0 else shown

    def bounds(self, span: Span) -> str:
        """Format an interval in percentage points."""
        return self("figures.bounds", low=self.points(span.low), high=self.points(span.high))

    def percent(self, rate: float | None) -> str:
        """Format a rate from 0 to 1 as a percentage."""
        return UNKNOWN if rate is None else self._localised(f"{100 * rate:.1f}".removesuffix(".0")) + "%"

    def points(self, difference: float | None) -> str:
        """Format a difference of two rates in percentage points, with its sign."""
        if difference is None:
            return UNKNOWN
        if round(100 * difference, 1) == 0:
            return "0"
        return self._localised(f"{100 * difference:+.1f}".removesuffix(".0"))

    def number(self, value: float | None, spec: str = ".1f") -> str:
        """Format a number by a format specification, with the language's separators."""
        return UNKNOWN if value is None else self._localised(format(value, spec))

    def usd(self, amount: float | None, sign: str = "") -> str:
        """Format dollars, with more decimals for smaller amounts. `sign` marks one that is not negative."""
        if amount is None:
            return self("figures.unknown")
        figure = self.number(abs(amount), f",.{_decimals(abs(amount))}f")
        return ("-" if amount < 0 else sign) + self("figures.usd", amount=figure)

    def seconds(self, seconds: float | None) -> str:
        """Format a duration in seconds or, from two minutes up, in minutes."""
        if seconds is None:
            return UNKNOWN
        return f"{self.number(seconds, 'z.1f')} s" if abs(seconds) < 120 else f"{seconds / 60:.0f} min"

    def _localised(self, figure: str) -> str:
        return figure.translate({ord(","): self("language.thousands"), ord("."): self("language.decimal")})


def _decimals(usd: float) -> int:
    if usd >= 0.1 or usd == 0:
        return 2
    return 4 if usd >= 0.001 else 6


_locale = cache(Locale)
ENGLISH = _locale("en")
