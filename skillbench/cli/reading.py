"""The `validate` and `report` commands, which read skills and results."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_args

import typer

import skillbench
from skillbench.cli.common import Folder, Json, Skills, terminal_for
from skillbench.cli.flags import given_options
from skillbench.core.errors import InputError, Problem
from skillbench.core.options import flag_name

if TYPE_CHECKING:
    from skillbench.commands.validate import Validation
    from skillbench.reports.blocks import Section

app = typer.Typer()

Lang = Annotated[str | None, typer.Option(metavar="en|pt-BR", help="By default, the language of the run.")]
Previous = Annotated[Path | None, typer.Option(metavar="DIR", help="The iteration to show beside this one.")]
Format = Literal["text", "md", "summary", "html", "json", "csv", "junit"]


@app.command()
def validate(
    paths: Skills,
    evals: Annotated[Path | None, typer.Option(metavar="FILE", help="If not the skill's own.")] = None,
    json: Json = False,
) -> None:
    """Check skills and their evals, with no key."""
    with terminal_for(json) as terminal:
        validation = skillbench.validate(paths, evals=evals)
        terminal.conclude(validation, _validation_sections, failed=not validation.ok)


def _validation_sections(validation: "Validation") -> list["Section"]:
    """Return a section for each skill with its errors and warnings, and a total if there are several."""
    from skillbench.reports.blocks import Bullets, Section

    sections = []
    for skill in validation.skills:
        status = "FAIL" if skill.errors else "ok"
        counts = f"cases: {skill.cases}, assertions: {skill.assertions + skill.implied_assertions}"
        errors = [f"error: {error}" for error in skill.errors]
        warnings = [f"warning: {warning}" for warning in skill.warnings]
        sections.append(Section(f"{status}  {skill.path} ({counts})", [Bullets([*errors, *warnings])]))
    if len(sections) != 1:
        failing = sum(bool(skill.errors) for skill in validation.skills)
        sections.append(Section(f"{len(sections)} skills, {failing} with errors.", []))
    return sections


@app.command()
def report(
    folder: Folder,
    format: Annotated[
        Format, typer.Option(metavar="|".join(get_args(Format)), help="How to print it.")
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
        found = skillbench.report(folder, lang=lang, previous=previous)
        if analyze:
            found = skillbench.analyze(folder, lang=found.locale.code, observer=terminal, **analysis_options)
        if readme:
            skillbench.update_readme(found, readme)
            terminal.announced(f"Updated {readme}.")
        if format not in ("text", "json") and not json:
            terminal.print_document(skillbench.render(found, format), format)
        sections = screens.report(found) if format == "text" else []
        terminal.conclude(found.document, lambda _: sections, complete=found.complete)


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
