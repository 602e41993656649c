"""Runs the set-up of each case, once. Every trial of the case then starts from a copy of what it made."""

from collections.abc import Sequence
from typing import Any

from skillbench.core.case import Case
from skillbench.core.concurrency import gather
from skillbench.core.invocation import InvokedCase
from skillbench.planning.plan import Plan
from skillbench.planning.setups import store_setup
from skillbench.runtime.context import RunContext
from skillbench.sandbox.setup import SetupFailed
from skillbench_providers.client import Account


async def set_up(plans: Sequence[Plan], context: RunContext[Any]) -> list[Plan]:
    """Run the set-ups whose folders are not stored yet, and skip each case whose set-up fails."""
    due = {
        (plan.workspace, plan.setup_key(case)): (case, plan)
        for plan in plans
        for case in plan.chosen
        if case.setup and plan.solver.offers_tools and case.slug not in plan.prepared
    }
    outcomes = await gather(_run(case, plan, context.account(plan)) for case, plan in due.values())
    failures = dict(zip(due, outcomes, strict=True))

    def without_failures(plan: Plan) -> Plan:
        reasons = {case.slug: failures.get((plan.workspace, plan.setup_key(case))) for case in plan.chosen}
        return plan.skipping(reasons)

    return list(map(without_failures, plans))


async def _run(case: Case, plan: Plan, account: Account) -> str | None:
    """Run one set-up and note its folder. Return the reason to skip the case, if it fails."""
    # Planning has already run the set-up of a case for which a skill has inline commands.
    stored = case.prepared if isinstance(case, InvokedCase) else None
    try:
        name = stored or await store_setup(case, plan)
    except SetupFailed as failure:
        return str(failure)
    account.keep(plan.setup_key(case), name)
    return None
