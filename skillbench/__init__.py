"""Does an Agent Skill help, on which models, and at what price? docs/python.md describes these names.

Each is imported when it is first used, so that the command line starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from skillbench.commands.analyze import aanalyze, analyze
    from skillbench.commands.compare import acompare, compare
    from skillbench.commands.estimate import estimate
    from skillbench.commands.hygiene import ahygiene, hygiene
    from skillbench.commands.imports import aimport_results, import_results
    from skillbench.commands.regrade import aregrade, regrade
    from skillbench.commands.report import render, report, update_readme
    from skillbench.commands.run import arun, run
    from skillbench.commands.validate import validate
    from skillbench.commands.view import view
    from skillbench.errors import InputError, Unfinished
    from skillbench.observer import Observer

__all__ = [
    "InputError",
    "Observer",
    "Unfinished",
    "aanalyze",
    "acompare",
    "ahygiene",
    "aimport_results",
    "analyze",
    "aregrade",
    "arun",
    "compare",
    "estimate",
    "hygiene",
    "import_results",
    "regrade",
    "render",
    "report",
    "run",
    "update_readme",
    "validate",
    "view",
]

_HOMES = {
    "commands.analyze": "aanalyze analyze",
    "commands.compare": "acompare compare",
    "commands.estimate": "estimate",
    "commands.hygiene": "ahygiene hygiene",
    "commands.imports": "aimport_results import_results",
    "commands.regrade": "aregrade regrade",
    "commands.report": "render report update_readme",
    "commands.run": "arun run",
    "commands.validate": "validate",
    "commands.view": "view",
    "errors": "InputError Unfinished",
    "observer": "Observer",
}

if not TYPE_CHECKING:

    def __getattr__(name):
        for module, names in _HOMES.items():
            if name in names.split():
                return getattr(import_module(f"skillbench.{module}"), name)
        raise AttributeError(f"module 'skillbench' has no attribute {name!r}")
