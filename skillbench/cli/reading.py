"""The commands that read skills and results."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, get_args

import typer

import skillbench
from skillbench.cli.common import Folder, Json, Skills, terminal_for
from skillbench.cli.flags import typed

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
        terminal.conclude(validation, _validation, failed=not validation.ok)


def _validation(validation: "Validation") -> list["Section"]:
    from skillbench.reports.blocks import Bullets, Section

    skills = [
        Section(
            f"{'FAIL' if skill.errors else 'ok'}  {skill.path} "
            f"(cases: {skill.cases}, assertions: {skill.assertions + skill.implied_assertions})",
            [Bullets([*(f"error: {e}" for e in skill.errors), *(f"warning: {w}" for w in skill.warnings)])],
        )
        for skill in validation.skills
    ]
    failing = sum(bool(skill.errors) for skill in validation.skills)
    return (
        skills
        if len(skills) == 1
        else [*skills, Section(f"{len(skills)} skills, {failing} with errors.", [])]
    )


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

        found = skillbench.report(folder, lang=lang, previous=previous)
        if analyze:
            given = typed({"grader": grader, "skill": skill, "max_cost": max_cost})
            found = skillbench.analyze(folder, lang=found.locale.code, observer=terminal, **given)
        if readme:
            skillbench.update_readme(found, readme)
            terminal.announced(f"Updated {readme}.")
        if format not in ("text", "json") and not json:
            sys.stdout.write(skillbench.render(found, format))
        sections = screens.report(found) if format == "text" else []
        terminal.conclude(found.document, lambda _: sections, complete=found.complete)
