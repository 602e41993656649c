"""`run`: does a skill help?"""

from pathlib import Path

from skillbench.analysis.gate import Rules
from skillbench.commands.calling import blocking, taking
from skillbench.options import RunOptions, listed
from skillbench.pipeline.experiment import Experiment, Outcome
from skillbench.plans.planning import plan_run
from skillbench.reports.report import Report
from skillbench.settings import Settings
from skillbench_providers.spend import Spend


@taking(RunOptions)
async def arun(paths: list[Path], settings: Settings[RunOptions]) -> Outcome:
    """Benchmark a skill, or a tree of skills, on one or more models, and write the results.

    Raises `InputError` before anything is spent. Calls that fail later raise nothing: see `Outcome.complete`.
    """
    options, plans = settings.options, plan_run(paths, settings)
    if not plans:
        report = Report([], settings.words)
        return Outcome(benchmarks=(), sweep=None, spend=Spend(), broken_calls=0, folder=None, report=report)
    rules = (
        Rules(options.min_pass_rate, options.min_lift, options.block_inconclusive) if options.gated else None
    )
    async with Experiment(plans) as experiment:
        if options.merge:
            await experiment.adopt(listed(options.merge))
        return experiment.publish(await experiment.measure(rules))


run = blocking(arun)
