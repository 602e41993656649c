"""Sets a document on the terminal. No text is ever taken for markup or for an escape code."""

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

CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
LONGEST_WORD = 40
GAP = 2
TONES = {"good": "bold green", "bad": "bold red", "open": "bold yellow", None: "bold"}
DIFF_COLOURS = {"+": "green", "-": "red", "@": "dim"}


def plain(text: str, style: str = "") -> Text:
    return Text(CONTROL.sub("?", text), style)


def say(text: str, console: Console, style: str = "") -> None:
    """Folded at spaces only, so that a figure stays whole and a path can be clicked."""
    for line in CONTROL.sub("?", legible(text)).split("\n"):
        indent = " " * (len(line) - len(line.lstrip(" -")))
        folded = (
            textwrap.fill(
                line, console.width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
            )
            if console.is_terminal
            else line
        )
        console.print(plain(folded, style), soft_wrap=True)


def show(sections: Sequence[Section], console: Console) -> None:
    if not console.is_terminal:
        console.width = 10_000  # A pipe has no edge to fold at.
    for number, section in enumerate(sections):
        blocks = [block for block in section.blocks if block]
        if not number or any(sections[number - 1].blocks):
            console.print()
        if section.title:
            say(section.title, console, "bold")
        for place, block in enumerate(blocks):
            if place and any(isinstance(near, Table | Diff) for near in (block, blocks[place - 1])):
                console.print()
            _show(block, console)


def _show(block: Block, console: Console) -> None:
    match block:
        case Table():
            _show_table(block, console)
        case Bullets():
            say("\n".join(f"- {item}" for item in block.items), console)
        case Diff():
            for line in block.text.splitlines():
                console.print(plain(line, DIFF_COLOURS.get(line[:1], "")), soft_wrap=True)
        case Strong():
            say(block.text, console, TONES[block.tone])
        case _:
            say(block, console)


def _show_table(table: Table, console: Console) -> None:
    widths = _widths(table, console.width)
    grid = Grid(box=None, pad_edge=False, header_style="dim")
    for column, width in widths.items():
        justify: Literal["left", "right"] = "right" if column in table.figures else "left"
        grid.add_column(plain(table.header[column]), justify=justify, width=width, overflow="fold")
    for row in table.rows:
        grid.add_row(*(plain(row[column]) for column in widths))
    console.print(grid, crop=False)


def _widths(table: Table, room: int) -> dict[int, int]:
    """Cells fold at spaces, and spare columns go before any name is broken."""
    columns = [[plain(cell).plain for cell in cells] for cells in zip(table.header, *table.rows, strict=True)]
    whole = [max(map(cell_len, cells)) for cells in columns]
    words = (max(map(cell_len, " ".join(cells).split()), default=0) for cells in columns)
    widths = {column: min(width, LONGEST_WORD) for column, width in enumerate(words)}

    def left() -> int:
        return room - sum(widths.values()) - GAP * (len(widths) - 1)

    for column in table.spare:
        if left() < 0:
            del widths[column]
    wanting = sorted(widths, key=lambda column: whole[column] - widths[column])
    for served, column in enumerate(wanting):
        widths[column] = min(whole[column], widths[column] + max(0, left() // (len(wanting) - served)))
    return widths
