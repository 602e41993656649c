"""`estimate`: what would `run` cost?"""

from pathlib import Path

from skillbench.commands.calling import taking
from skillbench.forecast.estimate import Estimate
from skillbench.forecast.forecast import forecast
from skillbench.options import RunOptions
from skillbench.plans.planning import plan_run, refuse_too_large
from skillbench.settings import Settings


@taking(RunOptions)
def estimate(paths: list[Path], settings: Settings[RunOptions]) -> Estimate:
    """Price the plan that `run` would carry out with the same options. Needs no key and makes no call."""
    if settings.options.merge:
        settings.options.observer.announced("What the shards hold is not taken off this estimate.")
    priced = forecast(plan_run(paths, settings))
    refuse_too_large(priced.plans, {})
    return priced
