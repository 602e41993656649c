"""The pipeline: generate, grade, compare. An answer moves on as soon as it exists."""

import asyncio
from collections.abc import Awaitable, Sequence
from dataclasses import dataclass
from typing import Any

from skillbench.analysis.lift import lift
from skillbench.analysis.looks import is_open
from skillbench.pipeline import stages
from skillbench.pipeline.session import Account
from skillbench.plans.plan import Job, Plan
from skillbench.results import Comparison, Results, Trial
from skillbench.together import together


async def measure(plan: Plan, account: Account) -> Results:
    """Each pass asks for everything. The journal answers whatever was asked before, free of charge."""
    for runs in plan.looks:
        results = await _Pass(plan, account).over(runs)
        if len(versions := set(results.metadata.served_models)) > 1:
            # The model changed under its name. Answers by different versions are never paired.
            newest = account.caller.journal.newest_of(plan.model.name, versions)
            results = await _Pass(plan, account, newest).over(runs)
        if len(plan.looks) == 1 or results.metadata.stopped or not is_open(lift(results), runs):
            break
    return results


@dataclass(frozen=True)
class _Pass:
    plan: Plan
    account: Account
    version: str | None = None

    async def over(self, runs: int) -> Results:
        cases = await together(map(self._case, self.plan.jobs(runs)))
        trials = [trial for trials, _ in cases for trial in trials]
        comparisons = [comparison for _, comparisons in cases for comparison in comparisons]
        return stages.collect(self.plan, self.account, runs, trials, comparisons)

    async def _case(self, jobs: Sequence[Job]) -> tuple[list[Trial], list[Comparison]]:
        answers = [asyncio.Future[Trial]() for _ in jobs]
        trials = together(map(self._trial, jobs, answers))
        outcome: list[Any] = await together([trials, self._compared(jobs[0], answers[:2])])
        return outcome[0], outcome[1]

    async def _compared(self, job: Job, answers: Sequence[Awaitable[Trial]]) -> list[Comparison]:
        if not self.plan.judge:
            return []
        return [await stages.compare(self.plan, job, await answers[0], await answers[1], self.account.caller)]

    async def _trial(self, job: Job, answer: asyncio.Future[Trial]) -> Trial:
        plan, caller = self.plan, self.account.caller
        with self.account.progress.track((plan, job.place)):
            async with caller.board.line(plan.model).underway(job.place):
                answer.set_result(await stages.generate(plan, job, caller, self.version))
                return await stages.grade(plan, job, answer.result(), caller)
