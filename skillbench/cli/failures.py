"""A message in place of a traceback for all that can be foreseen."""

import shlex
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import typer

from skillbench.cli.terminal import Exit, Terminal
from skillbench.errors import InputError, MissingGraderKey, Unfinished


@contextmanager
def attended(terminal: Terminal) -> Iterator[Terminal]:
    resume = "Finished calls are remembered: run the same command again to go on."
    try:
        try:
            yield terminal
        finally:
            terminal.close()
    except InputError as error:
        lines = [str(problem) for problem in error.problems]
        lines += [f"  {_with_grader(p.grader)}" for p in error.problems if isinstance(p, MissingGraderKey)][
            :1
        ]
        terminal.fail(lines)
        raise typer.Exit(Exit.BAD_INPUT) from None
    except OSError as error:
        message = f"{error.filename}: {error.strerror}." if error.filename else str(error)
        terminal.fail([message, resume] if terminal.paid_calls else [message])
        raise typer.Exit(Exit.INCOMPLETE if terminal.paid_calls else Exit.BAD_INPUT) from None
    except Unfinished as error:
        terminal.fail([f"Stopped early. {error}", resume])
        raise typer.Exit(Exit.INCOMPLETE) from None
    except KeyboardInterrupt:
        terminal.fail([f"Interrupted. {resume}"])
        raise typer.Exit(Exit.INTERRUPTED) from None


def _with_grader(grader: str) -> str:
    command = ["skillbench", *sys.argv[1:], "--grader", grader]
    return subprocess.list2cmdline(command) if sys.platform == "win32" else shlex.join(command)
