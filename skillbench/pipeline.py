"""The whole story of a benchmark: estimate, solve, score, compare, aggregate, write.

No step has logic for resuming. Each asks for everything, and the journal answers what was asked before.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from skillbench.core.concurrency import gather, task_group
from skillbench.core.results import Results
from skillbench.planning.estimate import forecast
from skillbench.planning.plan import Plan
from skillbench.planning.run_counts import with_remembered_runs
from skillbench.reports.report import ReportEntry
from skillbench.runtime.context import RunContext
from skillbench.runtime.controls import run_controls
from skillbench.runtime.gate import apply_gate, needs_more_runs, rules_for
from skillbench.runtime.outcome import Outcome
from skillbench.runtime.preflight import add_caveats, approve, stage_cases
from skillbench.runtime.servers import connect_servers
from skillbench.runtime.trials import collect, compare, score, solve
from skillbench.runtime.writing import place_results, write_outcome
from skillbench.stats.aggregate import aggregate
from skillbench.stats.gate import Rules
from skillbench.workspace.history import history_of


async def evaluate(plans: Sequence[Plan], context: RunContext[Any], rules: Rules | None = None) -> Outcome:
    """Carry out the plans of one command, and gate the results if there are rules."""
    plans = await prepare(plans, context)
    results = await gather(measure(plan, context, rules and rules_for(plan, rules)) for plan in plans)
    results = add_caveats(plans, results, context)
    if rules:
        results = await apply_gate(plans, results, rules, context, measure)
    return publish(plans, results, context)


async def prepare(plans: Sequence[Plan], context: RunContext[Any]) -> list[Plan]:
    """Show the estimate, check that the models can be called, and settle how each case is run."""
    plans = await connect_servers(plans, context)
    foreseen = forecast(plans)
    await approve(foreseen, context)
    await context.open(plans)
    return await stage_cases(foreseen, context)


async def measure(plan: Plan, context: RunContext[Any], rules: Rules | None = None) -> Results:
    """Run the trials of a prepared plan. With `--runs auto` or a gate, add runs while the result is open."""
    if rules:
        plan = with_remembered_runs(plan, context.account(plan))
    for runs in plan.run_counts:
        results = await _run_trials(plan, runs, context)
        if newest := context.newest_versions(plan, results):
            # A model changed under its name. Replies by different versions are never mixed.
            plan = replace(plan, versions=newest, baseline_runs={})
            results = await _run_trials(plan, runs, context)
        if runs == plan.run_counts[-1] or not needs_more_runs(results, plan, rules):
            break
    return results


async def _run_trials(plan: Plan, runs: int, context: RunContext[Any]) -> Results:
    """Solve, score and compare. All start at once, and an answer moves on as soon as it exists."""
    trials = []
    comparisons = []
    answers = []
    async with task_group() as group:
        controls = group.create_task(run_controls(plan, context))
        async for job in context.admit(plan, runs):
            answers.append(group.create_task(solve(job, plan, context)))
            trials.append(group.create_task(score(answers[-1], job, plan, context)))
            if plan.judge and job.run == 1 and job.task.arm is plan.arms[1]:
                comparisons.append(group.create_task(compare(answers[-2:], job, plan, context)))
    scored = [task.result() for task in trials]
    compared = [task.result() for task in comparisons]
    return collect(plan, runs, scored, compared, controls.result(), context)


def publish(plans: Sequence[Plan], results: Sequence[Results], context: RunContext[Any]) -> Outcome:
    """Aggregate each plan's results into a benchmark, and write it all into the workspaces."""
    entries = []
    for folder, measured in place_results(plans, results, context):
        history = history_of(folder, measured.metadata)
        benchmark = aggregate(measured, history)
        entries.append(ReportEntry.of(folder, measured, benchmark, history, context.locale))
    return write_outcome(plans, entries, context)
