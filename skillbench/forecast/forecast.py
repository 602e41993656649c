"""From plans to an estimate."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from datetime import date
from statistics import fmean

from skillbench.core.estimate import Estimate, Item, Overhead, Range, Tooled
from skillbench.forecast.calls import EXPECTED, Call, Walk
from skillbench.forecast.prices import list_price, price
from skillbench.planning.classification import Sorted
from skillbench.planning.plan import Plan, by_workspace, digest_of
from skillbench.planning.tool_selection import equip
from skillbench.workspace.iterations import Workspace
from skillbench_providers.catalog import Model
from skillbench_providers.pricing import price_data

TOKENS_PER_SECOND = 60


def forecast(plans: Sequence[Plan]) -> Estimate:
    equipped, items, overheads = list[Plan](), list[Item](), list[Overhead]()
    for folder, group in by_workspace(plans).items():
        workspace = Workspace(folder)
        with closing(workspace.peek_at_journal()) as journal:
            epoch = workspace.epoch_for(digest_of(group), journal, group[0].options.fresh)
            for plan in (equip(plan, Sorted(journal, epoch)) for plan in group):
                walk, sorted_already = (
                    Walk(plan, journal, epoch),
                    any(p.workspace == folder for p in equipped),
                )
                items += _items(plan, walk, [] if sorted_already else list(walk.sorting()))
                overheads += [_overhead(plan, walk)] if plan.given is None else []
                equipped.append(plan)
    return _estimate(equipped, items, overheads)


def _items(plan: Plan, walk: Walk, sorting: Sequence[Call]) -> Iterator[Item]:
    # With --runs auto, the three figures are for the first, the middle and the last look.
    looks = [plan.looks[index] for index in (0, len(plan.looks) // 2, -1)]
    by_runs = {runs: [*sorting, *walk.calls(runs)] for runs in set(looks)}
    for stage in dict.fromkeys(call.stage for call in by_runs[looks[EXPECTED]]):
        ends = [[call for call in by_runs[runs] if call.stage == stage] for runs in looks]
        first, due = ends[EXPECTED][0], [call for call in ends[EXPECTED] if not call.remembered]
        seconds = (first.known and first.known.seconds) or 1 + first.output_tokens / TOKENS_PER_SECOND
        yield Item(
            skill=plan.name,
            model=plan.model.name,
            stage=stage,
            called=first.model.name,
            calls=round(sum(call.turns(EXPECTED) for call in due)),
            remembered_calls=len(ends[EXPECTED]) - len(due),
            input_tokens=round(sum(call.input_tokens * call.turns(EXPECTED) for call in due)),
            output_tokens=round(sum(call.output_tokens * call.turns(EXPECTED) for call in due)),
            learnt=all(call.known for call in due),
            usd=_range(ends, batch=False),
            batch_usd=_range(ends, batch=first.model.vendor.batches and not first.request.urgent),
            seconds=seconds,
        )


def _range(ends: Sequence[Sequence[Call]], *, batch: bool) -> Range:
    low, expected, high = (price(calls, end, batch=batch) for end, calls in enumerate(ends))
    return Range(low=low, expected=expected, high=high)


def _overhead(plan: Plan, walk: Walk) -> Overhead:
    ours, theirs = ([walk.answer(jobs[side]) for jobs in plan.jobs(1)] for side in (0, -1))
    dearer, cheaper = list_price(ours), list_price(theirs)
    return Overhead(
        skill=plan.name,
        model=plan.model.name,
        input_tokens=round(
            fmean(call.input_tokens for call in ours) - fmean(call.input_tokens for call in theirs)
        ),
        usd_per_1000_uses=None if dearer is None or cheaper is None else round(1000 * (dearer - cheaper), 4),
    )


def _estimate(plans: Sequence[Plan], items: Sequence[Item], overheads: Sequence[Overhead]) -> Estimate:
    models = {model.name: model for plan in plans for model in plan.models}
    live, batched = Range.sum(item.usd for item in items), Range.sum(item.batch_usd for item in items)
    options = plans[0].options if plans else None
    cases = {
        (plan.workspace, record.eval_name): (plan.name, record) for plan in plans for record in plan.records
    }
    to_call = [models[item.called] for item in items if item.calls]
    return Estimate(
        calls=sum(item.calls for item in items),
        remembered_calls=sum(item.remembered_calls for item in items),
        usd=batched if options and options.batch else live,
        live_usd=live,
        batch_usd=batched,
        seconds=_seconds(items, models, options.concurrency if options else None),
        prices=price_data(),
        priced_on=date.today(),
        cases=len(cases),
        runs=options.runs if options else 0,
        payers={model.name: model.payer for model in to_call},
        tools=tuple(
            Tooled(skill=skill, case=case.eval_name, tools=case.tools, because=case.tools_because or "")
            for skill, case in cases.values()
            if case.tools != "none"
        ),
        items=tuple(items),
        overheads=tuple(overheads),
        plans=tuple(plans),
        to_call=tuple(dict.fromkeys(to_call)),
    )


def _seconds(items: Sequence[Item], models: Mapping[str, Model], concurrency: int | None) -> float:
    """The busiest model's queue, and then a slow answer and its grading."""
    queues, slowest = defaultdict[str, float](float), defaultdict[bool, float](float)
    for item in (item for item in items if item.calls):
        queues[item.called] += (
            item.calls * item.seconds / (concurrency or models[item.called].vendor.max_concurrency)
        )
        slowest[item.stage == "generate"] = max(slowest[item.stage == "generate"], item.seconds)
    return math.ceil(max(queues.values(), default=0) + 1.5 * sum(slowest.values()))
