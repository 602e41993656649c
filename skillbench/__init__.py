"""Does an Agent Skill help, on which models, and at what price?

Start with `run`. Every command is a function that takes the command's flags as keywords, and one that calls
models also has a coroutine function, with an `a` in front. docs/python.md has examples.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from skillbench.commands.ablate import Ablation, aablate, ablate
    from skillbench.commands.analyze import aanalyze, analyze
    from skillbench.commands.calibrate import Calibration, acalibrate, calibrate
    from skillbench.commands.compare import Choice, acompare, compare
    from skillbench.commands.estimate import aestimate, estimate
    from skillbench.commands.hygiene import Hygiene, ahygiene, hygiene
    from skillbench.commands.imports import aimport_results, import_results
    from skillbench.commands.init import Drafts, ainit, init
    from skillbench.commands.optimize import (
        aoptimize_body,
        aoptimize_description,
        optimize_body,
        optimize_description,
    )
    from skillbench.commands.optimize.outcome import Optimized
    from skillbench.commands.package import package
    from skillbench.commands.regrade import SecondOpinion, aregrade, regrade
    from skillbench.commands.report import render, report, update_readme
    from skillbench.commands.run import arun, run
    from skillbench.commands.triggers import Triggers, TriggersOfTree, atriggers, triggers
    from skillbench.commands.validate import Validation, validate
    from skillbench.commands.view import view
    from skillbench.core.errors import InputError, Problem, Unfinished
    from skillbench.core.estimate import Estimate
    from skillbench.core.observer import Observer
    from skillbench.reports.report import Report
    from skillbench.runtime.outcome import GateError, Outcome
    from skillbench.stats.benchmark import Benchmark
    from skillbench.stats.lift import Lift


# Each name is imported when it is first used, so that the command line starts quickly.
_NAMES_BY_MODULE = {
    "commands.ablate": "Ablation aablate ablate",
    "commands.analyze": "aanalyze analyze",
    "commands.calibrate": "Calibration acalibrate calibrate",
    "commands.compare": "Choice acompare compare",
    "commands.estimate": "aestimate estimate",
    "commands.hygiene": "Hygiene ahygiene hygiene",
    "commands.imports": "aimport_results import_results",
    "commands.init": "Drafts ainit init",
    "commands.optimize": "aoptimize_body aoptimize_description optimize_body optimize_description",
    "commands.optimize.outcome": "Optimized",
    "commands.package": "package",
    "commands.regrade": "SecondOpinion aregrade regrade",
    "commands.report": "render report update_readme",
    "commands.run": "arun run",
    "commands.triggers": "Triggers TriggersOfTree atriggers triggers",
    "commands.validate": "Validation validate",
    "commands.view": "view",
    "core.errors": "InputError Problem Unfinished",
    "core.estimate": "Estimate",
    "core.observer": "Observer",
    "reports.report": "Report",
    "runtime.outcome": "GateError Outcome",
    "stats.benchmark": "Benchmark",
    "stats.lift": "Lift",
}

__all__ = [
    "Ablation",
    "Benchmark",
    "Calibration",
    "Choice",
    "Drafts",
    "Estimate",
    "GateError",
    "Hygiene",
    "InputError",
    "Lift",
    "Observer",
    "Optimized",
    "Outcome",
    "Problem",
    "Report",
    "SecondOpinion",
    "Triggers",
    "TriggersOfTree",
    "Unfinished",
    "Validation",
    "aablate",
    "aanalyze",
    "ablate",
    "acalibrate",
    "acompare",
    "aestimate",
    "ahygiene",
    "aimport_results",
    "ainit",
    "analyze",
    "aoptimize_body",
    "aoptimize_description",
    "aregrade",
    "arun",
    "atriggers",
    "calibrate",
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

if not TYPE_CHECKING:

    def __getattr__(name):
        for module, names in _NAMES_BY_MODULE.items():
            if name in names.split():
                return getattr(import_module(f"skillbench.{module}"), name)
        raise AttributeError(f"module 'skillbench' has no attribute {name!r}")

    def __dir__():
        return __all__
