"""`run`: does a skill help?"""

from pathlib import Path

from skillbench.commands.calling import blocking, taking
from skillbench.experiment import Experiment, Outcome
from skillbench.options import RunOptions
from skillbench.planning import plan_run
from skillbench.settings import Settings


@taking(RunOptions)
async def arun(paths: list[Path], settings: Settings[RunOptions]) -> Outcome:
    """Benchmark a skill, or a tree of skills, on one or more models, and write the results.

    Raises `InputError` before anything is spent. Calls that fail later raise nothing: see `Outcome.complete`.
    """
    options = settings.options
    async with Experiment(plan_run(paths, settings)) as experiment:
        if options.merge:
            await experiment.adopt(options.merge if isinstance(options.merge, list) else [options.merge])
        return experiment.publish(await experiment.measure())


run = blocking(arun)
