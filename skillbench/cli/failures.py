"""Turn whatever stops a command into a message and an exit code."""

import errno
import shlex
import subprocess
import sys
import traceback
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import typer

from skillbench.cli.terminal import Exit, Terminal
from skillbench.core.errors import InputError, Problem, ProblemWithCommand, Unfinished
from skillbench.core.options import flag_name

RESUME = "Finished calls are remembered: run the same command again to go on."
OUT_OF_FILES = (
    "The limit on open files was reached. Raise it, as with `ulimit -n 4096`, or lower --concurrency."
)
CRASHED = "This is a bug in skillbench. Please report it, with the traceback."


@contextmanager
def attended(terminal: Terminal) -> Iterator[Terminal]:
    """Run a command, and report any failure on the terminal. No failure exits with the gate's code."""
    try:
        try:
            yield terminal
        finally:
            terminal.close()
    except (typer.Exit, typer.Abort):
        raise
    except InputError as error:
        messages = [str(problem) for problem in error.problems]
        terminal.fail(messages, advice=error.advice, command=_suggested_command(error.problems))
        raise typer.Exit(Exit.BAD_INPUT) from None
    except OSError as error:
        terminal.fail([_describe(error)], advice=RESUME if terminal.paid_calls else "")
        raise typer.Exit(Exit.INCOMPLETE if terminal.paid_calls else Exit.BAD_INPUT) from None
    except Unfinished as error:
        terminal.fail([str(error)])
        raise typer.Exit(Exit.INCOMPLETE) from None
    except KeyboardInterrupt:
        terminal.fail([], advice=f"Interrupted. {RESUME}")
        raise typer.Exit(Exit.INTERRUPTED) from None
    except Exception as error:
        report_crash(error, terminal)
        raise typer.Exit(Exit.CRASHED) from None


def report_crash(error: BaseException, terminal: Terminal) -> None:
    """Print the traceback of an error that nobody foresaw, and ask the user to report it."""
    terminal.announced("".join(traceback.format_exception(error)).rstrip())
    advice = f"{CRASHED} {RESUME}" if terminal.paid_calls else CRASHED
    terminal.fail([f"{type(error).__name__}: {error}"], advice=advice)


def _describe(error: OSError) -> str:
    if error.errno in (errno.EMFILE, errno.ENFILE):
        return OUT_OF_FILES  # The file that was being opened is not to blame.
    return f"{error.filename}: {error.strerror}." if error.filename else str(error)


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
