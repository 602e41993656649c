"""`optimize body`: improve a copy of a skill's instructions, or find that they are best kept."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from skillbench.commands.calling import blocking, only, taking
from skillbench.core.arm import Arm
from skillbench.core.errors import InputError, Problem
from skillbench.core.options import BodyOptions
from skillbench.core.results import Results
from skillbench.forecast.forecast import forecast
from skillbench.loading.settings import Settings
from skillbench.loading.skills import read_skill
from skillbench.optimize.accept import Acceptance
from skillbench.optimize.body import BodyProposer
from skillbench.optimize.loop import Search, Stop
from skillbench.optimize.outcome import Optimized, conclude
from skillbench.optimize.records import Records
from skillbench.optimize.split import Split
from skillbench.pipeline.bench import measure
from skillbench.pipeline.session import Account, Session
from skillbench.planning.plan import Plan
from skillbench.planning.planner import checked, plan_for, refuse_too_large, single_model
from skillbench.planning.selection import cases_of
from skillbench.planning.tool_selection import sort_and_equip
from skillbench.workspace.history import reviews_of
from skillbench.workspace.iterations import Workspace
from skillbench.workspace.layout import result_folders
from skillbench.workspace.paths import workspace_beside


@taking(BodyOptions)
async def aoptimize_body(paths: list[Path], settings: Settings[BodyOptions]) -> Optimized:
    """Edit the body a little each round, and keep an edit only if it is better beyond noise."""
    options, path = settings.options, only(paths)
    proposer = settings.model(options.proposer or single_model(settings).name)
    skill, workspace = (
        read_skill(path, without=options.evals),
        Workspace(options.workspace or workspace_beside(path)),
    )
    cases = tuple(case for case in cases_of(skill, options) if case.assertions)
    if not isinstance(runs := options.runs, int):
        raise InputError(Problem("A search cannot use --runs auto.", "Give --runs a number."))
    (plan,) = checked([plan_for(skill.name, cases, (Arm("skill", skill),), workspace.folder, settings)])
    split, estimate = Split.of(plan.records), forecast([plan])
    async with Session(options, graders=[plan.grader], batch=options.batch) as session:
        refuse_too_large(estimate.plans, await session.clear(estimate, plan.models))
        await session.check(
            *dict.fromkeys(model for model in (*plan.models, proposer) if model not in estimate.to_call)
        )
        options.observer.announced(
            f"That is one pass. Each of up to {options.max_iterations} rounds takes one to five."
        )
        study = await session.study(workspace, "autopilot", plan.digest, fresh=options.fresh)
        account = session.account(study, plan.model)
        plan = await sort_and_equip(plan, account.caller)

        tests = [text for case in cases for text in (case.prompt, *(a.text for a in case.assertions))]
        seen = {case.slug: case.prompt for case in cases if case.slug in split.seen}
        records = Records(study.folder, skill, settings.locale, options.observer)
        search = Search(
            skill,
            split,
            runs,
            propose=BodyProposer(account.caller.tab(proposer, "propose"), tests, _notes(workspace, seen)),
            measure=partial(_measure, plan, account),
            accept=Acceptance(split.choosing, options.min_pass_rate_gain, options.max_per_eval_regression),
            stop=Stop(options.max_iterations, options.target_pass_rate, options.target_hit_streak),
            record=records.round,
        )
        return await conclude(search, records, study, session, apply=options.apply)


optimize_body = blocking(aoptimize_body)


async def _measure(
    plan: Plan, account: Account, arms: Sequence[Arm], runs: int, sample: str, only: Collection[str]
) -> Results:
    options = replace(plan.options, runs=runs)
    return await measure(
        replace(plan, arms=tuple(arms), options=options, sample=sample, only=frozenset(only)), account
    )


def _notes(workspace: Workspace, prompts: Mapping[str, str]) -> dict[str, list[str]]:
    """From the latest iteration that has any."""
    for iteration in reversed(workspace.numbered().values()):
        folders, notes = list[Path](), dict[str, list[str]]()
        with suppress(InputError):  # It was stopped before it wrote anything.
            folders = result_folders(iteration)
        for folder in folders:
            for case, reviews in reviews_of(folder, prompts).items():
                notes.setdefault(case, []).extend(review.feedback for review in reviews if review.feedback)
        if any(notes.values()):
            return notes
    return {}
