"""The root of the command tree, which refuses an option that is given more values than it takes."""

from collections import Counter
from typing import Any

from typer.core import TyperGroup, TyperOption


class StrictGroup(TyperGroup):
    """A group that does not let the last of an option's values silently replace the others."""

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
    from skillbench.cli.common import terminal_for
    from skillbench.core.errors import InputError, Problem

    problems = [
        Problem(f"{flag} takes one value, but was given {count} times.", "Give it once.")
        for flag, count in repeated.items()
    ]
    with terminal_for(json):
        raise InputError(*problems)
