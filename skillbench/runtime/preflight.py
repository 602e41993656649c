"""Everything that must be known to work before the first answer is paid for."""

import uuid
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from skillbench.core.concurrency import gather, task_group
from skillbench.core.errors import InputError
from skillbench.core.results import Results, Unmeasured
from skillbench.planning import grader_check
from skillbench.planning.classification import Classifications
from skillbench.planning.estimate import Forecast, forecast
from skillbench.planning.plan import Plan
from skillbench.planning.planner import refuse_too_large
from skillbench.planning.skipping import reason_unknown, refuse_if_nothing_runs
from skillbench.planning.staging import cases_to_classify, with_settled_cases
from skillbench.runtime.access import context_windows, denial, require_keys, require_prices
from skillbench.runtime.context import RunContext
from skillbench.runtime.setups import set_up
from skillbench.scorers.structured import Unreadable
from skillbench.workspace.seen_answers import with_seen_answers
from skillbench_providers.catalog import Model
from skillbench_providers.errors import Denied, ProviderError, Rejected, Stopped


async def approve(foreseen: Forecast, context: RunContext[Any]) -> None:
    """Show the estimate, and raise `InputError` unless the models that it needs can be called."""
    context.graders.update(foreseen.graders)
    require_keys(foreseen.called, context)
    require_prices([model for plan in foreseen.plans for model in plan.models], context)
    context.observer.planned(foreseen.estimate)
    refuse_too_large(foreseen.plans, await context_windows(foreseen.called, context))
    if context.uses_batches and context.options.max_cost:
        context.observer.announced(
            "A cap reserves the most that each call could cost, so a tight one makes several batches in "
            "turn. A lower --max-tokens makes fewer."
        )


async def stage_cases(
    foreseen: Forecast, context: RunContext[Any], *, shows_changes: bool = True
) -> list[Plan]:
    """Settle how each case is run, and meanwhile try a grader that is new to these workspaces.

    Return the plans that have a case left to run.
    """
    plans = _runnable(await set_up(foreseen.plans, context), context)
    async with task_group() as group:
        if foreseen.checks_grader:
            group.create_task(_try_grader(plans, context))
        classifications = await gather(_classify(plan, context) for plan in plans)
    staged_plans = list(map(_settled, plans, classifications))
    runnable = _runnable(staged_plans, context)
    foreseen_cases = [plan.records for plan in foreseen.plans if plan.chosen]
    if shows_changes and [plan.records for plan in runnable] != foreseen_cases:
        context.observer.planned(forecast(staged_plans).estimate)
    return runnable


def _runnable(plans: Sequence[Plan], context: RunContext[Any]) -> list[Plan]:
    """Leave out the skills whose cases are all skipped, and name them as unmeasured."""
    idle = {plan.workspace: plan for plan in plans if not plan.chosen}
    for workspace, plan in idle.items():
        if iteration := context.iterations.pop(workspace, None):
            iteration.discard_if_empty()
        reason = f"{plan.locale('selection.all_skipped')} {next(iter(plan.skipped.values()))}"
        unmeasured = Unmeasured(skill=plan.name, reason=reason, leaves_gate_undecided=True)
        context.unmeasured = [*context.unmeasured, unmeasured]
    refuse_if_nothing_runs(plans)
    return [plan for plan in plans if plan.chosen]


def add_caveats(plans: Sequence[Plan], results: Sequence[Results], context: RunContext[Any]) -> list[Results]:
    """Add the caveats of earlier iterations. Raise `InputError` if denials left no answer at all."""
    accounts = [context.account(plan) for plan in plans]
    denials = [str(account.stopped) for account in accounts if isinstance(account.stopped, Denied)]
    if denials and not any(trial.answer is not None for each in results for trial in each.trials):
        for iteration in context.iterations.values():
            iteration.discard_if_empty()
        raise InputError(*(denial(message, context) for message in dict.fromkeys(denials)))
    folders = [context.iterations[plan.workspace].folder for plan in plans]
    return list(map(with_seen_answers, folders, results))


async def _classify(plan: Plan, context: RunContext[Any]) -> Classifications:
    client = context.client(plan, plan.grader, "sort")
    known = Classifications(client.account)
    try:
        await known.learn(cases_to_classify(with_settled_cases(plan, known), known), client)
    except ProviderError as error:
        # Answers that were bought on a guess might have to be bought again.
        client.account.halt(_reason_to_halt(plan.grader, error))
    return known


def _settled(plan: Plan, known: Classifications) -> Plan:
    """Settle a plan's cases, and skip those whose needs could not be learnt."""
    if not known.account.stopped:  # A grader that fails at everything is reported as that.
        plan = plan.skipping({slug: reason_unknown(error) for slug, error in known.failures.items()})
    return with_settled_cases(plan, known)


async def _try_grader(plans: Sequence[Plan], context: RunContext[Any]) -> None:
    grader = plans[0].grader
    try:
        await grader_check.question().ask(context.client(plans[0], grader, grader_check.STAGE))
    except (ProviderError, Unreadable) as error:
        for plan in plans:
            context.account(plan).halt(_reason_to_halt(grader, error))


async def recheck_grader(plan: Plan, context: RunContext[Any]) -> None:
    """Try a grader that has rejected a request, and stop the command if it rejects the simplest one too."""
    if plan.grader in context.rechecked_graders:
        return
    context.rechecked_graders.add(plan.grader)
    # The journal may hold a reply from the time when the grader worked, so this needs a new draw.
    question = replace(grader_check.question(), draw=uuid.uuid4().hex)
    try:
        await question.ask(context.client(plan, plan.grader, grader_check.STAGE))
    except Rejected as error:
        reason = _reason_to_halt(plan.grader, error)
        context.pool.stop(reason)
        context.account(plan).halt(reason)
    except (ProviderError, Unreadable):
        pass  # The gradings themselves will meet this failure, and report it.


def _reason_to_halt(grader: Model, error: Exception) -> Stopped:
    if isinstance(error, Stopped):
        return error
    if isinstance(error, Rejected):
        return Denied(f"{grader.name} rejects even the simplest grading: {error}")
    return Stopped(f"{grader.name} keeps failing, so no answer was bought: {error}")
