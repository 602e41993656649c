"""The pipeline: generate, grade, compare. An answer moves on as soon as it exists."""

from collections.abc import Awaitable
from itertools import chain
from operator import attrgetter

from skillbench.core.concurrency import task_group
from skillbench.core.results import Comparison, Results
from skillbench.core.trial import Trial
from skillbench.pipeline import stages
from skillbench.pipeline.session import Account
from skillbench.planning.plan import Job, Plan
from skillbench.stats.interim import is_open
from skillbench.stats.lift import lift


async def measure(plan: Plan, account: Account) -> Results:
    """Each pass asks for everything. The journal answers whatever was asked before, free of charge."""
    for runs in plan.looks:
        results = await _pass(plan, account, runs)
        if len(versions := set(results.metadata.served_models)) > 1:
            # The model changed under its name. Answers by different versions are never paired.
            newest = account.caller.journal.newest_of(plan.model.name, versions)
            results = await _pass(plan, account, runs, newest)
        if len(plan.looks) == 1 or results.metadata.stopped or not is_open(lift(results), runs):
            break
    return results


async def _pass(plan: Plan, account: Account, runs: int, version: str | None = None) -> Results:
    caller, jobs = account.caller, sorted(chain.from_iterable(plan.jobs(runs)), key=attrgetter("place"))
    account.progress.expect((plan, job.place) for job in jobs)

    async def graded(job: Job, answer: Awaitable[Trial]) -> Trial:
        trial = await stages.grade(plan, job, await answer, caller)
        account.room.release()
        account.progress.finish((plan, job.place))
        return trial

    async def compared(job: Job, one: Awaitable[Trial], other: Awaitable[Trial]) -> Comparison:
        return await stages.compare(plan, job, await one, await other, caller)

    trials, comparisons, previous = [], [], None
    async with task_group() as group:
        for job in jobs:
            await account.room.acquire()
            answer = group.create_task(stages.generate(plan, job, caller, version))
            trials.append(group.create_task(graded(job, answer)))
            if plan.judge and previous and job.run == 1 and job.task.arm is plan.arms[1]:
                comparisons.append(group.create_task(compared(job, previous, answer)))
            previous = answer
    return stages.collect(
        plan, account, runs, [t.result() for t in trials], [c.result() for c in comparisons]
    )
