"""Runs the gate: measures the suspects again, on draws that nothing has seen."""

from collections.abc import Sequence
from dataclasses import replace

from skillbench.core.concurrency import gather
from skillbench.core.results import Results
from skillbench.pipeline.bench import measure
from skillbench.pipeline.session import Account
from skillbench.planning.plan import Plan
from skillbench.stats.gate import Rules, confirming_runs, decide, suspicions
from skillbench_providers.keys import digest


async def gate(measured: Sequence[tuple[Plan, Account, Results]], rules: Rules) -> list[Results]:
    suspects = [plan for plan, _, results in measured if suspicions(results, rules)]

    async def decided(plan: Plan, account: Account, results: Results) -> Results:
        confirmation = None
        if plan in suspects and not results.metadata.stopped:
            runs = confirming_runs(results.metadata.runs_per_configuration)
            plan.options.observer.announced(
                f"{plan.name} may fail the gate. Confirming on {runs} new runs of both arms."
            )
            again = replace(plan, options=replace(plan.options, runs=runs), judge=None, rubric=None)
            # New for each pair of versions, so that one lucky confirmation does not serve them all.
            confirmation = await measure(
                replace(again, sample=f"confirm {digest(plan.metadata.arms)}"), account
            )
        return replace(
            results,
            metadata=results.metadata.model_copy(
                update={"stopped": (confirmation or results).metadata.stopped}
            ),
            gate=decide(results, rules, confirmation, len(suspects)),
            confirmation=confirmation,
            spend=account.caller.spend,
        )

    return await gather(decided(*each) for each in measured)
