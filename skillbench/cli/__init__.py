"""The command line, which parses arguments, calls the library and prints the result.

No other package writes to the terminal or chooses an exit code.
"""

import atexit
import gc
import io
import os
import sys
from enum import IntEnum

from skillbench.cli.streams import safe_streams


class Exit(IntEnum):
    """The exit codes of every command."""

    DONE = 0
    FAILED = 1
    """A gate or a validation failed. Nothing else exits with this code."""
    BAD_INPUT = 2
    INCOMPLETE = 3
    CRASHED = 4
    INTERRUPTED = 130


def main() -> None:
    """Run the command that is in `sys.argv`, and exit with its code."""
    # Imports and results make many objects that live to the end, so collect garbage less often.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Pipes get UTF-8 whatever the locale, and a terminal never fails on a character.
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
    try:
        _run_app()
    except SystemExit as ending:
        if ending.code == Exit.INTERRUPTED:
            # All is saved by now, and a thread that is loading a model would hold the exit up for seconds.
            sys.stdout.flush()
            os._exit(Exit.INTERRUPTED)
        raise
    except BaseException as error:  # It arose before a command began, or while it reported a failure.
        from skillbench.cli.failures import report_failure
        from skillbench.cli.terminal import Terminal

        with safe_streams():
            sys.exit(report_failure(error, Terminal(json="--json" in sys.argv)))


def _run_app() -> None:
    from skillbench.cli.app import app

    with safe_streams():  # Typer's own errors quote the arguments.
        app(prog_name="skillbench")
