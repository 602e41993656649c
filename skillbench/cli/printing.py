"""Prints a report's sections on the terminal. No text is ever read as markup or as an escape code."""

import re
import textwrap
from collections.abc import Sequence
from typing import Literal

from rich.cells import cell_len
from rich.console import Console
from rich.table import Table as Grid
from rich.text import Text

from skillbench.core.encoding import legible
from skillbench.reports.blocks import Block, Bullets, Diff, Section, Strong, Table

CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
MAX_WORD_WIDTH = 40
COLUMN_GAP = 2
TONE_STYLES = {"good": "bold green", "bad": "bold red", "open": "bold yellow", None: "bold"}
DIFF_COLOURS = {"+": "green", "-": "red", "@": "dim"}


def literal_text(text: str, style: str = "") -> Text:
    """Return text that Rich prints as it is, with a question mark for each control character."""
    return Text(_printable(text), style)


def _printable(text: str) -> str:
    return CONTROL_CHARACTER.sub("?", legible(text))


def print_wrapped(text: str, console: Console, style: str = "") -> None:
    """Print text, wrapped only at spaces, so that a figure stays whole and a path can be clicked."""
    for line in _printable(text).split("\n"):
        wrapped = _wrap(line, console.width) if console.is_terminal else line
        console.print(literal_text(wrapped, style), soft_wrap=True)


def _wrap(line: str, width: int) -> str:
    indent = " " * (len(line) - len(line.lstrip(" -")))
    return textwrap.fill(
        line, width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )


def print_sections(sections: Sequence[Section], console: Console) -> None:
    """Print the sections, with a blank line between them and around each table and diff."""
    if not console.is_terminal:
        console.width = 10_000  # A pipe has no width, so nothing is wrapped.
    for number, section in enumerate(sections):
        blocks = [block for block in section.blocks if block]
        if number == 0 or any(sections[number - 1].blocks):
            console.print()
        if section.title:
            print_wrapped(section.title, console, "bold")
        for place, block in enumerate(blocks):
            if place and any(isinstance(near, Table | Diff) for near in (block, blocks[place - 1])):
                console.print()
            _show_block(block, console)


def _show_block(block: Block, console: Console) -> None:
    match block:
        case Table():
            _show_table(block, console)
        case Bullets():
            print_wrapped("\n".join(f"- {item}" for item in block.items), console)
        case Diff():
            for line in block.text.splitlines():
                console.print(literal_text(line, DIFF_COLOURS.get(line[:1], "")), soft_wrap=True)
        case Strong():
            print_wrapped(block.text, console, TONE_STYLES[block.tone])
        case _:
            print_wrapped(block, console)


def _show_table(table: Table, console: Console) -> None:
    widths = _column_widths(table, console.width)
    grid = Grid(box=None, pad_edge=False, header_style="dim")
    for column, width in widths.items():
        justify: Literal["left", "right"] = "right" if column in table.figures else "left"
        grid.add_column(literal_text(table.header[column]), justify=justify, width=width, overflow="fold")
    for row in table.rows:
        grid.add_row(*(literal_text(row[column]) for column in widths))
    console.print(grid, crop=False)


def _column_widths(table: Table, total_width: int) -> dict[int, int]:
    """Return the width of each column that is shown, by its number.

    Each column first gets the width of its longest word. If that does not fit, the table's spare columns
    are dropped. Any space that is left is shared among the columns that would otherwise wrap.
    """
    columns = [list(map(_printable, cells)) for cells in zip(table.header, *table.rows, strict=True)]
    full_widths = [max(map(cell_len, cells)) for cells in columns]
    word_widths = [max(map(cell_len, " ".join(cells).split()), default=0) for cells in columns]
    widths = {column: min(width, MAX_WORD_WIDTH) for column, width in enumerate(word_widths)}

    def space_left() -> int:
        return total_width - sum(widths.values()) - COLUMN_GAP * (len(widths) - 1)

    for column in table.spare:
        if space_left() < 0:
            del widths[column]
    # Those that need least go first, so that what they do not use is left for the others.
    by_need = sorted(widths, key=lambda column: full_widths[column] - widths[column])
    for done, column in enumerate(by_need):
        share = max(0, space_left() // (len(by_need) - done))
        widths[column] = min(full_widths[column], widths[column] + share)
    return widths
