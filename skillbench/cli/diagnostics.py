"""The commands that each examine one question, such as `compare`, `calibrate` and `ablate`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import skillbench
from skillbench.cli.invocation import invoke
from skillbench.cli.parameters import Folders, Json, Skill, Skills, Yes, flags_of
from skillbench.core.options import (
    CalibrateOptions,
    CompareOptions,
    GraderOptions,
    HygieneOptions,
    TrialOptions,
    TriggerOptions,
)

app = typer.Typer()

Variants = Annotated[
    list[str],
    typer.Argument(
        metavar="VARIANTS", help="Two or more, each a folder, a Markdown file, or git:REF[:PATH]."
    ),
]
Labelled = Annotated[
    list[Path], typer.Argument(metavar="DIR|FILE", help="Results that you have labelled, or a labels file.")
]


@app.command()
@flags_of(CompareOptions)
def compare(variants: Variants, *, json: Json = False, yes: Yes = False, **given: Any) -> None:
    """Say which variant of a skill to keep."""
    invoke(lambda: skillbench.compare, variants, given, json=json, yes=yes)


@app.command()
@flags_of(HygieneOptions)
def hygiene(folders: Folders, *, json: Json = False, **given: Any) -> None:
    """Say which assertions discriminate, guard, flake or never pass."""
    invoke(lambda: skillbench.hygiene, folders, given, json=json)


@app.command()
@flags_of(GraderOptions)
def regrade(folders: Folders, *, json: Json = False, **given: Any) -> None:
    """Set a second --grader's verdicts beside the stored ones."""
    invoke(lambda: skillbench.regrade, folders, given, json=json)


@app.command()
@flags_of(CalibrateOptions)
def calibrate(paths: Labelled, *, json: Json = False, yes: Yes = False, **given: Any) -> None:
    """Score each --grader against your labels."""
    invoke(lambda: skillbench.calibrate, paths, given, json=json, yes=yes)


@app.command()
@flags_of(TriggerOptions)
def triggers(paths: Skills, *, json: Json = False, **given: Any) -> None:
    """Test whether the description fires just when it should."""
    invoke(lambda: skillbench.triggers, paths, given, json=json)


@app.command()
@flags_of(TrialOptions)
def ablate(path: Skill, *, json: Json = False, yes: Yes = False, **given: Any) -> None:
    """Show what each section and reference earns for its tokens."""
    invoke(lambda: skillbench.ablate, path, given, json=json, yes=yes)
