"""Solves, scores and compares trials. Each step turns a failure into a state, so that it is never a score."""

import asyncio
from collections.abc import Awaitable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from skillbench.core.case import Case
from skillbench.core.check import CheckError
from skillbench.core.concurrency import gather
from skillbench.core.exhibit import Exhibit
from skillbench.core.results import Comparison, Controls, Order, Results
from skillbench.core.transcript import Timing, Transcript
from skillbench.core.trial import Trial
from skillbench.planning.plan import Plan
from skillbench.planning.real_use import real_use
from skillbench.runtime.context import RunContext
from skillbench.runtime.controls import grader_fault
from skillbench.runtime.preflight import recheck_grader
from skillbench.sandbox.check_commands import run_on_copy
from skillbench.sandbox.documents import is_document
from skillbench.sandbox.mock_tools import rejection_in
from skillbench.sandbox.shell import SandboxError
from skillbench.sandbox.toolbox import StateLost, TrialState
from skillbench.scorers.base import Score
from skillbench.scorers.exhibit import exhibit_of
from skillbench.scorers.judge import Judge
from skillbench.scorers.structured import Blocked, Unreadable
from skillbench.scorers.unseen import Unseen, check_failures
from skillbench.solvers.task import Job
from skillbench_prompts import render
from skillbench_providers.catalog import Model
from skillbench_providers.client import ModelClient
from skillbench_providers.errors import OverBudget, ProviderError, Rejected, Stopped


async def solve(job: Job, plan: Plan, context: RunContext[Any]) -> Trial:
    """Solve one job, and return its trial, which has no grades yet."""
    client = context.client(plan, plan.model, plan.solver.stage, job.place)
    try:
        transcript = await plan.solver.solve(job, client)
    except StateLost:
        # The journal still answers each request for as long as the tools' results are what they were.
        return await solve(replace(job, state=TrialState(starts_over=True)), plan, context)
    except Stopped as error:
        transcript = Transcript(state="not_run", error=str(error))
    except (ProviderError, SandboxError) as error:
        transcript = Transcript(state="failed", error=str(error))
    finally:
        job.state.has_ended.set()

    timing = transcript.timing or Timing.of(plan.model.name, client.receipts)
    trial = Trial.of(replace(transcript, timing=timing), job.task.case.slug, job.task.arm.label, job.run)
    served = timing.served_model if timing and client.receipts else None
    if client.version and served not in (client.version, None):
        return replace(trial, state="superseded", error=served)
    return trial


async def score(answer: Awaitable[Trial], job: Job, plan: Plan, context: RunContext[Any]) -> Trial:
    """Wait for a trial's answer, and have each scorer of its case score it."""
    trial = await answer
    if trial.needs_scoring:
        trial = await _score(trial, job, plan, context)
    context.finish(plan, job)
    return trial


async def _score(trial: Trial, job: Job, plan: Plan, context: RunContext[Any]) -> Trial:
    exhibit = await _exhibit(job, trial, plan.grader)
    clients = []
    scores = []
    try:
        for turn, scorers in plan.scorers(job.task.case, trial.steps).items():
            shown = await _exhibit(job, trial, plan.grader, turn) if turn else exhibit
            for scorer in scorers:
                clients.append(context.client(plan, plan.grader, scorer.stage, job.place))
                scores.append(await scorer.score(shown, clients[-1]))
                await check_failures(scores[-1].grades, shown, clients[-1])
        trial = _with_scores(trial, scores, job.task.case)
    except Stopped as error:
        trial = replace(trial, state="not_run", error=str(error))
    except ProviderError as error:
        trial = replace(trial, state="grader_failed", error=str(error))
        if isinstance(error, Rejected):
            await recheck_grader(plan, context)
    except Blocked as error:
        trial = replace(trial, state="grader_blocked", error=str(error))
    except Unreadable as error:
        trial = replace(trial, state="unreadable", error=str(error))
    except Unseen as error:
        trial = replace(trial, state="unseen", error=str(error))
    except CheckError as error:
        trial = replace(trial, state="check_error", error=str(error))

    documents = {path: text for path, text in exhibit.files if text and is_document(path)}
    timing = Timing.of(plan.grader.name, [receipt for client in clients for receipt in client.receipts])
    return replace(trial, unseen=exhibit.unseen, documents=documents or None, grader_timing=timing)


def _with_scores(trial: Trial, scores: Sequence[Score], case: Case) -> Trial:
    if rejection := rejection_in(trial.steps):
        verdicts = [assertion.grade(False, rejection, "check") for assertion in case.assertions]
    else:
        by_id = {grade.id: grade for each in scores for grade in each.grades}
        verdicts = [by_id[assertion.id] for assertion in case.assertions]
    unverified = tuple(grade for grade in verdicts if grade.unverified)
    grades = tuple(grade for grade in verdicts if not grade.unverified)
    only_unverified_count = any(grade.counted for grade in unverified) and not any(
        grade.counted for grade in grades
    )
    scored = replace(
        trial,
        state="unverified" if only_unverified_count else "done",
        grades=grades,
        unverified=unverified,
        rating=next((each.rating for each in scores if each.rating), None),
    )
    return scored.graded_on(next((each.prompt for each in scores if each.prompt), None))


async def compare(
    answers: Sequence[Awaitable[Trial]], job: Job, plan: Plan, context: RunContext[Any]
) -> Comparison:
    """Wait for two arms' answers to a case, and have the judge score them in both orders."""
    assert plan.judge
    one, other = [await answer for answer in answers]
    if not (one.is_answered and other.is_answered):
        return Comparison(case=one.case, error=plan.locale("comparison.no_answer"))
    judge = Judge(plan.locale.language)
    exhibits = {trial.arm: await _exhibit(job, trial, plan.judge) for trial in (one, other)}
    clients = [context.client(plan, plan.judge, judge.stage, (*job.place, order)) for order in (0, 1)]

    async def judge_in_order(a: str, b: str, client: ModelClient) -> Order | Exception:
        try:
            judgement = await judge.compare(exhibits[a], exhibits[b], client)
        except (ProviderError, Unreadable) as error:
            return error
        # This is the only place where the positions A and B are mapped back to arms.
        return Order(
            first=a, scores={a: judgement.score_a, b: judgement.score_b}, reasoning=judgement.summary
        )

    outcomes = await gather(
        [judge_in_order(one.arm, other.arm, clients[0]), judge_in_order(other.arm, one.arm, clients[1])]
    )
    timing = Timing.of(plan.judge.name, [receipt for client in clients for receipt in client.receipts])
    if errors := [outcome for outcome in outcomes if isinstance(outcome, Exception)]:
        return Comparison(
            case=one.case, error=str(errors[0]), blocked=isinstance(errors[0], Blocked), timing=timing
        )
    return Comparison(
        case=one.case,
        orders=tuple(each for each in outcomes if isinstance(each, Order)),
        timing=timing,
        prompt=judge.prompt(exhibits[one.arm], exhibits[other.arm]),
    )


def collect(
    plan: Plan,
    runs: int,
    trials: Sequence[Trial],
    comparisons: Sequence[Comparison],
    controls: Controls | None,
    context: RunContext[Any],
) -> Results:
    """Put the trials of a plan together with what they rest on."""
    account = context.account(plan)
    iteration = context.iterations.get(plan.workspace)
    run_metadata = {
        "iteration": iteration and iteration.number,
        "timestamp": iteration and iteration.marker.begun,
        "epoch": account.epochs.last,
        "runs_per_configuration": runs,
        "served_models": _versions(trial.timing for trial in trials if trial.state != "superseded"),
        "served_graders": _versions(trial.grader_timing for trial in trials),
        "controls": controls,
        "real_use": real_use(plan, trials),
        "grader_fault": grader_fault(controls, trials, was_stopped=bool(account.stopped)),
        "stopped": account.stopped and _explain_stop(account.stopped, plan),
    }
    first = plan.chosen[0]
    system_prompts = {arm.label: arm.system_prompt(plan.tools_of(first), first) for arm in plan.arms}
    language = plan.locale.language
    system_prompts["grader"] = render("grade_rules", language=language)
    if plan.judge:
        system_prompts["judge"] = render("compare_rules", field="summary", language=language)
    positions = {case.slug: position for position, case in enumerate(plan.cases)}
    return Results(
        metadata=plan.metadata.model_copy(update=run_metadata),
        cases=plan.records,
        trials=tuple(sorted(trials, key=lambda trial: positions[trial.case])),
        comparisons=tuple(comparisons),
        spend=account.spend,
        system_prompts=system_prompts,
        attachments={case.slug: case.attachments for case in plan.chosen if case.attachments},
    )


def _explain_stop(reason: Stopped, plan: Plan) -> str:
    """Say why a run stopped. A lower limit on tokens helps under a cap only where a model answers cases."""
    if isinstance(reason, OverBudget) and plan.solver.offers_tools:
        return f"{reason} A lower --max-tokens also makes each answer reserve less."
    return str(reason)


async def _exhibit(job: Job, trial: Trial, reader: Model, turn: int | None = None) -> Exhibit:
    if trial.outputs:  # Converting a document takes a while.
        exhibit = await asyncio.to_thread(exhibit_of, job.request, trial, reader, turn)
        exhibit = replace(exhibit, inputs=frozenset(job.task.inputs))
    else:
        exhibit = exhibit_of(job.request, trial, reader, turn)
    task = job.task
    if exhibit.folder and (sandbox := task.sandbox):
        run_command = partial(
            run_on_copy,
            folder=exhibit.folder,
            sandbox=sandbox,
            network=task.tools.network,
            skill_files=task.skill_files,
        )
        return replace(exhibit, run_command=run_command)
    return exhibit


def _versions(timings: Iterable[Timing | None]) -> tuple[str, ...]:
    return tuple(sorted({timing.served_model for timing in timings if timing and timing.served_model}))
