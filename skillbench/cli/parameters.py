"""The arguments and flags that commands share.

Most flags are made from the options in core/options.py, so that the two cannot drift apart.
"""

import inspect
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer

from skillbench.core.options import CallOptions, Flag, flag_name

Skill = Annotated[Path, typer.Argument(metavar="PATH", help="A skill's folder.")]
Skills = Annotated[list[Path], typer.Argument(metavar="PATH", help="A skill, or a tree of skills.")]
Folder = Annotated[Path, typer.Argument(metavar="DIR", help="An iteration, or a workspace for its latest.")]
Folders = Annotated[
    list[Path], typer.Argument(metavar="DIR", help="Iterations, or a workspace for its latest.")
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON document, and nothing else.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask before a large spend.")]
Lang = Annotated[str | None, typer.Option(metavar="en|pt-BR", help="By default, the language of the run.")]
Previous = Annotated[Path | None, typer.Option(metavar="DIR", help="The iteration to show beside this one.")]

Command = TypeVar("Command", bound=Callable[..., None])


def flags_of(kind: type[CallOptions]) -> Callable[[Command], Command]:
    """Replace a command's `**given` with a flag for each option. A flag that is not typed gives None."""

    def decorate(command: Command) -> Command:
        written = inspect.signature(command).parameters.values()
        arguments = [parameter for parameter in written if parameter.kind is parameter.POSITIONAL_OR_KEYWORD]
        own = [parameter for parameter in written if parameter.kind is parameter.KEYWORD_ONLY]
        declared = [_parameter(f.name, f.default, f.metadata["flag"]) for f in fields(kind) if f.metadata]
        # The sort is stable, so it only moves --model to the top of the help.
        declared.sort(key=lambda parameter: parameter.name != "model")
        parameters = [*arguments, *declared, *own]
        command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return command

    return decorate


def given_options(given: dict[str, Any]) -> dict[str, Any]:
    """Return only the options that the user typed, so that the others can come from the settings."""
    return {name: value for name, value in given.items() if value is not None and value != []}


def _parameter(name: str, default: object, flag: Flag) -> inspect.Parameter:
    """Make the parameter from which Typer builds the flag of one option."""
    declaration = flag_name(name)
    help = flag.help
    kind: Any = list[str] if flag.repeats else str
    if isinstance(default, bool):
        kind = bool
        if default or flag.in_settings:  # It may be on already, so there must be a way to turn it off.
            declaration += f"/--no-{declaration.removeprefix('--')}"
    elif default is not None:
        help += f" Default: {default}."
    if flag.repeats:
        help += " May be repeated."
    option = typer.Option(declaration, help=help, metavar=flag.metavar, show_default=False)
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind | None, option]
    )
