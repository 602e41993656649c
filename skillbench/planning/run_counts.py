"""Works out where `--runs auto` or a gate starts, and after how many runs it may stop."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from skillbench.core import keys
from skillbench.core.arm import Arm
from skillbench.core.options import RunOptions
from skillbench.planning.plan import Plan
from skillbench.solvers.task import Job
from skillbench.stats.gate import confirming_runs
from skillbench_providers.client import Account, ModelClient

ANSWERS_FOR_A_GATE = 12
"""With about this many answers for an arm, a gate can pass a harmless change."""
MAX_RECALLED_RUNS = 100
"""The most runs that a command can ask for, and so the most that a journal can hold."""


def with_remembered_runs(plan: Plan, account: Account) -> Plan:
    """Return the plan with all the baseline's remembered answers, and without the looks that are past."""
    client = ModelClient(plan.model, plan.solver.stage, account)

    def remembered(jobs: Sequence[Job], arm: Arm) -> int:
        own = (job for job in jobs if job.task.arm is arm)
        return len(list(takewhile(lambda job: plan.solver.recall(job, client), own)))

    baseline_runs = {}
    begun_runs = 0
    for case, jobs in zip(plan.chosen, plan.jobs(MAX_RECALLED_RUNS), strict=True):
        baseline_runs[case.slug] = remembered(jobs, plan.arms[-1])
        begun_runs = max(begun_runs, remembered(jobs, plan.arms[0]))
    return replace(plan, baseline_runs=baseline_runs, begun_runs=begun_runs)


def is_gated(plan: Plan) -> bool:
    return isinstance(plan.options, RunOptions) and plan.options.gated


def likely_runs(plan: Plan, account: Account, *, is_repeat: bool) -> tuple[int, int, int]:
    """Return the fewest runs that the plan may end on, a likely number, and the most."""
    counts = plan.run_counts
    if plan.options.runs == "auto":
        begun = min(with_remembered_runs(plan, account).begun_runs, counts[-1])
        likely = max(counts[len(counts) // 2], begun)
        counts = tuple(runs for runs in counts if runs >= begun)
    else:
        begun = plan.begun_runs
        likely = math.ceil(ANSWERS_FOR_A_GATE / max(1, len(plan.chosen)))
    if is_repeat and begun:  # The journal replays the same answers, which lead to the same stop.
        return counts[0], counts[0], counts[0]
    return counts[0], next((runs for runs in counts if runs >= likely), counts[-1]), counts[-1]


def confirmation_of(plan: Plan, runs: int) -> Plan:
    """Return the plan on which a gate would confirm a suspicion that it has after this many runs."""
    again = plan.redrawn(keys.confirmation_sample(plan.metadata), confirming_runs(runs))
    return replace(again, judge=None, rubric=None)
