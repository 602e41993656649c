"""Tells whether a cap can be expected to pay for a gate, and what cap would."""

import math
from collections.abc import Sequence
from dataclasses import replace

from skillbench.core.results import Unmeasured
from skillbench.planning.estimate import forecast
from skillbench.planning.plan import Plan
from skillbench.planning.run_counts import confirmation_of

MARGIN = 1.2
"""A cap that is advised leaves this much room, since answers may be longer than expected."""


def shortfall(plans: Sequence[Plan], cap: float) -> Unmeasured | None:
    """Return what to tell the user if the cap is too low. Half a look would cost money and decide nothing."""
    first = _needed([_with_runs(plan, plan.run_counts[0]) for plan in plans])
    if first <= cap:
        return None
    locale = plans[0].locale
    reason = locale("unmeasured.cap", cap=locale.usd(cap), first=locale.usd(first))
    return _advice(plans, reason, _needed_to_decide(plans, suspects=()))


def cap_reached(plans: Sequence[Plan], suspects: Sequence[Plan], spent: float) -> Unmeasured:
    """Return what to tell the user of the plans that the cap has stopped.

    The advice includes what was spent, since the next CI job may not have this one's journal.
    """
    locale = plans[0].locale
    reason = locale("unmeasured.cap_reached", spent=locale.usd(spent))
    return _advice(plans, reason, spent + _needed_to_decide(plans, suspects))


def _advice(plans: Sequence[Plan], reason: str, needed: float) -> Unmeasured:
    locale = plans[0].locale
    cap = math.ceil(100 * MARGIN * needed) / 100
    return Unmeasured(
        skill=locale.listed(list(dict.fromkeys(plan.name for plan in plans))),
        reason=f"{reason} {locale('unmeasured.enough', cap=f'{cap:.2f}')}",
        leaves_gate_undecided=True,
        needed_cap=cap,
    )


def _needed_to_decide(plans: Sequence[Plan], suspects: Sequence[Plan]) -> float:
    """Return the cost of every look, and of confirming the suspects, or the dearest plan if that is more."""
    looks = _needed([_with_runs(plan, plan.run_counts[-1]) for plan in plans])
    confirming = {plan: _needed([confirmation_of(plan, plan.run_counts[-1])]) for plan in plans}
    return looks + max(sum(confirming.get(plan, 0) for plan in suspects), *confirming.values())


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
