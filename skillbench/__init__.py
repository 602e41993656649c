"""Does an Agent Skill help, on which models, and at what price? docs/python.md describes these names.

Each is imported when it is first used, so that the command line starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from skillbench.commands.estimate import estimate as estimate
    from skillbench.commands.run import arun as arun
    from skillbench.commands.run import run as run
    from skillbench.errors import InputError as InputError

_HOMES = {
    "commands.estimate": ("estimate",),
    "commands.run": ("arun", "run"),
    "errors": ("InputError",),
}


def __getattr__(name: str) -> object:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"skillbench.{module}"), name)
    raise AttributeError(f"module 'skillbench' has no attribute {name!r}")
