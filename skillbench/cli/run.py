"""The commands that make a benchmark or price one: `run`, `estimate` and `import`."""

import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import skillbench
from skillbench.cli.invocation import terminal_for
from skillbench.cli.parameters import (
    Json,
    Skills,
    Yes,
    flags_of,
    given_options,
)
from skillbench.core.errors import InputError
from skillbench.core.options import EstimateOptions, ImportOptions, RunOptions

app = typer.Typer()


@app.command()
@flags_of(RunOptions)
def run(
    paths: Skills,
    *,
    summary: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write a short Markdown summary.")
    ] = None,
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write JUnit XML.")] = None,
    json: Json = False,
    yes: Yes = False,
    **given: Any,
) -> None:
    """Benchmark skills: answer with and without, grade blind, compare."""
    with terminal_for(json, yes or bool(given["max_cost"])) as terminal:
        from skillbench.cli import screens
        from skillbench.reports import markdown
        from skillbench.reports.decision import refusal

        files = {format: file for format, file in (("summary", summary), ("junit", junit)) if file}
        for file in files.values():
            # Empty the file now, so that a bad path costs nothing and no earlier result is left behind.
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(b"")
        try:
            outcome = skillbench.run(paths, observer=terminal, **given_options(given))
        except InputError as error:
            if summary and given["gate"]:
                summary.write_text(markdown.document(refusal(error.problems)), encoding="utf-8")
            raise
        for format, file in files.items():
            file.write_text(skillbench.render(outcome.report, format), encoding="utf-8")
        terminal.conclude(outcome, screens.outcome, failed=outcome.gate_failed, complete=outcome.complete)


@app.command()
@flags_of(EstimateOptions)
def estimate(
    paths: Skills,
    *,
    format: Annotated[
        Literal["text", "md", "csv", "json"],
        typer.Option(metavar="text|md|csv|json", help="How to print the estimate."),
    ] = "text",
    json: Json = False,
    **given: Any,
) -> None:
    """Price what run would do, with no key and no network unless you add --pilot."""
    with terminal_for(json or format == "json") as terminal:
        from skillbench.reports import markdown
        from skillbench.reports.estimate import as_csv, sections

        priced = skillbench.estimate(paths, observer=terminal, **given_options(given))
        if terminal.json or format == "text":
            terminal.conclude(priced, sections)
        sys.stdout.write(markdown.document(sections(priced)) if format == "md" else as_csv(priced))


@app.command("import")
@flags_of(ImportOptions)
def import_(
    sources: Annotated[
        list[Path], typer.Argument(metavar="SOURCE", help="A file or folder of answers or grades.")
    ],
    *,
    json: Json = False,
    yes: Yes = False,
    **given: Any,
) -> None:
    """Take in answers or grades that were made elsewhere."""
    with terminal_for(json, yes) as terminal:
        from skillbench.cli import screens

        outcome = skillbench.import_results(sources, observer=terminal, **given_options(given))
        terminal.conclude(outcome, screens.outcome, complete=outcome.complete)
