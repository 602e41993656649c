"""Puts the commands together. Each imports the library only when it runs, which keeps `--help` quick."""

from collections import Counter
from typing import Annotated, Any

import typer
from typer.core import TyperGroup, TyperOption

from skillbench.cli import authoring, diagnostics, report, run, validate, view
from skillbench.cli.invocation import terminal_for
from skillbench.core.errors import InputError, Problem


class StrictGroup(TyperGroup):
    """A command group that refuses a repeated option, where Typer would silently use the last value."""

    def resolve_command(self, ctx: Any, args: list[str]) -> tuple[str | None, Any, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        if repeated := _repeated_options(ctx, command, rest):
            _refuse(repeated, json="--json" in rest)
        return name, command, rest


def _repeated_options(context: Any, command: Any, arguments: list[str]) -> dict[str, int]:
    """Count the uses of each option that takes one value and is given more than once."""
    while isinstance(command, TyperGroup) and arguments:
        command = command.get_command(context, arguments[0])
        arguments = arguments[1:]
    if command is None:
        return {}
    # A lenient parse, which leaves it to the command itself to report any other mistake.
    lenient = command.context_class(command, parent=context, resilient_parsing=True)
    _, _, used = command.make_parser(lenient).parse_args(list(arguments))
    counts = Counter(
        option.opts[0]
        for option in used
        if isinstance(option, TyperOption) and not option.is_flag and not option.multiple
    )
    return {flag: count for flag, count in counts.items() if count > 1}


def _refuse(repeated: dict[str, int], *, json: bool) -> None:
    problems = [
        Problem(f"{flag} takes one value, but was given {count} times.", "Give it once.")
        for flag, count in repeated.items()
    ]
    with terminal_for(json):
        raise InputError(*problems)


app = typer.Typer(
    cls=StrictGroup,
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for module in (run, validate, report, view, diagnostics, authoring):  # `--help` lists them in this order.
    app.add_typer(module.app)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"skillbench {version('skillbench')}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Does an Agent Skill help, on which models, and at what price?"""
