"""Puts the commands together. Each imports the library only when it runs, which keeps `--help` quick."""

from typing import Annotated

import typer

from skillbench.cli import deciding, improving, measuring, reading, viewing
from skillbench.cli.group import StrictGroup

app = typer.Typer(
    cls=StrictGroup,
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for group in (measuring, reading, viewing, deciding, improving):
    app.add_typer(group.app)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"skillbench {version('skillbench')}")
        raise typer.Exit


@app.callback()
def _(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Does an Agent Skill help, on which models, and at what price?"""
