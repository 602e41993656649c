"""`import`: grade and compare answers that were made elsewhere, or aggregate grades from elsewhere."""

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from skillbench import pipeline
from skillbench.commands.api import blocking, command
from skillbench.core.arm import Arm
from skillbench.core.case import Case
from skillbench.core.errors import InputError, Problem
from skillbench.core.observer import Observer
from skillbench.core.options import ImportOptions
from skillbench.core.trial import Trial
from skillbench.loading.skills import read_skill
from skillbench.loading.suites import read_suite
from skillbench.planning.plan import Plan
from skillbench.planning.planner import checked, trial_options
from skillbench.planning.selection import chosen
from skillbench.runtime.context import RunContext
from skillbench.runtime.outcome import Outcome
from skillbench.solvers.stored import StoredSolver, stored_model
from skillbench.workspace.imported import ImportedTrials
from skillbench.workspace.paths import workspace_beside


@command(ImportOptions)
async def aimport_results(sources: list[Path], context: RunContext[ImportOptions]) -> Outcome:
    """Make an iteration from files or folders of answers or grades. Further sources are further runs."""
    options = context.options
    if not options.skill:
        raise InputError(
            Problem("The skill is not named.", "Add --skill PATH, so that its evals can be read.")
        )
    skill = read_skill(options.skill, without=options.evals)
    suite = read_suite(skill, options.evals)
    wanted = chosen(suite.cases, trial_options(options), suite.path)
    excluded = {case.slug for case in suite.cases} - {case.slug for case in wanted}
    imported = ImportedTrials(suite.cases, excluded)
    for source in sources:
        imported.read(source)

    trials = imported.trials
    has_answers = any(trial.answer is not None for trial in trials.values())
    plan = Plan(
        name=skill.name,
        workspace=options.workspace or workspace_beside(options.skill),
        model=stored_model(_model_name(imported.models, options.label)),
        arms=_arms(trials.values()),
        cases=_cases_given(wanted, trials.values(), context.observer),
        grader=context.model(options.grader),
        judge=context.model(options.judge or options.grader) if options.compare and has_answers else None,
        options=trial_options(options, runs=max(trial.run for trial in trials.values())),
        own_solver=StoredSolver(trials),
    )
    return await pipeline.evaluate(checked([plan]), context)


import_results = blocking(aimport_results)


def _model_name(named_by_sources: Collection[str], label: str | None) -> str:
    """Return the name to report for the model: the label, or else the one that the sources give."""
    if len(named_by_sources) > 1 and not label:
        message = f"The sources name different models: {', '.join(sorted(named_by_sources))}."
        raise InputError(Problem(message, "Import each alone, or pool them under one --label."))
    return label or min(named_by_sources, default="unknown").removeprefix("imported/")


def _arms(trials: Iterable[Trial]) -> tuple[Arm, ...]:
    """Return the two arms. They hold no skill, since the version that answered is not known."""
    labels = sorted({trial.arm for trial in trials}, key=lambda label: (label != "with_skill", label))
    if len(labels) != 2 or labels[0] != "with_skill":
        mend = "Give with_skill and one baseline, in one command."
        raise InputError(Problem(f"The arms here are: {', '.join(labels)}.", mend))
    return tuple(map(Arm, labels))


def _cases_given(wanted: Sequence[Case], trials: Iterable[Trial], observer: Observer) -> tuple[Case, ...]:
    """Return the wanted cases that have trials, and warn of the others."""
    given = {trial.case for trial in trials}
    absent = [case.slug for case in wanted if case.slug not in given]
    if len(absent) == len(wanted):
        raise InputError(Problem("The sources hold nothing for the chosen cases.", "Widen --ids."))
    if absent:
        observer.announced(f"Nothing was given for these cases, which are left out: {', '.join(absent)}.")
    return tuple(case for case in wanted if case.slug in given)
