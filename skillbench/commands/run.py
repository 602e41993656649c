"""`run`: does a skill help?"""

from dataclasses import replace
from pathlib import Path

from skillbench.commands.calling import blocking, taking
from skillbench.core.options import RunOptions, listed
from skillbench.loading.settings import Settings
from skillbench.pipeline.experiment import Experiment, Outcome
from skillbench.planning.run_plans import plan_run
from skillbench.reports.report import Report
from skillbench.stats.gate import Rules
from skillbench_providers.spend import Spend


@taking(RunOptions)
async def arun(paths: list[Path], settings: Settings[RunOptions]) -> Outcome:
    """Benchmark a skill, or a tree of skills, on one or more models, and write the results.

    Raises `InputError` before anything is spent. Calls that fail later raise nothing: see `Outcome.complete`.
    """
    options = settings.options
    plans, unmeasured = plan_run(paths, settings)
    if not plans:
        report = Report([], settings.locale, unmeasured)
        return Outcome(benchmarks=(), sweep=None, spend=Spend(), broken_calls=0, folder=None, report=report)
    rules = (
        Rules(options.min_pass_rate, options.min_lift, options.block_inconclusive) if options.gated else None
    )
    async with Experiment(plans) as experiment:
        if options.merge:
            await experiment.adopt(listed(options.merge))
        outcome = experiment.publish(await experiment.measure(rules))
    return outcome.model_copy(update={"report": replace(outcome.report, unmeasured=unmeasured)})


run = blocking(arun)
