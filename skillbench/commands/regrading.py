"""Has other models grade or judge stored answers again. `regrade` and `calibrate` both work this way."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from skillbench import pipeline
from skillbench.commands.stored import workspace_of
from skillbench.core.arm import Arm
from skillbench.core.assertion import Assertion
from skillbench.core.case import Case, InputFile
from skillbench.core.concurrency import gather
from skillbench.core.options import CallOptions
from skillbench.core.results import CaseRecord, Results
from skillbench.core.tools import NO_TOOLS
from skillbench.core.transcript import Transcript
from skillbench.core.trial import Trial
from skillbench.locales import Locale
from skillbench.planning.estimate import forecast
from skillbench.planning.plan import Plan
from skillbench.planning.planner import trial_options
from skillbench.reports.causes import cause
from skillbench.runtime.context import RunContext
from skillbench.runtime.preflight import approve
from skillbench.solvers.stored import StoredSolver, stored_model
from skillbench.stats.agreement import model_verdicts
from skillbench.workspace.iterations import Workspace
from skillbench_providers.catalog import Model

GRADER_FIELDS = ("grader", "served_graders", "controls", "grader_fault", "stopped")
"""The parts of the metadata that change with the grader."""


async def grade_again(
    stored: Sequence[Results],
    graders: Sequence[Model],
    workspace: Workspace,
    context: RunContext[CallOptions],
    *,
    compare: bool = False,
) -> dict[str, list[Results]]:
    """Return, by each grader's name, the stored results with its verdicts in the place of theirs.

    With `compare`, the models also judge each case's pair of answers.
    """
    work = [(grader, results) for grader in graders for results in stored]
    if not work:
        return {}
    plans = [
        replace(_plan(results, grader, workspace, context.options, compare), position=position)
        for position, (grader, results) in enumerate(work)
    ]
    # The first run settled how each case is graded, so the rest of `pipeline.prepare` must not.
    foreseen = forecast(plans)
    await approve(foreseen, context)
    regraded = await gather(pipeline.measure(plan, context) for plan in foreseen.plans)

    by_grader: dict[str, list[Results]] = {grader.name: [] for grader in graders}
    for (grader, first), second in zip(work, regraded, strict=True):
        by_grader[grader.name].append(_with_new_verdicts(first, second))
    return by_grader


def workspace_for_gradings(folder: Path, context: RunContext[CallOptions]) -> Workspace:
    """Return the workspace whose journal keeps the new gradings of a result folder."""
    if context.options.workspace:
        workspace = Workspace(context.options.workspace)
        workspace.create()
        return workspace
    workspace = workspace_of(folder)
    if not workspace.journal_path.parent.is_dir():
        context.observer.announced(
            f"{folder} has no journal and is left as it is, so running this again pays again. "
            "To have the gradings remembered, add --workspace DIR."
        )
    return workspace


def failure(regraded: Sequence[Results], locale: Locale) -> str:
    """Say why a grader left some of its work without a verdict. This is empty if it left none."""
    for results in regraded:
        errors = [
            results.metadata.stopped,
            *(trial.error for trial in results.trials),
            *(comparison.error for comparison in results.comparisons),
        ]
        if error := next(filter(None, errors), None):
            return cause(error, results.metadata, locale)
    has_unverified = any(trial.unverified for results in regraded for trial in results.trials)
    return locale("regrade.unverified") if has_unverified else ""


def _plan(results: Results, grader: Model, workspace: Workspace, options: CallOptions, compare: bool) -> Plan:
    """Plan to grade the stored answers on the tasks and assertions that the results themselves record."""
    trials = [trial for trial in results.trials if compare or model_verdicts(trial)]
    return Plan(
        name=results.metadata.skill_name,
        workspace=workspace.folder,
        cases=tuple(_case(record, results) for record in results.cases),
        arms=tuple(map(Arm, results.arms)),
        model=stored_model(results.metadata.model or "unknown"),
        grader=grader,
        judge=grader if compare else None,
        options=trial_options(options, grader=grader.name, runs=max(trial.run for trial in trials)),
        own_solver=StoredSolver({(trial.case, trial.arm, trial.run): _ungraded(trial) for trial in trials}),
        tools={record.eval_name: NO_TOOLS for record in results.cases},
        writes_results=False,
    )


def _ungraded(trial: Trial) -> Transcript:
    return Transcript(
        answer=trial.answer or "",
        turns=trial.turns,
        steps=trial.steps,
        outputs=trial.outputs,
        removed=trial.removed,
    )


def _case(record: CaseRecord, results: Results) -> Case:
    trials = [trial for arm in results.arms for trial in results.of(arm, record.eval_name)]
    grades = {grade.id: grade for trial in trials for grade in model_verdicts(trial)}
    assertions = [
        Assertion(
            id=grade.id,
            text=grade.text,
            weight=grade.weight,
            turn=listed.turn,
            on_log=not grade.blind,
            counted=grade.counted,
        )
        for listed in record.assertions
        if (grade := grades.get(listed.id))
    ]
    files = [
        InputFile(each.name, each.data, attachment=each)
        for each in results.attachments.get(record.eval_name, ())
    ]
    return Case(
        record.eval_id,
        record.eval_name,
        record.message or record.prompt,
        tuple(assertions),
        tuple(files),
        references=record.grader_references,
    )


def _with_new_verdicts(first: Results, second: Results) -> Results:
    """Put the second grader's verdicts in the place of the first's. Typed checks stay as they were."""
    by_place = {(trial.case, trial.arm, trial.run): trial for trial in second.trials}

    def replaced(trial: Trial) -> Trial:
        judged = {grade.id for grade in model_verdicts(trial)}
        if not judged:
            return replace(trial, error=None, grader_timing=None)
        again = by_place[trial.case, trial.arm, trial.run]
        checks = tuple(grade for grade in trial.grades if grade.id not in judged)
        return replace(
            trial,
            state=again.state,
            error=again.error,
            grades=(*checks, *(grade for grade in again.grades if grade.id in judged)),
            unverified=tuple(grade for grade in again.unverified if grade.id in judged),
            grader_timing=again.grader_timing,
        )

    of_grader = {name: getattr(second.metadata, name) for name in GRADER_FIELDS}
    return replace(
        first,
        metadata=first.metadata.model_copy(update=of_grader),
        trials=tuple(map(replaced, first.trials)),
        comparisons=second.comparisons,
    )
