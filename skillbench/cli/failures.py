"""Turns whatever stops a command into a message and an exit code."""

import errno
import shlex
import subprocess
import sys
import traceback
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager

import typer

from skillbench.cli import Exit
from skillbench.cli.streams import safe_streams
from skillbench.cli.terminal import Terminal
from skillbench.core.errors import InputError, Problem, ProblemWithCommand, Unfinished
from skillbench.core.options import flag_name

RESUME = "Finished calls are remembered: run the same command again to go on."
OUT_OF_FILES = (
    "There are too many open files. Raise the limit, as with `ulimit -n 4096`, or lower --concurrency."
)
CRASHED = "This is a bug in skillbench. Please report it, with the traceback."


@contextmanager
def reporting_failures(terminal: Terminal) -> Iterator[Terminal]:
    """Run a command with its output escaped, and turn any failure into a message and an exit code."""
    with safe_streams():
        try:
            with closing(terminal):
                yield terminal
        except (typer.Exit, SystemExit):
            raise
        except BaseException as error:
            raise typer.Exit(report_failure(error, terminal)) from None


def report_failure(error: BaseException, terminal: Terminal) -> Exit:
    """Tell the user what went wrong, and return the exit code. It is never that of a failed gate."""
    match error:
        case InputError():
            messages = [str(problem) for problem in error.problems]
            terminal.fail(messages, advice=error.advice, command=_suggested_command(error.problems))
            return Exit.BAD_INPUT
        case KeyboardInterrupt() | typer.Abort():
            terminal.fail([], advice=f"Interrupted. {RESUME}")
            return Exit.INTERRUPTED
        case _ if _ran_out_of_files(error):
            return _report_system_error(OUT_OF_FILES, terminal)
        case OSError():
            message = f"{error.filename}: {error.strerror}." if error.filename else str(error)
            return _report_system_error(message, terminal)
        case Unfinished():
            terminal.fail([str(error)])
            return Exit.INCOMPLETE
        case _:
            terminal.announced("".join(traceback.format_exception(error)).rstrip())
            advice = f"{CRASHED} {RESUME}" if terminal.paid_calls else CRASHED
            terminal.fail([f"{type(error).__name__}: {error}"], advice=advice)
            return Exit.CRASHED


def _report_system_error(message: str, terminal: Terminal) -> Exit:
    if terminal.paid_calls:
        terminal.fail([message], advice=RESUME)
        return Exit.INCOMPLETE
    terminal.fail([message])
    return Exit.BAD_INPUT


def _ran_out_of_files(error: BaseException | None) -> bool:
    """Whether the limit on open files caused the error, which may itself blame a file or a module."""
    if error is None:
        return False
    if isinstance(error, OSError) and error.errno in (errno.EMFILE, errno.ENFILE):
        return True
    members = error.exceptions if isinstance(error, BaseExceptionGroup) else ()
    return any(map(_ran_out_of_files, [*members, error.__cause__]))


def _suggested_command(problems: Sequence[Problem]) -> str:
    """Return the user's command with the options that the problems suggest, or "" if they suggest none."""
    options: dict[str, str] = {}
    for problem in problems:
        if isinstance(problem, ProblemWithCommand):
            options = {**problem.options, **options}
    if not options:
        return ""
    command = ["skillbench", *_replace_options(sys.argv[1:], options)]
    return subprocess.list2cmdline(command) if sys.platform == "win32" else shlex.join(command)


def _replace_options(arguments: list[str], options: Mapping[str, str]) -> list[str]:
    """Take every use of these options out of the arguments, and add each once with its new value."""
    flags = {flag_name(name): value for name, value in options.items()}
    end = arguments.index("--") if "--" in arguments else len(arguments)  # Only paths follow `--`.
    kept = []
    words = iter(arguments[:end])
    for word in words:
        if word in flags:
            next(words, None)  # Skip its value too.
        elif word.partition("=")[0] not in flags:
            kept.append(word)
    added = [word for flag, value in flags.items() for word in (flag, value)]
    return [*kept, *added, *arguments[end:]]
