"""`regrade`: how far does a second grader agree with the first?"""

from dataclasses import replace
from pathlib import Path

from skillbench import pipeline
from skillbench.commands.api import blocking, command
from skillbench.commands.stored import of_one_skill, workspace_of
from skillbench.core.arm import Arm
from skillbench.core.assertion import Assertion
from skillbench.core.case import Case, InputFile
from skillbench.core.concurrency import gather
from skillbench.core.errors import InputError, Problem
from skillbench.core.grade import Grade
from skillbench.core.options import GraderOptions
from skillbench.core.results import CaseRecord, Results
from skillbench.core.transcript import Transcript
from skillbench.core.trial import Trial
from skillbench.locales import Locale
from skillbench.planning.plan import Plan
from skillbench.planning.planner import trial_options
from skillbench.reports.blocks import Section, Strong, Table
from skillbench.reports.tables import columns
from skillbench.runtime.context import RunContext
from skillbench.runtime.outcome import CommandResult
from skillbench.solvers.stored import StoredSolver, stored_model
from skillbench.stats.agreement import Agreement, Dispute, agreement
from skillbench.workspace.iterations import Workspace
from skillbench_providers.catalog import Model

MAX_DISPUTES_SHOWN = 20


class SecondOpinion(CommandResult):
    """What `regrade` returns."""

    grader: str
    agreement: Agreement


@command(GraderOptions)
async def aregrade(folders: list[Path], context: RunContext[GraderOptions]) -> SecondOpinion:
    """Grade stored answers again with another `grader`. The stored grades stay as they are."""
    stored = of_one_skill(folders)
    grader = context.model(context.options.grader)
    if any(each.results.metadata.grader == grader.name for each in stored):
        raise InputError(Problem(f"{grader.name} gave these grades.", "Name another with --grader."))
    first = [each.results for each in stored if any(map(_judged, each.results.trials))]
    if not first:
        raise InputError(
            Problem("No stored answer has blind verdicts by a model.", "Name other results.", folders[0])
        )

    workspace = workspace_of(stored[0].folder)
    plans = [
        _plan(results, position, workspace, grader, context.options) for position, results in enumerate(first)
    ]
    plans = await pipeline.prepare(plans, context)
    regraded = await gather(pipeline.measure(plan, context) for plan in plans)
    found = agreement(first, list(map(_with_new_grades, first, regraded)))
    return SecondOpinion(
        grader=grader.name,
        agreement=found,
        complete=found.complete,
        spend=context.spend,
        locale=context.locale,
        sections=_sections(found, grader.name, context.locale),
    )


regrade = blocking(aregrade)


def _judged(trial: Trial) -> list[Grade]:
    """List the verdicts that a second grader can repeat: those that a model gave on the answer alone."""
    if trial.state != "done" or (trial.answer is None and not trial.outputs):
        return []
    return [grade for grade in trial.grades if grade.basis != "check" and grade.blind]


def _plan(
    results: Results, position: int, workspace: Workspace, grader: Model, options: GraderOptions
) -> Plan:
    """Plan to grade the stored answers on the tasks and assertions that the folder itself records."""
    trials = [trial for trial in results.trials if _judged(trial)]
    answers = {
        (trial.case, trial.arm, trial.run): Transcript(
            answer=trial.answer or "", outputs=trial.outputs, removed=trial.removed
        )
        for trial in trials
    }
    return Plan(
        name=results.metadata.skill_name,
        workspace=workspace.folder,
        cases=tuple(_case(record, results) for record in results.cases),
        arms=tuple(map(Arm, results.arms)),
        model=stored_model(results.metadata.model or "unknown"),
        grader=grader,
        options=trial_options(options, runs=max(trial.run for trial in trials)),
        own_solver=StoredSolver(answers),
        writes_results=False,
        position=position,
    )


def _case(record: CaseRecord, results: Results) -> Case:
    trials = [trial for arm in results.arms for trial in results.of(arm, record.eval_name)]
    grades = {grade.id: grade for trial in trials for grade in _judged(trial)}
    assertions = [
        Assertion(id=grade.id, text=grade.text, weight=grade.weight, counted=grade.counted)
        for grade in grades.values()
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


def _with_new_grades(first: Results, regraded: Results) -> Results:
    """Put the second grader's verdicts in the place of the first's. Typed checks stay as they were."""
    by_place = {(trial.case, trial.arm, trial.run): trial for trial in regraded.trials}

    def replaced(trial: Trial) -> Trial:
        judged = {grade.id for grade in _judged(trial)}
        if not judged:
            return trial
        again = by_place[trial.case, trial.arm, trial.run]
        if again.state != "done":
            return replace(trial, state=again.state, error=again.error, grades=())
        kept = [grade for grade in trial.grades if grade.id not in judged]
        return replace(
            trial,
            grades=(*kept, *(grade for grade in again.grades if grade.id in judged)),
            unverified=(*trial.unverified, *(grade for grade in again.unverified if grade.id in judged)),
        )

    return replace(first, trials=tuple(map(replaced, first.trials)))


def _sections(found: Agreement, grader: str, locale: Locale) -> list[Section]:
    agreed = locale(
        "regrade.agreement",
        rate=locale.percent(found.rate),
        count=found.verdicts,
        kappa=locale.number(found.kappa, ".2f"),
    )
    headline = Strong(agreed if found.complete else locale("headline.incomplete"))
    ungraded = locale("regrade.ungraded", count=found.ungraded, error=found.error) if found.ungraded else ""
    graders = [locale("regrade.first"), locale("regrade.second")]
    lifts = [[model, *map(locale.points, pair)] for model, pair in found.lifts.items()]
    disputes = [_row(dispute, len(lifts) > 1, locale) for dispute in found.disputed[:MAX_DISPUTES_SHOWN]]
    not_shown = len(found.disputed) - len(disputes)
    return [
        Section(locale("regrade.title", grader=grader), [headline, ungraded]),
        Section(locale("columns.lift"), [Table([locale("columns.model"), *graders], lifts, (1, 2))]),
        Section(
            locale("regrade.disputed"),
            [
                Table([*columns(locale, "case", "assertion"), *graders], disputes) or locale("report.none"),
                locale("regrade.more", count=not_shown) if not_shown else "",
            ],
        ),
    ]


def _row(dispute: Dispute, names_model: bool, locale: Locale) -> list[str]:
    marks = {True: "✓", False: "✗"}
    place = f"{dispute.eval_name}, {locale.arm(dispute.configuration)}, {dispute.run_number}"
    return [
        f"{dispute.model}, {place}" if names_model else place,
        dispute.text,
        f"{marks[dispute.first_passed]} {dispute.first_evidence}",
        f"{marks[not dispute.first_passed]} {dispute.second_evidence}",
    ]
