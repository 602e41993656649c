"""The `report` command."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import skillbench
from skillbench.cli.invocation import terminal_for
from skillbench.cli.parameters import Folder, Json, Lang, Previous, given_options
from skillbench.commands.formats import FORMATS
from skillbench.core.errors import InputError, Problem
from skillbench.core.options import flag_name

app = typer.Typer()

FORMAT_NAMES = ("text", *FORMATS)


@app.command()
def report(
    folder: Folder,
    format: Annotated[
        Literal[FORMAT_NAMES],  # type: ignore[valid-type]
        typer.Option(metavar="|".join(FORMAT_NAMES), help="How to print it."),
    ] = "text",
    readme: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Keep a results table in this file.")
    ] = None,
    analyze: Annotated[
        bool, typer.Option("--analyze", help="Have a model explain, and propose improvements.")
    ] = False,
    grader: Annotated[str | None, typer.Option(metavar="MODEL", help="The model for --analyze.")] = None,
    skill: Annotated[
        Path | None, typer.Option(metavar="PATH", help="For --analyze on another tool's folder.")
    ] = None,
    max_cost: Annotated[str | None, typer.Option(metavar="USD", help="A cap for --analyze.")] = None,
    previous: Previous = None,
    lang: Lang = None,
    json: Json = False,
) -> None:
    """Recompute a result folder, ours or another tool's."""
    with terminal_for(json or format == "json") as terminal:
        from skillbench.cli import screens

        analysis_options = given_options({"grader": grader, "skill": skill, "max_cost": max_cost})
        _refuse_unused(analysis_options, analyze=analyze, previous=previous)
        result = skillbench.report(folder, lang=lang, previous=previous)
        if analyze:
            result = skillbench.analyze(
                folder, lang=result.locale.code, observer=terminal, **analysis_options
            )
        if readme:
            skillbench.update_readme(result, readme)
            terminal.announced(f"Updated {readme}.")
        if format not in ("text", "json") and not json:
            terminal.print_document(skillbench.render(result, format), format)
        sections = screens.report(result) if format == "text" else []
        terminal.conclude(result.document, lambda _: sections, complete=result.complete)


def _refuse_unused(analysis_options: dict[str, Any], *, analyze: bool, previous: Path | None) -> None:
    """Raise an error for options of `report` that would have no effect."""
    if analyze and previous:
        raise InputError(Problem("--previous cannot be used with --analyze.", "Leave one of them out."))
    if analysis_options and not analyze:
        problems = [
            Problem(f"{flag_name(name)} is used only with --analyze.", "Add --analyze, or leave it out.")
            for name in analysis_options
        ]
        raise InputError(*problems)
