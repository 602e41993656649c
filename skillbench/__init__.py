"""Does an Agent Skill help, on which models, and at what price? docs/python.md describes these names.

Each is imported when it is first used, so that the command line starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from skillbench.commands.estimate import estimate
    from skillbench.commands.imports import aimport_results, import_results
    from skillbench.commands.report import render, report, update_readme
    from skillbench.commands.run import arun, run
    from skillbench.commands.validate import validate
    from skillbench.errors import InputError
    from skillbench.observer import Observer

__all__ = [
    "InputError",
    "Observer",
    "aimport_results",
    "arun",
    "estimate",
    "import_results",
    "render",
    "report",
    "run",
    "update_readme",
    "validate",
]

_HOMES = {
    "commands.estimate": "estimate",
    "commands.imports": "aimport_results import_results",
    "commands.report": "render report update_readme",
    "commands.run": "arun run",
    "commands.validate": "validate",
    "errors": "InputError",
    "observer": "Observer",
}

if not TYPE_CHECKING:

    def __getattr__(name):
        for module, names in _HOMES.items():
            if name in names.split():
                return getattr(import_module(f"skillbench.{module}"), name)
        raise AttributeError(f"module 'skillbench' has no attribute {name!r}")
