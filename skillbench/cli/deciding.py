"""The commands that turn measurements into decisions."""

from typing import Annotated, Any

import typer

import skillbench
from skillbench.cli.common import Folders, Json, Yes, conclude_with
from skillbench.cli.flags import flags_of
from skillbench.core.options import CompareOptions, GraderOptions, HygieneOptions

app = typer.Typer()

Variants = Annotated[
    list[str],
    typer.Argument(
        metavar="VARIANTS", help="Two or more, each a folder, a Markdown file, or git:REF[:PATH]."
    ),
]


@app.command()
@flags_of(CompareOptions)
def compare(variants: Variants, *, json: Json = False, yes: Yes = False, **given: Any) -> None:
    """Say which variant of a skill to keep."""
    conclude_with(lambda: skillbench.compare, variants, given, json=json, yes=yes)


@app.command()
@flags_of(HygieneOptions)
def hygiene(folders: Folders, *, json: Json = False, **given: Any) -> None:
    """Say which assertions discriminate, guard, flake or never pass."""
    conclude_with(lambda: skillbench.hygiene, folders, given, json=json)


@app.command()
@flags_of(GraderOptions)
def regrade(folders: Folders, *, json: Json = False, **given: Any) -> None:
    """Set a second --grader's verdicts beside the stored ones."""
    conclude_with(lambda: skillbench.regrade, folders, given, json=json)
