"""Runs the gate: it starts from the answers that are remembered, and measures each suspect on new draws."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import Any

from skillbench.core import keys
from skillbench.core.concurrency import gather
from skillbench.core.results import Results
from skillbench.planning.affordability import cap_reached
from skillbench.planning.plan import Plan
from skillbench.planning.probes import control_plan
from skillbench.runtime.context import RunContext
from skillbench.solvers.trigger import TriggerProbe
from skillbench.stats.gate import Rules, confirming_runs, decide, is_in_doubt, suspicions, whole_runs
from skillbench.stats.interim import is_open
from skillbench.stats.lift import lift
from skillbench_providers.errors import OverBudget

Measure = Callable[[Plan, RunContext[Any]], Awaitable[Results]]

CONTROL_RUNS = 2


def rules_for(plan: Plan, rules: Rules) -> Rules:
    """Return the rules of one plan. The minimums are about answers, so probes need only be no worse."""
    return Rules() if isinstance(plan.solver, TriggerProbe) else rules


def needs_more_runs(results: Results, plan: Plan, rules: Rules | None) -> bool:
    """Return whether to add runs: for the verdict under `--runs auto`, and otherwise for the gate."""
    if results.metadata.stopped:
        return False
    if rules and plan.options.runs != "auto":
        return is_in_doubt(results, rules)
    return is_open(lift(results), results.metadata.runs_per_configuration)


async def apply_gate(
    plans: Sequence[Plan],
    results: Sequence[Results],
    rules: Rules,
    context: RunContext[Any],
    measure: Measure,
) -> list[Results]:
    """Return the results, each with the gate's decision. If the cap stops any, name one that would do."""
    suspects = [
        plan for plan, first in zip(plans, results, strict=True) if suspicions(first, rules_for(plan, rules))
    ]

    async def decide_on(plan: Plan, first: Results) -> Results:
        confirmation = None
        if isinstance(plan.solver, TriggerProbe):
            first = await _controlled(first, plan, context, measure)
        if plan in suspects and not first.metadata.stopped:
            runs = confirming_runs(first.metadata.runs_per_configuration)
            context.observer.announced(
                f"{plan.name} may fail the gate. Confirming on {runs} new runs of both arms."
            )
            again = plan.redrawn(keys.confirmation_sample(first.metadata), runs)
            confirmation = await measure(replace(again, judge=None, rubric=None), context)
        stopped = (confirmation or first).metadata.stopped
        return replace(
            whole_runs(first),
            metadata=first.metadata.model_copy(update={"stopped": stopped}),
            gate=decide(first, rules_for(plan, rules), confirmation, len(suspects)),
            confirmation=confirmation,
            spend=context.account(plan).spend,
        )

    decided = await gather(map(decide_on, plans, results))
    if capped := [plan for plan in plans if isinstance(context.account(plan).stopped, OverBudget)]:
        advice = cap_reached(capped, suspects, context.spend.billed_usd or 0)
        context.unmeasured = [advice, *context.unmeasured]
    return decided


async def _controlled(probes: Results, plan: Plan, context: RunContext[Any], measure: Measure) -> Results:
    """Mark probes as stopped if the model opens no skill at all, since any description would then pass."""
    if probes.metadata.stopped or any(trial.opened_skill for trial in probes.trials):
        return probes
    control = await measure(control_plan(plan.redrawn("", CONTROL_RUNS)), context)
    if any(trial.opened_skill for trial in control.trials):
        return probes
    stopped = (
        control.metadata.stopped or f"{plan.model.name} did not open the skill even when asked to by name."
    )
    return replace(probes, metadata=probes.metadata.model_copy(update={"stopped": stopped}))
