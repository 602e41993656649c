"""`run`: does a skill help?"""

from collections.abc import Sequence
from pathlib import Path

from skillbench import pipeline
from skillbench.commands.added_models import with_added_models
from skillbench.commands.api import blocking, command
from skillbench.core.options import RunOptions, listed
from skillbench.core.results import Unmeasured
from skillbench.planning.affordability import shortfall
from skillbench.planning.run_plans import plan_run
from skillbench.reports.report import Report
from skillbench.runtime.context import RunContext
from skillbench.runtime.outcome import Outcome
from skillbench.runtime.shards import merge_shards
from skillbench.stats.gate import Rules


@command(RunOptions)
async def arun(paths: list[Path], context: RunContext[RunOptions]) -> Outcome:
    """Benchmark a skill, or a tree of skills, on one or more models, and write the results.

    Bad input raises `InputError` before anything is spent. Calls that fail later raise nothing, so check
    `Outcome.complete`.
    """
    settings = with_added_models(paths, context.settings)
    options = settings.options
    context.locale = settings.locale
    plans, context.unmeasured = plan_run(paths, settings)
    if not plans:
        return _nothing_measured(context.unmeasured, context)
    if options.merge:
        await merge_shards(listed(options.merge), plans, context)
    if options.gated and options.max_cost and (unpaid := shortfall(plans, options.max_cost)):
        return _nothing_measured([unpaid, *context.unmeasured], context)
    rules = Rules(options.min_pass_rate, options.min_lift, options.block_inconclusive)
    return await pipeline.evaluate(plans, context, rules if options.gated else None)


run = blocking(arun)


def _nothing_measured(unmeasured: Sequence[Unmeasured], context: RunContext[RunOptions]) -> Outcome:
    report = Report([], context.locale, unmeasured, gated=context.options.gated)
    return Outcome(report=report, unmeasured=tuple(unmeasured))
