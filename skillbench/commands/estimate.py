"""`estimate`: what would `run` cost?"""

from collections.abc import Sequence
from pathlib import Path

from skillbench import pipeline
from skillbench.commands.added_models import with_added_models
from skillbench.commands.api import blocking, command, offline_command
from skillbench.core.concurrency import gather
from skillbench.core.errors import Unfinished
from skillbench.core.estimate import Estimate
from skillbench.core.options import EstimateOptions, RunOptions, listed
from skillbench.loading.settings import Settings
from skillbench.planning.estimate import forecast
from skillbench.planning.pilot import pilots_of
from skillbench.planning.plan import Plan
from skillbench.planning.planner import refuse_too_large
from skillbench.planning.run_plans import plan_run
from skillbench.reports.summary import unmeasured_lines
from skillbench.runtime.context import RunContext
from skillbench.runtime.preflight import add_caveats, approve, stage_cases
from skillbench.runtime.servers import connect_servers
from skillbench.runtime.shards import iterations_to_merge, merge_shards


@offline_command(EstimateOptions)
def estimate(paths: list[Path], settings: Settings[EstimateOptions]) -> Estimate:
    """Price the plan that `run` would carry out with the same options. Only `pilot` makes any call."""
    options = settings.options
    if options.pilot:
        chosen = {name: value for name, value in vars(options).items() if name in settings.chosen}
        return blocking(aestimate)(settings.as_given, **chosen)
    return _price(_plan(paths, settings), options)


@command(EstimateOptions)
async def aestimate(paths: list[Path], context: RunContext[EstimateOptions]) -> Estimate:
    """Price the plan that `run` would carry out with the same options. Only `pilot` makes any call."""
    options = context.options
    plans = _plan(paths, context.settings)
    if not options.pilot or not plans:
        return _price(plans, options)
    plans = await connect_servers(plans, context)
    await _run_pilot(plans, context)
    return _price(plans, options).model_copy(update={"pilot": context.spend})


def _plan(paths: list[Path], settings: Settings[RunOptions]) -> Sequence[Plan]:
    plans, unmeasured = plan_run(paths, with_added_models(paths, settings))
    for line in unmeasured_lines(unmeasured):
        settings.options.observer.announced(line)
    return plans


def _price(plans: Sequence[Plan], options: RunOptions) -> Estimate:
    foreseen = forecast(plans, iterations_to_merge(listed(options.merge), plans) if plans else {})
    refuse_too_large(foreseen.plans, {})
    return foreseen.estimate


async def _run_pilot(plans: Sequence[Plan], context: RunContext[EstimateOptions]) -> None:
    """Begin the run itself, and stop after a few answers. The journal keeps them, and nothing is written."""
    options = context.options
    if options.merge:
        await merge_shards(listed(options.merge), plans, context)
    await approve(forecast(pilots_of(plans)), context)
    await context.open(plans)
    pilots = pilots_of(await stage_cases(forecast(plans), context, shows_changes=False))
    results = add_caveats(pilots, await gather(pipeline.measure(pilot, context) for pilot in pilots), context)
    # A fresh run must find the iteration to reuse these draws, and a merged one to show the shards' bills.
    if not (options.fresh or options.merge):
        for iteration in context.iterations.values():
            iteration.discard_if_empty()
    for each in results:
        # Cut answers and failed grading are cheap, and so would give a low figure for a useless run.
        if each.metadata.stopped or not any(trial.state == "done" for trial in each.trials):
            why = each.metadata.stopped or each.trials[0].error or "No reply was a whole answer."
            raise Unfinished(f"The pilot of {each.metadata.skill_name} did not finish: {why}")
