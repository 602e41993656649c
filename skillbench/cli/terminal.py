"""Results go to standard output, and all else to standard error. No text is ever taken for markup."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import IntEnum
from functools import partial
from typing import TYPE_CHECKING, NoReturn, TypeVar

import typer
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from skillbench.cli.typesetting import plain, say, show
from skillbench.core.encoding import as_json
from skillbench.core.errors import InputError, Problem
from skillbench.core.observer import Observer
from skillbench.locales import ENGLISH
from skillbench.reports.blocks import Section

if TYPE_CHECKING:
    from skillbench.core.estimate import Estimate

ASK_ABOVE_USD = 10
PLAIN_PROGRESS_SECONDS = 10

T = TypeVar("T")


class Exit(IntEnum):
    DONE = 0
    FAILED = 1
    BAD_INPUT = 2
    INCOMPLETE = 3
    CRASHED = 4
    INTERRUPTED = 130


class Terminal(Observer):
    def __init__(self, *, json: bool = False, yes: bool = False) -> None:
        self.json, self._yes = json, yes
        self.paid_calls = 0
        self._usd, self._unpriced = 0.0, False
        self._out, self._err = (Console(stderr=stderr) for stderr in (False, True))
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
        self.close()
        if self.json:
            self.emit(result)
        else:
            show(sections(result), self._out)
        raise typer.Exit(Exit.FAILED if failed else Exit.DONE if complete else Exit.INCOMPLETE)

    def emit(self, document: object) -> None:
        sys.stdout.buffer.writelines(_json_pieces(document))

    def fail(self, errors: Sequence[str], *, advice: str = "", command: str = "") -> None:
        self._note((f"Error: {error}" for error in errors), "red")
        self._note(filter(None, [advice]))
        if command:  # Never folded, so that it can be copied.
            self._err.print(plain(f"  {command}"), soft_wrap=True)
        if self.json:
            self.emit({"errors": [*errors, *filter(None, [advice, command])]})

    def close(self) -> None:
        if self._bar:
            self._bar.stop()
            self._bar = None

    def planned(self, estimate: "Estimate") -> None:
        from skillbench.reports.estimate import size, span, tools

        self._note([f"Plan: {size(estimate)}. Cost: {span(estimate.usd)}."], "bold")
        self._note(f"  {model}: {payer}" for model, payer in estimate.payers.items())
        self._note(f"  {line}" for line in tools(estimate))
        large = (estimate.usd.expected or 0) > ASK_ABOVE_USD
        if (
            large
            and not self._yes
            and sys.stdin.isatty()
            and self._err.is_terminal
            and not typer.confirm("Go on?", err=True)
        ):
            raise InputError(Problem("Called off. Nothing was spent."))

    def announced(self, message: str) -> None:
        self._note([message], "yellow")

    def billed(self, usd: float | None) -> None:
        self.paid_calls += 1
        self._usd += usd or 0
        self._unpriced |= usd is None
        if self._bar:
            self._bar.update(self._bar.task_ids[0], spent=self._spent)

    def progressed(self, done: int, total: int) -> None:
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
        return f"{ENGLISH.usd(self._usd)} spent" + ", plus unpriced calls" * self._unpriced

    def _note(self, lines: Iterable[str], style: str = "") -> None:
        for line in lines:
            say(line, self._err, style)


def _json_pieces(document: object) -> Iterator[bytes]:
    """A sweep's benchmarks come to tens of megabytes, so they are set one at a time."""
    encode = partial(as_json, ensure_ascii=True)
    if len(benchmarks := getattr(document, "benchmarks", ())) < 2:
        yield encode(document) + b"\n"
        return
    for number, benchmark in enumerate(benchmarks):
        yield (b", " if number else b'{"benchmarks": [') + encode(benchmark)
    yield b"]," + encode(document, exclude={"benchmarks"}).removeprefix(b"{") + b"\n"
