"""What a command prints: its result on standard output, and progress and errors on standard error."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, NoReturn, TypeVar

import typer
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from skillbench.cli import Exit
from skillbench.cli.printing import literal_text, print_sections, print_wrapped
from skillbench.cli.streams import escape_html, escape_json, escape_text, escape_xml, write_escaped
from skillbench.core.encoding import as_json, legible
from skillbench.core.errors import InputError, Problem
from skillbench.core.observer import Observer
from skillbench.locales import ENGLISH
from skillbench.reports.blocks import Section

if TYPE_CHECKING:
    from skillbench.core.estimate import Estimate

ASK_ABOVE_USD = 10
PLAIN_PROGRESS_SECONDS = 10
"""How often progress is printed where no bar can be drawn."""
ESCAPES = {"html": escape_html, "junit": escape_xml, "json": escape_json}
"""The formats that can escape a log command without changing what they say."""

T = TypeVar("T")


class Terminal(Observer):
    """Shows one command's progress as it runs, and then its result or its errors."""

    def __init__(self, *, json: bool = False, yes: bool = False) -> None:
        self.json = json
        self.paid_calls = 0
        self._yes = yes
        self._usd = 0.0
        self._unpriced = False
        self._out = Console()
        self._err = Console(stderr=True)
        self._bar: Progress | None = None
        self._last_line = time.monotonic()

    def conclude(
        self,
        result: T,
        sections: Callable[[T], Sequence[Section]],
        *,
        failed: bool = False,
        complete: bool = True,
    ) -> NoReturn:
        """Print the result, as JSON or as its sections, and exit with the code that it calls for."""
        self.close()
        if self.json:
            self.print_json(result)
        else:
            print_sections(sections(result), self._out)
        if failed:
            raise typer.Exit(Exit.FAILED)
        raise typer.Exit(Exit.DONE if complete else Exit.INCOMPLETE)

    def print_json(self, document: object) -> None:
        """Print a document as JSON."""
        for piece in _json_pieces(document):
            self.print_document(piece.decode(), "json")

    def print_document(self, document: str, format: str) -> None:
        """Print a document that is already rendered in a format, such as `md` or `junit`."""
        escape = ESCAPES.get(format, escape_text)
        write_escaped(escape(legible(document)))

    def fail(self, errors: Sequence[str], *, advice: str = "", command: str = "") -> None:
        """Print errors, then what to do about them, then a command that the user can copy."""
        self._note((f"Error: {error}" for error in errors), "red")
        self._note(filter(None, [advice]))
        if command:  # It is never wrapped, so that it can be copied.
            self._err.print(literal_text(f"  {command}"), soft_wrap=True)
        if self.json:
            self.print_json({"errors": [*errors, *filter(None, [advice, command])]})

    def close(self) -> None:
        """Remove the progress bar."""
        if self._bar:
            self._bar.stop()
            self._bar = None

    def planned(self, estimate: "Estimate") -> None:
        """Print the plan. If it is expensive and someone is there to answer, ask before going on."""
        from skillbench.reports.estimate import size, span, tools

        self._note([f"Plan: {size(estimate)}. Cost: {span(estimate.usd)}."], "bold")
        self._note(f"  {model}: {payer}" for model, payer in estimate.payers.items())
        self._note(f"  {line}" for line in tools(estimate))
        expensive = (estimate.usd.expected or 0) > ASK_ABOVE_USD
        should_ask = expensive and not self._yes and sys.stdin.isatty() and self._err.is_terminal
        if should_ask and not typer.confirm("Go on?", err=True):
            raise InputError(Problem("Cancelled. Nothing was spent."))

    def announced(self, message: str) -> None:
        """Print a warning."""
        self._note([message], "yellow")

    def billed(self, usd: float | None) -> None:
        """Add one call to the spend that is shown beside the progress."""
        self.paid_calls += 1
        self._usd += usd or 0
        self._unpriced |= usd is None
        if self._bar:
            self._bar.update(self._bar.task_ids[0], spent=self._spent)

    def progressed(self, done: int, total: int) -> None:
        """Update the progress bar, or print a line now and then if there is no terminal."""
        if self._err.is_terminal:
            if not self._bar:
                columns = (
                    BarColumn(),
                    MofNCompleteColumn(),
                    TextColumn("trials  {task.fields[spent]}"),
                    TimeElapsedColumn(),
                )
                self._bar = Progress(*columns, console=self._err, transient=True)
                self._bar.add_task("", spent=self._spent)
                self._bar.start()
            self._bar.update(self._bar.task_ids[0], completed=done, total=total)
        elif done and time.monotonic() - self._last_line > PLAIN_PROGRESS_SECONDS:
            self._last_line = time.monotonic()
            self._note([f"{done}/{total} trials, {self._spent}"])

    @property
    def _spent(self) -> str:
        spent = f"{ENGLISH.usd(self._usd)} spent"
        return f"{spent}, plus unpriced calls" if self._unpriced else spent

    def _note(self, lines: Iterable[str], style: str = "") -> None:
        for line in lines:
            print_wrapped(line, self._err, style)


def _json_pieces(document: object) -> Iterator[bytes]:
    """Yield a document's JSON, one benchmark at a time, since a sweep's come to tens of megabytes."""
    encode = partial(as_json, ensure_ascii=True)
    benchmarks = getattr(document, "benchmarks", ())
    if len(benchmarks) < 2:
        yield encode(document) + b"\n"
        return
    for number, benchmark in enumerate(benchmarks):
        yield (b", " if number else b'{"benchmarks": [') + encode(benchmark)
    yield b"]," + encode(document, exclude={"benchmarks"}).removeprefix(b"{") + b"\n"
