"""Runs the gate: it measures each suspect again, on draws that nothing has seen."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import Any

from skillbench.core import keys
from skillbench.core.concurrency import gather
from skillbench.core.results import Results
from skillbench.planning.plan import Plan
from skillbench.runtime.context import RunContext
from skillbench.stats.gate import Rules, confirming_runs, decide, suspicions

Measure = Callable[[Plan, RunContext[Any]], Awaitable[Results]]


async def apply_gate(
    plans: Sequence[Plan],
    results: Sequence[Results],
    rules: Rules,
    context: RunContext[Any],
    measure: Measure,
) -> list[Results]:
    """Return the results, each with the gate's decision."""
    suspects = [plan for plan, first in zip(plans, results, strict=True) if suspicions(first, rules)]

    async def decide_on(plan: Plan, first: Results) -> Results:
        confirmation = None
        if plan in suspects and not first.metadata.stopped:
            runs = confirming_runs(first.metadata.runs_per_configuration)
            context.observer.announced(
                f"{plan.name} may fail the gate. Confirming on {runs} new runs of both arms."
            )
            again = plan.redrawn(keys.confirmation_sample(first.metadata), runs)
            confirmation = await measure(replace(again, judge=None, rubric=None), context)
        stopped = (confirmation or first).metadata.stopped
        return replace(
            first,
            metadata=first.metadata.model_copy(update={"stopped": stopped}),
            gate=decide(first, rules, confirmation, len(suspects)),
            confirmation=confirmation,
            spend=context.account(plan).spend,
        )

    return await gather(map(decide_on, plans, results))
