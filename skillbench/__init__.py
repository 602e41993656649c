"""Does an Agent Skill help, on which models, and at what price? docs/python.md describes these names.

Each is imported when it is first used, so that the command line starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from skillbench.commands.ablate import aablate, ablate
    from skillbench.commands.analyze import aanalyze, analyze
    from skillbench.commands.compare import acompare, compare
    from skillbench.commands.estimate import estimate
    from skillbench.commands.hygiene import ahygiene, hygiene
    from skillbench.commands.imports import aimport_results, import_results
    from skillbench.commands.init import ainit, init
    from skillbench.commands.optimize_body import aoptimize_body, optimize_body
    from skillbench.commands.optimize_description import aoptimize_description, optimize_description
    from skillbench.commands.package import package
    from skillbench.commands.regrade import aregrade, regrade
    from skillbench.commands.report import render, report, update_readme
    from skillbench.commands.run import arun, run
    from skillbench.commands.triggers import atriggers, triggers
    from skillbench.commands.validate import validate
    from skillbench.commands.view import view
    from skillbench.core.errors import InputError, Unfinished
    from skillbench.core.observer import Observer

__all__ = [
    "InputError",
    "Observer",
    "Unfinished",
    "aablate",
    "aanalyze",
    "ablate",
    "acompare",
    "ahygiene",
    "aimport_results",
    "ainit",
    "analyze",
    "aoptimize_body",
    "aoptimize_description",
    "aregrade",
    "arun",
    "atriggers",
    "compare",
    "estimate",
    "hygiene",
    "import_results",
    "init",
    "optimize_body",
    "optimize_description",
    "package",
    "regrade",
    "render",
    "report",
    "run",
    "triggers",
    "update_readme",
    "validate",
    "view",
]

_HOMES = {
    "commands.ablate": "aablate ablate",
    "commands.analyze": "aanalyze analyze",
    "commands.compare": "acompare compare",
    "commands.estimate": "estimate",
    "commands.hygiene": "ahygiene hygiene",
    "commands.imports": "aimport_results import_results",
    "commands.init": "ainit init",
    "commands.optimize_body": "aoptimize_body optimize_body",
    "commands.optimize_description": "aoptimize_description optimize_description",
    "commands.package": "package",
    "commands.regrade": "aregrade regrade",
    "commands.report": "render report update_readme",
    "commands.run": "arun run",
    "commands.triggers": "atriggers triggers",
    "commands.validate": "validate",
    "commands.view": "view",
    "core.errors": "InputError Unfinished",
    "core.observer": "Observer",
}

if not TYPE_CHECKING:

    def __getattr__(name):
        for module, names in _HOMES.items():
            if name in names.split():
                return getattr(import_module(f"skillbench.{module}"), name)
        raise AttributeError(f"module 'skillbench' has no attribute {name!r}")
