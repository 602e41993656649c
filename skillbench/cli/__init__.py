"""The command line: parse, call the library, print. Sole owner of the terminal and the exit codes."""

import io
import sys


def main() -> None:
    from skillbench.cli.app import app

    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Pipes get UTF-8 whatever the locale, and a terminal never fails on a character.
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
    app(prog_name="skillbench")
