"""Runs a command with a terminal, which shows its result or its failure."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from skillbench.cli.parameters import given_options

if TYPE_CHECKING:
    from skillbench.cli.terminal import Terminal
    from skillbench.runtime.outcome import CommandResult


@contextmanager
def terminal_for(json: bool, yes: bool = False) -> Iterator["Terminal"]:
    """Open the terminal for one command, and turn any failure inside into a message and an exit code."""
    from skillbench.cli.failures import reporting_failures
    from skillbench.cli.terminal import Terminal

    with reporting_failures(Terminal(json=json, yes=yes)) as terminal:
        yield terminal


def invoke(
    load_command: Callable[[], Callable[..., "CommandResult"]],
    paths: object,
    given: dict[str, Any],
    *,
    json: bool,
    yes: bool = False,
) -> None:
    """Call a command of the library, print its result, and exit.

    `load_command` imports the command. It is called in here so that a failed import is reported too.
    """
    with terminal_for(json, yes or bool(given.get("max_cost"))) as terminal:
        from skillbench.cli import screens

        result = load_command()(paths, observer=terminal, **given_options(given))
        terminal.conclude(result, screens.conclusion, complete=result.complete)
