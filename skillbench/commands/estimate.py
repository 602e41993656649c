"""`estimate`: what would `run` cost?"""

from pathlib import Path

from skillbench.commands.calling import taking
from skillbench.forecast import Estimate, forecast
from skillbench.options import RunOptions
from skillbench.planning import plan_run
from skillbench.settings import Settings


@taking(RunOptions)
def estimate(paths: list[Path], settings: Settings[RunOptions]) -> Estimate:
    """Price the plan that `run` would carry out with the same options. Needs no key and makes no call."""
    return forecast(plan_run(paths, settings))
