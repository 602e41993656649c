"""A document as plain text in a few shapes. Markdown, HTML and the terminal each know how to set them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Tone = Literal["good", "bad", "open"]
# Any report may be printed, and a terminal would obey these.
CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]")


@dataclass(frozen=True)
class Table:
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
    text: str

    def __bool__(self) -> bool:
        return bool(self.text)


Block = str | Strong | Table | Bullets | Diff


@dataclass(frozen=True)
class Section:
    """The first section's title is the document's. Blocks that are empty are left out."""

    title: str
    blocks: Sequence[Block]
