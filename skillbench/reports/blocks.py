"""The blocks that a report is made of. They hold plain text, and each format renders and escapes them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Tone = Literal["good", "bad", "open"]
# A terminal would obey these control characters, and any report may be printed.
CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]")


@dataclass(frozen=True)
class Table:
    """A table of plain text cells."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    figures: Sequence[int] = ()
    """The columns to align on the right."""
    spare: Sequence[int] = ()
    """The columns that a narrow terminal may leave out, in that order."""

    def __bool__(self) -> bool:
        return bool(self.rows)


@dataclass(frozen=True)
class Bullets:
    """A bulleted list."""

    items: Sequence[str]

    def __bool__(self) -> bool:
        return bool(self.items)


@dataclass(frozen=True)
class Strong:
    """The sentence that matters most."""

    text: str
    tone: Tone | None = None


@dataclass(frozen=True)
class Diff:
    """A unified diff."""

    text: str

    def __bool__(self) -> bool:
        return bool(self.text)


Block = str | Strong | Table | Bullets | Diff


@dataclass(frozen=True)
class Section:
    """A title and its blocks, of which the empty ones are left out. The first title is the document's."""

    title: str
    blocks: Sequence[Block]
    folded: Sequence["Section"] = ()
    """Sections that Markdown hides under this one's title until it is clicked, and a terminal leaves out."""
