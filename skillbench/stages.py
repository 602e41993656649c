"""The steps of the pipeline. Each turns a failure into a state, so that it is never taken for a score."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from skillbench.judge import compare as judge
from skillbench.judge import grade as grader
from skillbench.judge.asking import Unreadable
from skillbench.judge.checks import CheckError
from skillbench.plan import Job, Plan
from skillbench.results import Comparison, Order, Results, State, Timing, Trial
from skillbench.session import Account
from skillbench.together import together
from skillbench_prompts import render
from skillbench_providers.caller import Caller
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
    trial = Trial(case=job.case.slug, arm=job.arm.label, run=job.run)
    tab = caller.tab(plan.model, "generate", job.rank("generate"), served=version)
    try:
        reply = await tab.call(job.request, job.draw)
        if reply.stop == "garbled":  # The provider's fault, not the model's answer.
            reply = await tab.call(job.request, f"{job.draw}/again")
    except ProviderError as error:
        state: State = "not_run" if isinstance(error, Stopped) else "failed"
        return replace(trial, state=state, error=str(error), timing=Timing.of(plan.model.name, tab.receipts))
    trial = replace(trial, answer=reply.text, timing=Timing.of(plan.model.name, tab.receipts))
    if reply.stop == "garbled":
        return replace(trial, state="failed", error="the provider twice returned a malformed reply")
    if version and reply.model not in (version, None):
        return replace(trial, state="superseded", error=reply.model)
    return replace(trial, state="cut") if reply.stop == "cut" else trial


async def grade(plan: Plan, job: Job, trial: Trial, caller: Caller) -> Trial:
    if trial.state != "done" or trial.answer is None or trial.grades:
        return trial
    tab = caller.tab(plan.grader, "grade", job.rank("grade"))
    try:
        grades = await grader.grade(job.exhibit(trial.answer), job.case.assertions, tab, plan.words.language)
        trial = replace(trial, grades=tuple(grades))
    except tuple(GRADING_STATES) as error:
        state = next(state for kind, state in GRADING_STATES.items() if isinstance(error, kind))
        trial = replace(trial, state=state, error=str(error))
    return replace(
        trial, grader_timing=Timing.of(plan.grader.name, tab.receipts), grader_prompt=tab.first_prompt
    )


async def compare(plan: Plan, job: Job, one: Trial, other: Trial, caller: Caller) -> Comparison:
    assert plan.judge
    if any(trial.state != "done" or trial.answer is None for trial in (one, other)):
        return Comparison(case=one.case, error="an answer is missing.")
    tabs = [caller.tab(plan.judge, "compare", (*job.rank("compare"), order)) for order in (0, 1)]

    async def judged(a: Trial, b: Trial, order: int) -> Order | str:
        """The only place where positions are mapped back to arms."""
        try:
            seen = await judge.compare(
                job.exhibit(a.answer or ""), job.exhibit(b.answer or ""), tabs[order], plan.words.language
            )
        except (ProviderError, Unreadable) as error:
            return str(error)
        return Order(first=a.arm, scores={a.arm: seen.score_a, b.arm: seen.score_b}, reasoning=seen.reasoning)

    outcomes = await together([judged(one, other, 0), judged(other, one, 1)])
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
    learnt = {
        "iteration": account.iteration,
        "epoch": account.caller.epoch,
        "timestamp": datetime.now(UTC).isoformat(timespec="seconds"),
        "runs_per_configuration": runs,
        "served_models": _served(trial.timing for trial in trials if trial.state != "superseded"),
        "served_graders": _served(trial.grader_timing for trial in trials),
        "stopped": account.caller.stopped and str(account.caller.stopped),
    }
    return Results(
        metadata=plan.metadata.model_copy(update=learnt),
        cases=plan.records,
        trials=tuple(trials),
        comparisons=tuple(comparisons),
        spend=account.caller.spend,
        system_prompts={
            **{arm.label: arm.system_prompt for arm in plan.arms},
            "grader": render("grade_rules", language=plan.words.language),
        },
    )


def _served(timings: Iterable[Timing | None]) -> tuple[str, ...]:
    return tuple(sorted({timing.served_model for timing in timings if timing and timing.served_model}))
