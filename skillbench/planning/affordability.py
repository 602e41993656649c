"""Tells whether a cap can be expected to pay for a gate's first look."""

import math
from collections.abc import Sequence
from dataclasses import replace

from skillbench.core.results import Unmeasured
from skillbench.loading.findings import listed
from skillbench.planning.estimate import forecast
from skillbench.planning.plan import Plan


def shortfall(plans: Sequence[Plan], cap: float) -> Unmeasured | None:
    """Return what to tell the user if the cap is too low. Half a look would cost money and decide nothing."""
    first = _needed([_with_runs(plan, plan.run_counts[0]) for plan in plans])
    if first <= cap:
        return None
    enough = _needed([_with_runs(plan, plan.run_counts[-1]) for plan in plans])
    locale = plans[0].locale
    reason = locale(
        "unmeasured.cap",
        cap=locale.usd(cap),
        first=locale.usd(first),
        enough=f"{math.ceil(100 * enough) / 100:.2f}",
    )
    names = listed(list(dict.fromkeys(plan.name for plan in plans)))
    return Unmeasured(skill=names, reason=reason, leaves_gate_undecided=True)


def _with_runs(plan: Plan, runs: int) -> Plan:
    return replace(plan, options=replace(plan.options, runs=runs), stops_early=False)


def _needed(plans: Sequence[Plan]) -> float:
    """Return the expected cost, plus what must be left under the cap to let the last answer through."""
    foreseen = forecast(plans)
    due = {(item.skill, item.model, item.stage) for item in foreseen.estimate.items if item.calls}
    reservations = [
        plan.model.prices.ceiling(next(plan.jobs(1))[0].request, batch=plan.options.batch) or 0
        for plan in foreseen.plans
        if (plan.name, plan.model.name, plan.solver.stage) in due
    ]
    return (foreseen.estimate.usd.expected or 0) + max(reservations, default=0)
