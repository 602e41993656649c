"""`estimate`: what would `run` cost?"""

from pathlib import Path

from skillbench.commands.api import offline_command
from skillbench.core.estimate import Estimate
from skillbench.core.options import RunOptions
from skillbench.loading.settings import Settings
from skillbench.planning.estimate import forecast
from skillbench.planning.planner import refuse_too_large
from skillbench.planning.run_plans import plan_run


@offline_command(RunOptions)
def estimate(paths: list[Path], settings: Settings[RunOptions]) -> Estimate:
    """Price the plan that `run` would carry out with the same options, with no key and no call."""
    if settings.options.merge:
        settings.options.observer.announced("What the shards hold is not taken off this estimate.")
    plans, unmeasured = plan_run(paths, settings)
    for each in unmeasured:
        settings.options.observer.announced(f"{each.skill}: {each.reason}")
    foreseen = forecast(plans)
    refuse_too_large(foreseen.plans, {})
    return foreseen.estimate
