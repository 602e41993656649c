"""The commands that write or ship a skill's files: `init`, `package` and `optimize`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import skillbench
from skillbench.cli.invocation import invoke, terminal_for
from skillbench.cli.parameters import Json, Skill, Yes, flags_of
from skillbench.core.options import BodyOptions, DescriptionOptions, InitOptions

app = typer.Typer()
optimize = typer.Typer(no_args_is_help=True, help="Improve a copy of a skill's description or body.")
app.add_typer(optimize, name="optimize")


@app.command()
@flags_of(InitOptions)
def init(path: Skill, *, json: Json = False, **given: Any) -> None:
    """Have a model draft evals and trigger queries."""
    invoke(lambda: skillbench.init, path, given, json=json)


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


@optimize.command()
@flags_of(DescriptionOptions)
def description(path: Skill, *, json: Json = False, **given: Any) -> None:
    """Search for a description that triggers better."""
    invoke(lambda: skillbench.optimize_description, path, given, json=json)


@optimize.command()
@flags_of(BodyOptions)
def body(path: Skill, *, json: Json = False, yes: Yes = False, **given: Any) -> None:
    """Search for edits that raise the pass rate (autopilot)."""
    invoke(lambda: skillbench.optimize_body, path, given, json=json, yes=yes)
