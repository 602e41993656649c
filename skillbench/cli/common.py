"""The parameters and the frame that commands share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from skillbench.cli.flags import given_options

if TYPE_CHECKING:
    from skillbench.cli.terminal import Terminal
    from skillbench.runtime.outcome import CommandResult

Skill = Annotated[Path, typer.Argument(metavar="PATH", help="A skill's folder.")]
Skills = Annotated[list[Path], typer.Argument(metavar="PATH", help="A skill, or a tree of skills.")]
Folder = Annotated[Path, typer.Argument(metavar="DIR", help="An iteration, or a workspace for its latest.")]
Folders = Annotated[
    list[Path], typer.Argument(metavar="DIR", help="Iterations, or a workspace for its latest.")
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON document, and nothing else.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask before a large spend.")]


@contextmanager
def terminal_for(json: bool, yes: bool = False) -> Iterator["Terminal"]:
    from skillbench.cli.failures import reporting_failures
    from skillbench.cli.terminal import Terminal

    with reporting_failures(Terminal(json=json, yes=yes)) as terminal:
        yield terminal


def conclude_with(
    command: Callable[[], Callable[..., "CommandResult"]],
    paths: object,
    given: dict[str, Any],
    *,
    json: bool,
    yes: bool = False,
) -> None:
    """Call a command and show what it concludes. It is named by a function, since naming it imports it."""
    with terminal_for(json, yes or bool(given.get("max_cost"))) as terminal:
        from skillbench.cli import screens

        conclusion = command()(paths, observer=terminal, **given_options(given))
        terminal.conclude(conclusion, screens.conclusion, complete=conclusion.complete)
