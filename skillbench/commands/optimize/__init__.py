"""`optimize`: improve a copy of a skill's description or body, or find that it is best as it is.

Both commands run the search in loop.py, and differ in what they propose and what they measure.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from skillbench import pipeline
from skillbench.commands.api import blocking, command, single_path
from skillbench.commands.optimize.accept import Acceptance
from skillbench.commands.optimize.body import BodyProposer, review_notes
from skillbench.commands.optimize.description import DescriptionProposer
from skillbench.commands.optimize.loop import Search, Stop
from skillbench.commands.optimize.outcome import Optimized, run_search
from skillbench.commands.optimize.split import Split
from skillbench.commands.optimize.writer import SearchWriter
from skillbench.commands.triggers import plan_probes, require_control
from skillbench.core.arm import Arm
from skillbench.core.errors import InputError, Problem
from skillbench.core.options import BodyOptions, DescriptionOptions, ModelOptions, SearchOptions
from skillbench.core.results import Results
from skillbench.loading.skills import read_skill
from skillbench.planning.plan import Plan
from skillbench.planning.planner import checked, plan_for, single_model
from skillbench.planning.selection import cases_of
from skillbench.runtime.access import check_model
from skillbench.runtime.context import RunContext
from skillbench.workspace.iterations import Workspace
from skillbench.workspace.paths import workspace_beside
from skillbench_providers.catalog import Model

MIN_QUERIES_PER_SIDE = 3
MIN_QUERIES_PER_PART = 4


@command(BodyOptions)
async def aoptimize_body(paths: list[Path], context: RunContext[BodyOptions]) -> Optimized:
    """Edit the body or a reference in each round, and keep an edit only if it is better beyond noise."""
    options = context.options
    path = single_path(paths)
    proposer = _proposer(options, context)
    skill = read_skill(path, without=options.evals)
    cases = tuple(case for case in cases_of(skill, options) if case.assertions)
    runs = options.runs
    if not isinstance(runs, int):
        raise InputError(Problem("A search cannot use --runs auto.", "Give --runs a number."))
    plan = plan_for(
        skill.name,
        cases,
        (Arm("skill", skill),),
        options.workspace or workspace_beside(path),
        context.settings,
    )
    (plan,) = checked([replace(plan, study="autopilot")])

    await check_model(proposer, context)
    (plan,) = await pipeline.prepare([plan], context)
    context.observer.announced(
        f"That is the cost of one pass over the cases. There are up to {options.max_iterations} rounds, "
        "and each takes one to five passes."
    )
    split = Split.of(plan.records)
    tests = [case.prompt for case in cases] + [each.text for case in cases for each in case.assertions]
    seen = {case.slug: case.prompt for case in cases if case.slug in split.seen}
    notes = review_notes(Workspace(plan.workspace), seen)
    writer = SearchWriter(context.iterations[plan.workspace].folder, skill, context.locale, context.observer)
    search = Search(
        skill,
        split,
        runs,
        propose=BodyProposer(context.client(plan, proposer, "propose"), tests, notes),
        measure=partial(_measure, plan, context),
        accept=Acceptance(split.choosing, options.min_pass_rate_gain, options.max_per_eval_regression),
        stop=Stop(options.max_iterations, options.target_pass_rate, options.target_hit_streak),
        record=writer.save_round,
    )
    return await run_search(search, writer, context.iterations[plan.workspace], context)


@command(DescriptionOptions)
async def aoptimize_description(paths: list[Path], context: RunContext[DescriptionOptions]) -> Optimized:
    """Try several descriptions in each round, and keep one only if it triggers better beyond noise."""
    options = context.options
    path = single_path(paths)
    proposer = _proposer(options, context)
    plan, _ = plan_probes(path, "description", context)
    sides = Counter(case.category for case in plan.cases)
    if len(sides) < 2 or min(sides.values()) < MIN_QUERIES_PER_SIDE:
        mend = f"Write at least {MIN_QUERIES_PER_SIDE} that should trigger, and as many that should not."
        raise InputError(
            Problem("There are too few queries: a single one could decide the winner.", mend, path)
        )

    await check_model(proposer, context)
    (plan,) = await pipeline.prepare([plan], context)
    split = Split.of(plan.records, MIN_QUERIES_PER_PART)
    probes = len(split.searched) * options.runs
    context.observer.announced(
        f"Each description that is tried takes {probes} probes, and confirming one takes {4 * probes}."
    )
    await require_control(plan, context)
    skill = plan.arms[0].needed_skill
    queries = [case.prompt for case in plan.cases]
    writer = SearchWriter(context.iterations[plan.workspace].folder, skill, context.locale, context.observer)
    search = Search(
        skill,
        split,
        options.runs,
        propose=DescriptionProposer(context.client(plan, proposer, "propose"), queries, options.candidates),
        measure=partial(_measure, plan, context),
        accept=Acceptance(split.choosing, min_cases_gained=2, accepts_cheaper=False),
        stop=Stop(options.max_iterations, target=1, streak=1),
        record=writer.save_round,
    )
    return await run_search(search, writer, context.iterations[plan.workspace], context)


optimize_body = blocking(aoptimize_body)
optimize_description = blocking(aoptimize_description)


def _proposer(options: SearchOptions, context: RunContext[ModelOptions]) -> Model:
    """Return the model that proposes changes, which by default is the model under test."""
    under_test = single_model(context.settings)
    return context.model(options.proposer) if options.proposer else under_test


async def _measure(
    plan: Plan, context: RunContext[Any], arms: Sequence[Arm], runs: int, sample: str, only: Collection[str]
) -> Results:
    """Run the plan with other arms, on some of its cases. This is the search's `Measure`."""
    arms = [replace(arm, siblings=plan.arms[0].siblings) for arm in arms]
    part = replace(plan.redrawn(sample, runs), arms=tuple(arms), only=frozenset(only))
    return await pipeline.measure(part, context)
