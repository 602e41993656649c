"""Prices plans without a call. What the journal holds is free, and what it has seen sharpens the rest."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from statistics import fmean

from skillbench.core import keys
from skillbench.core.estimate import Estimate, Item, Overhead, Range, SkippedCase, ToolUse
from skillbench.planning import controls, grader_check
from skillbench.planning.calls import EXPECTED, SCENARIOS, CallLister, SizedCall
from skillbench.planning.classification import Classifications, classification_calls
from skillbench.planning.plan import Plan, by_workspace, work_of
from skillbench.planning.prices import mean_list_price, price
from skillbench.planning.skipping import refuse_if_nothing_runs
from skillbench.planning.staging import cases_to_classify, staged
from skillbench.scorers.base import Scorer
from skillbench.solvers.base import Solver
from skillbench.workspace.iterations import Workspace
from skillbench_providers.catalog import Model
from skillbench_providers.client import Account
from skillbench_providers.pricing import price_data

TOKENS_PER_SECOND = 60


@dataclass(frozen=True)
class Forecast:
    """An estimate, and what working it out has shown about the plans."""

    estimate: Estimate
    plans: Sequence[Plan]
    """The plans, with the tools that their cases are known to need."""
    called: Sequence[Model]
    """The models that will be called, since not all of their replies are remembered."""
    graders: Collection[Model]
    """Those of them that must hold a reply to a schema."""
    checks_grader: bool
    """Whether answers are to be bought for a grader that has never graded in these workspaces."""


def forecast(plans: Sequence[Plan]) -> Forecast:
    equipped: list[Plan] = []
    items: list[Item] = []
    overheads: list[Overhead] = []
    grader_has_graded = False
    check: list[SizedCall] = []
    for folder, group in by_workspace(plans).items():
        with Workspace(folder).preview(work_of(group)) as account:
            known = Classifications(account)
            grader_has_graded |= account.journal.knows(group[0].grader.name, Scorer.stage)
            for given in group:
                plan = given if given.tools else staged(given, known)
                lister = CallLister(plan, account)
                # The models of a sweep share one classification.
                is_due = given is group[0] and not given.tools
                items += _items(plan, lister, _classification(plan, lister, known) if is_due else [])
                plan = replace(plan, has_controls=_needs_controls(plan, items, account))
                items += _controls(plan, lister)
                overheads += _overheads(plan, lister)
                check = check or _grader_check(plan, lister)
                equipped.append(plan)
    refuse_if_nothing_runs(equipped)

    due = {item.stage for item in items if item.calls}
    checks_grader = not grader_has_graded and {Solver.stage, Scorer.stage} <= due and not check[0].remembered
    if checks_grader:
        items.insert(0, _item(equipped[0], [check] * len(SCENARIOS)))

    models = {model.name: model for plan in plans for model in plan.models}
    called = list(dict.fromkeys(models[item.called] for item in items if item.calls))
    solving = {plan.solver.stage for plan in plans}
    graders = {models[item.called] for item in items if item.calls and item.stage not in solving}
    return Forecast(_sum_up(equipped, items, overheads, called), equipped, called, graders, checks_grader)


def _classification(plan: Plan, lister: CallLister, known: Classifications) -> list[SizedCall]:
    client = lister.client(plan.grader, "sort")
    return lister.sized(classification_calls(cases_to_classify(plan, known), client), client)


def _needs_controls(plan: Plan, items: Sequence[Item], account: Account) -> bool:
    """A workspace from before there were controls pays for them only when it buys gradings again."""
    is_grading = any(item.calls and item.stage == Scorer.stage and item.skill == plan.name for item in items)
    return is_grading or bool(account.note(keys.CONTROLLED))


def _controls(plan: Plan, lister: CallLister) -> list[Item]:
    client = lister.client(plan.grader, controls.STAGE)
    chosen = controls.controls_of(plan) if plan.has_controls else []
    calls = lister.sized(
        [call for each in chosen for call in each.grader.expected_calls(each.exhibit, client)], client
    )
    return [_item(plan, [calls] * len(SCENARIOS))] if calls else []


def _grader_check(plan: Plan, lister: CallLister) -> list[SizedCall]:
    client = lister.client(plan.grader, grader_check.STAGE)
    return lister.sized([grader_check.question().expected(client, grader_check.USUAL_TOKENS)], client)


def _items(plan: Plan, lister: CallLister, classification: Sequence[SizedCall]) -> Iterator[Item]:
    # With --runs auto, the three scenarios end at the first, the middle and the last number of runs.
    counts = plan.run_counts
    runs_by_scenario = [counts[0], counts[len(counts) // 2], counts[-1]]
    calls = {runs: [*classification, *lister.calls(runs)] for runs in set(runs_by_scenario)}
    for stage in dict.fromkeys(call.stage for call in calls[runs_by_scenario[EXPECTED]]):
        yield _item(
            plan, [[call for call in calls[runs] if call.stage == stage] for runs in runs_by_scenario]
        )


def _item(plan: Plan, scenarios: Sequence[Sequence[SizedCall]]) -> Item:
    """Sum up the calls of one stage."""
    first = scenarios[EXPECTED][0]
    due = [call for call in scenarios[EXPECTED] if not call.remembered]
    measured_seconds = first.averages and first.averages.seconds
    return Item(
        skill=plan.name,
        model=plan.model.name,
        stage=first.stage,
        called=first.model.name,
        calls=round(sum(call.turns(EXPECTED) for call in due)),
        remembered_calls=len(scenarios[EXPECTED]) - len(due),
        input_tokens=round(sum(call.input_tokens * call.turns(EXPECTED) for call in due)),
        output_tokens=round(sum(call.output_tokens * call.turns(EXPECTED) for call in due)),
        learnt=all(call.averages for call in due),
        usd=_range(scenarios, batch=False),
        batch_usd=_range(scenarios, batch=first.model.vendor.batches and not first.request.urgent),
        seconds=measured_seconds or 1 + first.output_tokens / TOKENS_PER_SECOND,
    )


def _range(scenarios: Sequence[Sequence[SizedCall]], *, batch: bool) -> Range:
    low, expected, high = (price(calls, scenario, batch=batch) for scenario, calls in enumerate(scenarios))
    return Range(low=low, expected=expected, high=high)


def _overheads(plan: Plan, lister: CallLister) -> Iterator[Overhead]:
    """Work out what the skill adds to an answer, if the plan has a model answer cases."""
    if not plan.solver.offers_tools or not plan.chosen:
        return
    cases = list(plan.jobs(1))
    tested = [lister.solving(jobs[0])[0] for jobs in cases]
    baseline = [lister.solving(jobs[-1])[0] for jobs in cases]
    extra_tokens = fmean(call.input_tokens for call in tested) - fmean(call.input_tokens for call in baseline)
    dearer = mean_list_price(tested)
    cheaper = mean_list_price(baseline)
    yield Overhead(
        skill=plan.name,
        model=plan.model.name,
        input_tokens=round(extra_tokens),
        usd_per_1000_uses=None if dearer is None or cheaper is None else round(1000 * (dearer - cheaper), 4),
    )


def _sum_up(
    plans: Sequence[Plan], items: Sequence[Item], overheads: Sequence[Overhead], called: Sequence[Model]
) -> Estimate:
    options = plans[0].options if plans else None
    live = Range.sum(item.usd for item in items)
    batched = Range.sum(item.batch_usd for item in items)
    cases = {
        (plan.workspace, plan.solver.stage, case.eval_name): (plan.name, case)
        for plan in plans
        for case in plan.records
    }
    return Estimate(
        calls=sum(item.calls for item in items),
        remembered_calls=sum(item.remembered_calls for item in items),
        usd=batched if options and options.batch else live,
        live_usd=live,
        batch_usd=batched,
        seconds=_seconds(items, called, options.concurrency if options else None),
        prices=price_data(),
        priced_on=date.today(),
        cases=len(cases),
        runs=options.runs if options else 0,
        payers={model.name: model.payer for model in called},
        tools=tuple(
            ToolUse(skill=skill, case=case.eval_name, tools=case.tools, because=case.tools_because or "")
            for skill, case in cases.values()
            if case.tools != "none"
        ),
        skipped=tuple(
            dict.fromkeys(
                SkippedCase(skill=plan.name, case=case, reason=reason)
                for plan in plans
                for case, reason in plan.skipped.items()
            )
        ),
        items=tuple(items),
        overheads=tuple(overheads),
    )


def _seconds(items: Sequence[Item], called: Sequence[Model], concurrency: int | None) -> float:
    """Add the queue of the busiest model to the time of one slow answer and its grading."""
    due = [item for item in items if item.calls]
    queues = [
        sum(item.calls * item.seconds for item in due if item.called == model.name)
        / (1 if model.vendor.takes_turns else concurrency or model.vendor.max_concurrency)
        for model in called
    ]
    answer = max((item.seconds for item in due if item.stage == Solver.stage), default=0)
    grading = max((item.seconds for item in due if item.stage != Solver.stage), default=0)
    return math.ceil(max(queues, default=0) + 1.5 * (answer + grading))
