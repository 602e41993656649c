"""The commands. Each imports the library only when it runs, which keeps `--help` quick."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

import skillbench
from skillbench.cli.flags import flags_of, typed
from skillbench.options import RunOptions

if TYPE_CHECKING:
    from skillbench.cli.terminal import Terminal

app = typer.Typer(
    no_args_is_help=True, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False
)

Skills = Annotated[list[Path], typer.Argument(metavar="PATH", help="A skill, or a tree of skills.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON document, and nothing else.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask before a large spend.")]


def _version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"skillbench {version('skillbench')}")
        raise typer.Exit


@app.callback()
def _(
    version: Annotated[bool, typer.Option("--version", callback=_version, help="Print the version.")] = False,
) -> None:
    """Does an Agent Skill help, on which models, and at what price?"""


@app.command()
@flags_of(RunOptions)
def run(paths: Skills, *, json: Json = False, yes: Yes = False, **given: Any) -> None:
    """Benchmark skills: answer with and without, grade blind, compare, report."""
    with _terminal(json, yes or bool(given["max_cost"])) as terminal:
        from skillbench.cli import screens
        from skillbench.cli.exits import leave

        outcome = skillbench.run(paths, observer=terminal, **typed(given))
        terminal.close()
        if json:
            terminal.emit(outcome)
        else:
            screens.outcome(terminal, outcome, outcome.words)
        leave(complete=outcome.complete)


@app.command()
@flags_of(RunOptions)
def estimate(
    paths: Skills,
    *,
    format: Annotated[Literal["text", "md", "csv", "json"], typer.Option(help="How to print it.")] = "text",
    json: Json = False,
    **given: Any,
) -> None:
    """Price what run would do, with no key and no network."""
    with _terminal(json or format == "json") as terminal:
        from skillbench.cli import screens
        from skillbench.reports.estimate import as_markdown
        from skillbench.reports.spreadsheet import spreadsheet

        priced = skillbench.estimate(paths, observer=terminal, **typed(given))
        if terminal.json:
            terminal.emit(priced)
        elif format == "text":
            screens.estimate(terminal, priced)
        else:
            sys.stdout.write(
                as_markdown(priced) if format == "md" else spreadsheet(i.model_dump() for i in priced.items)
            )


@contextmanager
def _terminal(json: bool, yes: bool = False) -> Iterator["Terminal"]:
    from skillbench.cli.exits import attended
    from skillbench.cli.terminal import Terminal

    with attended(Terminal(json=json, yes=yes)) as terminal:
        yield terminal
