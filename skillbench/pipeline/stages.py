"""The steps of the pipeline. Each turns a failure into a state, so that it is never taken for a score."""

import asyncio
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

from skillbench.core.assertion import CommandCheck, FileCheck, ToolCheck
from skillbench.core.concurrency import gather
from skillbench.core.results import Comparison, Order, Results
from skillbench.core.trial import Grade, State, Timing, Trial
from skillbench.pipeline.exhibits import exhibit_of, views
from skillbench.pipeline.session import Account
from skillbench.planning.plan import Job, Plan
from skillbench.sandbox.deeds import check_deed, needs_the_skill
from skillbench.sandbox.documents import is_document, text_of
from skillbench.sandbox.shell import SandboxError
from skillbench.scorers import grader, judge
from skillbench.scorers.checks.text import CheckError, Finding
from skillbench.scorers.exhibit import Exhibit
from skillbench.scorers.rubric import rate
from skillbench.scorers.structured import Unreadable
from skillbench.solvers.conversation import answer, staged
from skillbench.workspace.iterations import Workspace
from skillbench_prompts import render
from skillbench_providers.catalog import Model
from skillbench_providers.client import Caller
from skillbench_providers.errors import ProviderError, Stopped

GRADING_STATES: dict[type[Exception], State] = {
    Stopped: "not_run",
    ProviderError: "grader_failed",
    Unreadable: "unreadable",
    CheckError: "check_error",
}


async def generate(plan: Plan, job: Job, caller: Caller, version: str | None) -> Trial:
    if imported := plan.imported(job):
        return imported
    tab = caller.tab(plan.model, "generate", job.rank("generate"), served=version)
    try:
        done = await answer(job.task, job.draw, tab, Workspace(plan.workspace).trials, plan.hidden)
        trial = done.as_trial(job.task, job.run)
        if version and done.reply.model not in (version, None):
            trial = replace(trial, state="superseded", error=done.reply.model)
    except (ProviderError, SandboxError) as error:
        trial = replace(
            job.blank, state="not_run" if isinstance(error, Stopped) else "failed", error=str(error)
        )
    return replace(trial, timing=Timing.of(plan.model.name, tab.receipts))


async def grade(plan: Plan, job: Job, trial: Trial, caller: Caller) -> Trial:
    if trial.state != "done" or trial.answer is None or trial.grades:
        return trial
    grading, rating = (caller.tab(plan.grader, stage, job.rank(stage)) for stage in ("grade", "rate"))
    exhibit, case, language = await _exhibit(job, trial, plan.grader), job.task.case, plan.locale.language
    unseen = tuple(path for path, text in exhibit.files if text is None)
    documents = {path: text for path, text in exhibit.files if text and is_document(path)}
    trial = replace(trial, unseen=unseen, documents=documents or None)
    try:
        grades: dict[str, Grade] = {}
        for seen, assertions in views(exhibit, trial, case.assertions):
            graded = await grader.grade(seen, assertions, grading, language, partial(_check_deed, job, trial))
            grades |= {each.id: each for each in graded}
        rated = await rate(exhibit, plan.rubric, case.criteria, rating, language) if plan.rubric else None
        trial = replace(
            trial, grades=tuple(grades[assertion.id] for assertion in case.assertions), rating=rated
        )
    except tuple(GRADING_STATES) as error:
        state = next(state for kind, state in GRADING_STATES.items() if isinstance(error, kind))
        trial = replace(trial, state=state, error=str(error))
    timing = Timing.of(plan.grader.name, grading.receipts + rating.receipts)
    return replace(trial, grader_timing=timing).graded_on(grading.first_prompt)


async def _exhibit(job: Job, trial: Trial, reader: Model) -> Exhibit:
    show = partial(exhibit_of, job.task.request, trial, reader)
    return await asyncio.to_thread(show) if trial.outputs else show()


async def _check_deed(job: Job, trial: Trial, check: FileCheck | ToolCheck | CommandCheck) -> Finding:
    assert trial.folder, "a plan with such checks gives the case tools"
    kit, skill = job.task.kit, job.task.arm.skill
    with staged(skill if skill and needs_the_skill(check, skill) else None) as folder:
        reader = partial(text_of, labelled=False)
        return await check_deed(
            check, trial.folder, trial.steps, kit.sandbox, kit.network, skill=folder, reader=reader
        )


async def compare(plan: Plan, job: Job, one: Trial, other: Trial, caller: Caller) -> Comparison:
    assert plan.judge
    if any(trial.state != "done" or trial.answer is None for trial in (one, other)):
        return Comparison(case=one.case, error=plan.locale("comparison.no_answer"))
    tabs = [caller.tab(plan.judge, "compare", (*job.rank("compare"), order)) for order in (0, 1)]
    exhibits = {trial.arm: await _exhibit(job, trial, plan.judge) for trial in (one, other)}

    async def judged(a: Trial, b: Trial, order: int) -> Order | str:
        """The only place where positions are mapped back to arms."""
        try:
            seen = await judge.compare(exhibits[a.arm], exhibits[b.arm], tabs[order], plan.locale.language)
        except (ProviderError, Unreadable) as error:
            return str(error)
        return Order(first=a.arm, scores={a.arm: seen.score_a, b.arm: seen.score_b}, reasoning=seen.reasoning)

    outcomes = await gather([judged(one, other, 0), judged(other, one, 1)])
    error = next((outcome for outcome in outcomes if isinstance(outcome, str)), None)
    return Comparison(
        case=one.case,
        orders=() if error else tuple(outcome for outcome in outcomes if isinstance(outcome, Order)),
        error=error,
        timing=Timing.of(plan.judge.name, [receipt for tab in tabs for receipt in tab.receipts]),
    )


def collect(
    plan: Plan, account: Account, runs: int, trials: Sequence[Trial], comparisons: Sequence[Comparison]
) -> Results:
    places = {case.eval_name: place for place, case in enumerate(plan.records)}
    learnt = {
        "iteration": account.iteration.number,
        "epoch": account.caller.epoch,
        "timestamp": account.iteration.marker.begun,
        "runs_per_configuration": runs,
        "served_models": _served(trial.timing for trial in trials if trial.state != "superseded"),
        "served_graders": _served(trial.grader_timing for trial in trials),
        "stopped": account.caller.stopped and str(account.caller.stopped),
    }
    return Results(
        metadata=plan.metadata.model_copy(update=learnt),
        cases=plan.records,
        trials=tuple(sorted(trials, key=lambda trial: places[trial.case])),
        comparisons=tuple(comparisons),
        spend=account.caller.spend,
        system_prompts={
            **{arm.label: arm.system_prompt(plan.kit(plan.chosen[0])) for arm in plan.arms},
            "grader": render("grade_rules", language=plan.locale.language),
        },
        attachments={case.slug: case.attachments for case in plan.chosen if case.attachments},
    )


def _served(timings: Iterable[Timing | None]) -> tuple[str, ...]:
    return tuple(sorted({timing.served_model for timing in timings if timing and timing.served_model}))
