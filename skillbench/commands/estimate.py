"""`estimate`: what would `run` cost?"""

from pathlib import Path

from skillbench.commands.calling import taking
from skillbench.core.estimate import Estimate
from skillbench.core.options import RunOptions
from skillbench.forecast.forecast import forecast
from skillbench.loading.settings import Settings
from skillbench.planning.planner import refuse_too_large
from skillbench.planning.run_plans import plan_run


@taking(RunOptions)
def estimate(paths: list[Path], settings: Settings[RunOptions]) -> Estimate:
    """Price the plan that `run` would carry out with the same options. Needs no key and makes no call."""
    if settings.options.merge:
        settings.options.observer.announced("What the shards hold is not taken off this estimate.")
    priced = forecast(plan_run(paths, settings)[0])
    refuse_too_large(priced.plans, {})
    return priced
