"""Prices plans without a call. What the journal holds is free, and what it has seen sharpens the rest."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from statistics import median_high

from skillbench.core import keys
from skillbench.core.estimate import CONFIRMING_STAGE, Estimate, Item, Range, SkippedCase, ToolUse, total_of
from skillbench.planning import controls, grader_check
from skillbench.planning.calls import CallLister
from skillbench.planning.classification import Classifications, classification_calls
from skillbench.planning.plan import Plan, by_workspace, work_of
from skillbench.planning.prices import price
from skillbench.planning.real_use import real_use
from skillbench.planning.run_counts import confirmation_of, is_gated, likely_runs, with_remembered_runs
from skillbench.planning.sizes import EXPECTED, HIGH, SCENARIOS, SizedCall
from skillbench.planning.skipping import refuse_if_nothing_runs
from skillbench.planning.staging import cases_to_classify, with_settled_cases
from skillbench.scorers.base import Scorer
from skillbench.solvers.base import Solver
from skillbench.workspace.iterations import Iteration, Workspace
from skillbench_providers.catalog import Model
from skillbench_providers.client import Account
from skillbench_providers.pricing import price_data, total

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


def forecast(plans: Sequence[Plan], shards: Mapping[Path, Sequence[Iteration]] = {}) -> Forecast:
    """Estimate what plans will cost. `shards` gives, for each workspace, what is yet to be merged into it."""
    staged_plans: list[Plan] = []
    items: list[Item] = []
    run_ranges = []
    grader_has_graded = False
    check: list[SizedCall] = []
    for folder, group in by_workspace(plans).items():
        workspace = Workspace(folder)
        work = work_of(group)
        to_merge = shards.get(folder, ())
        is_repeat = workspace.has_finished(work)
        with workspace.preview(work, to_merge) as account:
            known = Classifications(account)
            grader_has_graded |= account.journal.knows(group[0].grader.name, Scorer.stage)
            first_item = len(items)
            for given in group:
                plan = given if given.tools else with_settled_cases(given, known)
                resumed = with_remembered_runs(plan, account) if is_gated(plan) else plan
                lister = CallLister(resumed, account, [shard.workspace for shard in to_merge])
                run_range = likely_runs(resumed, account, is_repeat=is_repeat)
                run_ranges.append(run_range)
                # The models of a sweep share one classification.
                is_due = given is group[0] and not given.tools
                items += _items(
                    plan, lister, run_range, _classification(plan, lister, known) if is_due else []
                )
                plan = replace(plan, has_controls=_needs_controls(plan, items[first_item:], account))
                items += _controls(plan, lister)
                items += _confirmation(plan, account, run_range[HIGH]) if is_gated(plan) else []
                check = check or _grader_check(plan, lister)
                staged_plans.append(plan)
    refuse_if_nothing_runs(staged_plans)

    due = {item.stage for item in items if item.calls}
    checks_grader = not grader_has_graded and {Solver.stage, Scorer.stage} <= due and not check[0].remembered
    if checks_grader:
        items.insert(0, _item(staged_plans[0], [check] * len(SCENARIOS)))

    models = {model.name: model for plan in plans for model in plan.models}
    called = list(dict.fromkeys(models[item.called] for item in items if item.calls or item.waiting_calls))
    solving = {plan.solver.stage for plan in plans}
    graders = {models[item.called] for item in items if item.calls and item.stage not in solving}
    return Forecast(
        _sum_up(staged_plans, items, run_ranges, called), staged_plans, called, graders, checks_grader
    )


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


def _items(
    plan: Plan, lister: CallLister, run_range: Sequence[int], classification: Sequence[SizedCall]
) -> Iterator[Item]:
    calls = {runs: [*classification, *lister.calls(runs)] for runs in set(run_range)}
    for stage in dict.fromkeys(call.stage for call in calls[run_range[HIGH]]):
        yield _item(plan, [[call for call in calls[runs] if call.stage == stage] for runs in run_range])


def _confirmation(plan: Plan, account: Account, runs: int) -> Iterator[Item]:
    """Price what a gate buys if it suspects a fault. Only the high figure includes it."""
    again = confirmation_of(plan, runs)
    calls = list(CallLister(again, account).calls(again.run_counts[-1]))
    for stage in dict.fromkeys(call.stage for call in calls):
        item = _item(plan, [[], [], [call for call in calls if call.stage == stage]])
        yield item.model_copy(update={"stage": CONFIRMING_STAGE})


def _item(plan: Plan, scenarios: Sequence[Sequence[SizedCall]]) -> Item:
    """Sum up the calls of one stage."""
    first = scenarios[HIGH][0]
    due = [call for call in scenarios[EXPECTED] if call.is_due]
    waiting = [call for call in scenarios[EXPECTED] if call.waiting]
    measured_seconds = first.averages and first.averages.seconds
    usd = _range(scenarios, batch=False)
    can_batch = first.model.vendor.batches and not first.request.urgent
    return Item(
        skill=plan.name,
        model=plan.model.name,
        stage=first.stage,
        called=first.model.name,
        calls=round(sum(call.turns(EXPECTED) for call in due)),
        remembered_calls=sum(call.remembered for call in scenarios[EXPECTED]),
        input_tokens=round(sum(call.input_tokens * call.turns(EXPECTED) for call in due)),
        output_tokens=round(sum(call.output_tokens * call.turns(EXPECTED) for call in due)),
        learnt=all(call.averages for call in due),
        usd=usd,
        batch_usd=_range(scenarios, batch=True) if can_batch else usd,
        seconds=measured_seconds or 1 + first.output_tokens / TOKENS_PER_SECOND,
        waiting_calls=len(waiting),
        waiting_usd=price(waiting, EXPECTED, batch=True),
    )


def _range(scenarios: Sequence[Sequence[SizedCall]], *, batch: bool) -> Range:
    low, expected, high = (
        price([call for call in calls if call.is_due], scenario, batch=batch)
        for scenario, calls in enumerate(scenarios)
    )
    return Range(low=low, expected=expected, high=high)


def _sum_up(
    plans: Sequence[Plan],
    items: Sequence[Item],
    run_ranges: Sequence[tuple[int, int, int]],
    called: Sequence[Model],
) -> Estimate:
    options = plans[0].options if plans else None
    live = total_of(items)
    batched = total_of(items, batch=True)
    cases = {
        (plan.workspace, plan.solver.stage, case.slug): (plan.name, case.slug, plan.tools_of(case))
        for plan in plans
        for case in plan.chosen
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
            ToolUse(skill=skill, case=case, tools=tools.level, because=tools.reason)
            for skill, case, tools in cases.values()
            if tools.level != "none"
        ),
        skipped=tuple(
            dict.fromkeys(
                SkippedCase(skill=plan.name, case=case, reason=reason)
                for plan in plans
                for case, reason in plan.skipped.items()
            )
        ),
        items=tuple(items),
        overheads=tuple(filter(None, map(real_use, plans))),
        run_range=_widest(run_ranges),
        waiting_calls=sum(item.waiting_calls for item in items),
        waiting_usd=total(item.waiting_usd for item in items),
    )


def _widest(run_ranges: Sequence[tuple[int, int, int]]) -> tuple[int, int, int] | None:
    """Join the ranges of several plans. Return None if no plan's number of runs is open."""
    if all(fewest == most for fewest, _, most in run_ranges):
        return None
    fewest, likely, most = zip(*run_ranges, strict=True)
    return min(fewest), median_high(likely), max(most)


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
