"""The commands that help to improve a skill, and to ship it."""

from pathlib import Path
from typing import Annotated, Any

import typer

import skillbench
from skillbench.cli.common import Json, Skill, Yes, conclude_with, terminal_for
from skillbench.cli.flags import flags_of
from skillbench.core.options import BodyOptions, DescriptionOptions, InitOptions, TrialOptions, TriggerOptions

app = typer.Typer()
optimize = typer.Typer(no_args_is_help=True, help="Improve a copy of a skill's description or body.")
app.add_typer(optimize, name="optimize")


@app.command()
@flags_of(TriggerOptions)
def triggers(path: Skill, *, json: Json = False, **given: Any) -> None:
    """Test whether the description fires just when it should."""
    conclude_with(lambda: skillbench.triggers, path, given, json=json)


@optimize.command()
@flags_of(DescriptionOptions)
def description(path: Skill, *, json: Json = False, **given: Any) -> None:
    """Search for a description that triggers better."""
    conclude_with(lambda: skillbench.optimize_description, path, given, json=json)


@optimize.command()
@flags_of(BodyOptions)
def body(path: Skill, *, json: Json = False, yes: Yes = False, **given: Any) -> None:
    """Search for edits that raise the pass rate (autopilot)."""
    conclude_with(lambda: skillbench.optimize_body, path, given, json=json, yes=yes)


@app.command()
@flags_of(TrialOptions)
def ablate(path: Skill, *, json: Json = False, yes: Yes = False, **given: Any) -> None:
    """Show what each section and reference earns for its tokens."""
    conclude_with(lambda: skillbench.ablate, path, given, json=json, yes=yes)


@app.command()
@flags_of(InitOptions)
def init(path: Skill, *, json: Json = False, **given: Any) -> None:
    """Have a model draft evals and trigger queries."""
    conclude_with(lambda: skillbench.init, path, given, json=json)


@app.command()
def package(
    path: Skill,
    output: Annotated[Path, typer.Option(metavar="DIR|FILE", help="Where to write it.")] = Path(),
    json: Json = False,
) -> None:
    """Validate a skill and zip it as NAME.skill."""
    with terminal_for(json) as terminal:
        from skillbench.reports.blocks import Section

        file = skillbench.package(path, output=output)
        terminal.conclude({"file": file}, lambda _: [Section(f"Wrote {file}", [])])
