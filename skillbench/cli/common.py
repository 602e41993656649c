"""The parameters and the frame that commands share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from skillbench.cli.terminal import Terminal

Skill = Annotated[Path, typer.Argument(metavar="PATH", help="A skill's folder.")]
Skills = Annotated[list[Path], typer.Argument(metavar="PATH", help="A skill, or a tree of skills.")]
Folder = Annotated[Path, typer.Argument(metavar="DIR", help="An iteration, or a workspace for its latest.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON document, and nothing else.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask before a large spend.")]


@contextmanager
def terminal_for(json: bool, yes: bool = False) -> Iterator["Terminal"]:
    from skillbench.cli.failures import attended
    from skillbench.cli.terminal import Terminal

    with attended(Terminal(json=json, yes=yes)) as terminal:
        yield terminal
