"""The `validate` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import skillbench
from skillbench.cli.invocation import terminal_for
from skillbench.cli.parameters import Json, Skills

if TYPE_CHECKING:
    from skillbench.commands.validate import Validation
    from skillbench.reports.blocks import Section

app = typer.Typer()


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
    from skillbench.loading.discovery import warning_of_unused
    from skillbench.loading.findings import counted
    from skillbench.loading.project import local_path, real
    from skillbench.reports.blocks import Bullets, Section

    sections = []
    common = tuple(validation.common_warnings)
    for skill in validation.skills:
        status = "FAIL" if skill.errors else "ok"
        counts = f"cases: {skill.cases}, assertions: {skill.assertions + skill.implied_assertions}"
        errors = [f"error: {error}" for error in skill.errors]
        warnings = [f"warning: {warning}" for warning in skill.warnings if not warning.endswith(common)]
        notes = []
        if skill.evals:
            is_inside_skill = real(Path(skill.path)) in real(local_path(skill.evals)).parents
            if skill.members or not is_inside_skill:
                notes.append(f"evals: {skill.evals}")
        if skill.members:
            notes.append(f"measured together: {', '.join(skill.members)}")
        sections.append(
            Section(f"{status}  {skill.path} ({counts})", [Bullets([*notes, *errors, *warnings])])
        )
    for warning, skills in validation.common_warnings.items():
        sections.append(Section(f"warning: {counted(warning, skills)}", []))
    if validation.unused:
        sections.append(Section(f"warning: {warning_of_unused(validation.unused)}", []))
    if len(validation.skills) != 1:
        failing = sum(bool(skill.errors) for skill in validation.skills)
        sections.append(Section(f"{len(validation.skills)} skills, {failing} with errors.", []))
    return sections
