"""The command line: parse, call the library, print. Sole owner of the terminal and the exit codes."""

import atexit
import gc
import io
import os
import sys

INTERRUPTED = 130


def main() -> None:
    # Imports and results make many objects that live to the end. Search them less often.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    from skillbench.cli.app import app

    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Pipes get UTF-8 whatever the locale, and a terminal never fails on a character.
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
    try:
        app(prog_name="skillbench")
    except SystemExit as ending:
        if ending.code == INTERRUPTED:
            # All is saved by now, and a thread that is loading a model would hold the exit up for seconds.
            sys.stdout.flush()
            os._exit(INTERRUPTED)
        raise
