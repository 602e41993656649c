"""Sets a document on the terminal. No text is ever taken for markup or for an escape code."""

import re
from collections.abc import Sequence

from rich.console import Console
from rich.table import Table as Grid
from rich.text import Text

from skillbench.reports.blocks import Block, Bullets, Diff, Section, Strong, Table

CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
TONES = {"good": "bold green", "bad": "bold red", "open": "bold yellow", None: "bold"}
DIFF_COLOURS = {"+": "green", "-": "red", "@": "dim"}


def plain(text: str, style: str = "") -> Text:
    return Text(CONTROL.sub("?", text), style)


def show(sections: Sequence[Section], console: Console) -> None:
    if not console.is_terminal:
        console.width = 10_000  # A pipe has no edge to fold at.
    for number, section in enumerate(sections):
        blocks = [block for block in section.blocks if block]
        if not number or any(sections[number - 1].blocks):
            console.print()
        if section.title:
            console.print(plain(section.title, "bold"))
        for place, block in enumerate(blocks):
            if place and any(isinstance(near, Table | Diff) for near in (block, blocks[place - 1])):
                console.print()
            _show(block, console)


def _show(block: Block, console: Console) -> None:
    match block:
        case Table():
            grid = Grid(box=None, pad_edge=False, header_style="dim")
            for column, title in enumerate(block.header):
                grid.add_column(
                    plain(title), justify="right" if column in block.figures else "left", overflow="fold"
                )
            for row in block.rows:
                grid.add_row(*map(plain, row))
            console.print(grid, soft_wrap=False)
        case Bullets():
            console.print(plain("\n".join(f"- {item}" for item in block.items)))
        case Diff():
            for line in block.text.splitlines():
                console.print(plain(line, DIFF_COLOURS.get(line[:1], "")))
        case Strong():
            console.print(plain(block.text, TONES[block.tone]))
        case _:
            console.print(plain(block))
