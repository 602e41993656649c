"""A message in place of a traceback for all that can be foreseen."""

import shlex
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import typer

from skillbench.cli.terminal import Exit, Terminal
from skillbench.core.errors import InputError, MissingGraderKey, Unfinished

RESUME = "Finished calls are remembered: run the same command again to go on."


@contextmanager
def attended(terminal: Terminal) -> Iterator[Terminal]:
    try:
        try:
            yield terminal
        finally:
            terminal.close()
    except InputError as error:
        graders = [problem.grader for problem in error.problems if isinstance(problem, MissingGraderKey)]
        terminal.fail(
            list(map(str, error.problems)),
            advice=error.advice,
            command=_with_grader(graders[0]) if graders else "",
        )
        raise typer.Exit(Exit.BAD_INPUT) from None
    except OSError as error:
        message = f"{error.filename}: {error.strerror}." if error.filename else str(error)
        terminal.fail([message], advice=RESUME if terminal.paid_calls else "")
        raise typer.Exit(Exit.INCOMPLETE if terminal.paid_calls else Exit.BAD_INPUT) from None
    except Unfinished as error:
        terminal.fail([str(error)])
        raise typer.Exit(Exit.INCOMPLETE) from None
    except KeyboardInterrupt:
        terminal.fail([], advice=f"Interrupted. {RESUME}")
        raise typer.Exit(Exit.INTERRUPTED) from None


def _with_grader(grader: str) -> str:
    command = ["skillbench", *sys.argv[1:], "--grader", grader]
    return subprocess.list2cmdline(command) if sys.platform == "win32" else shlex.join(command)
