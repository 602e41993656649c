"""`python -m tests.reference` writes docs/reference.md from the code."""

import inspect
from dataclasses import fields
from pathlib import Path

from typer.main import get_command

import skillbench
from skillbench.cli.app import app
from skillbench.core import options

FILE = Path(__file__).parents[1] / "docs" / "reference.md"
OPENING = """# Reference

Made from the code, by `python -m tests.reference`.

| Exit code | Meaning |
|---|---|
| 0 | Done, whatever the verdict |
| 1 | A gate failed, or `validate` found errors |
| 2 | Bad input or set-up |
| 3 | Stopped early, or incomplete. A failed gate outranks it |
| 4 | A crash, which is a bug in skillbench |
| 130 | Interrupted |

Progress goes to standard error. With `--json`, standard output is one JSON document: the result, or `errors`.
An option marked † can be set in [skillbench.toml](providers.md#skillbenchtoml).
"""


def commands(group=None, path="skillbench"):
    for name, command in (group or get_command(app)).commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{path} {name}")
        else:
            yield f"{path} {name}", command


def reference():
    kinds = [kind for kind in vars(options).values() if hasattr(kind, "__dataclass_fields__")]
    declared = [
        (field.name, field.metadata["flag"]) for kind in kinds for field in fields(kind) if field.metadata
    ]
    settable = {(name, flag.help) for name, flag in declared if flag.in_settings}
    parts, explained = [OPENING], set()
    for path, command in commands():
        arguments = [p.metavar for p in command.params if p.param_type_name == "argument"]
        rows, shared = [], []
        for option in (p for p in command.params if p.param_type_name == "option"):
            spelling = ", ".join(option.opts + option.secondary_opts)
            if (spelling, option.help) in explained:
                shared.append(f"`{option.opts[0]}`")
                continue
            explained.add((spelling, option.help))
            value = option.metavar or ""
            mark = " †" * any(option.name == name and option.help.startswith(text) for name, text in settable)
            usage = f"{spelling} {value}".strip().replace("|", "\\|")
            rows.append(f"| `{usage}`{mark} | {option.help} |")
        parts.append(f"## {' '.join([path, *arguments])}\n\n{command.help}\n")
        if rows:
            parts.append("| Option | |\n|---|---|\n" + "\n".join(rows) + "\n")
        if shared:
            parts.append(f"As above: {', '.join(shared)}.\n")
    names = [name for name in skillbench.__all__ if name[0] != "a" or name[1:] not in skillbench.__all__]
    rows = []
    for name in names:
        twin = f", `a{name}`" if f"a{name}" in skillbench.__all__ else ""
        rows.append(f"| `{name}`{twin} | {inspect.getdoc(getattr(skillbench, name)).splitlines()[0]} |")
    return "\n".join([*parts, "## Python\n\n| `skillbench.` | |\n|---|---|\n" + "\n".join(rows) + "\n"])


if __name__ == "__main__":
    FILE.write_text(reference(), encoding="utf-8")
