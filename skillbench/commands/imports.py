"""`import`: grade and compare answers that were made elsewhere, or aggregate grades that were."""

from dataclasses import replace
from pathlib import Path

from skillbench.commands.calling import blocking, taking
from skillbench.core.arm import Arm
from skillbench.core.errors import InputError, Problem
from skillbench.core.options import ImportOptions, TrialOptions
from skillbench.loading.settings import Settings
from skillbench.loading.skills import read_skill
from skillbench.loading.suites import read_suite
from skillbench.pipeline.experiment import Experiment, Outcome
from skillbench.planning.plan import Plan
from skillbench.planning.planner import checked
from skillbench.planning.selection import chosen
from skillbench.workspace.imported import ARMS, Outside
from skillbench.workspace.paths import workspace_beside
from skillbench_providers.catalog import Model, Vendor
from skillbench_providers.pricing import Prices


@taking(ImportOptions)
async def aimport_results(sources: list[Path], settings: Settings[ImportOptions]) -> Outcome:
    """Make an iteration of files or folders of answers or grades. Further sources are further runs."""
    options = settings.options
    if not options.skill:
        raise InputError(
            Problem("The skill is not named.", "Add --skill PATH, so that its evals can be read.")
        )
    skill = read_skill(options.skill, without=options.evals)
    suite = read_suite(skill, options.evals)
    shared = TrialOptions(
        **{k: v for k, v in vars(options).items() if k in TrialOptions.__dataclass_fields__}
    )
    wanted = chosen(suite.cases, shared, suite.path)
    outside = Outside(suite.cases, {case.slug for case in suite.cases} - {case.slug for case in wanted})
    for source in sources:
        outside.read(source)
    if len(outside.models) > 1 and not options.label:
        message = f"The sources name different models: {', '.join(sorted(outside.models))}."
        raise InputError(Problem(message, "Import each alone, or pool them under one --label."))
    label = options.label or min(outside.models, default="unknown").removeprefix("imported/")
    arms = [arm for arm in dict.fromkeys(ARMS.values()) if any(key[1] == arm for key in outside.trials)]
    if len(arms) != 2 or arms[0] != "with_skill":
        raise InputError(
            Problem(
                f"The arms here are: {', '.join(arms)}.", "Give with_skill and one baseline, in one command."
            )
        )
    present = {slug for slug, _, _ in outside.trials}
    if not (cases := tuple(case for case in wanted if case.slug in present)):
        raise InputError(Problem("Nothing was given for these cases.", "Widen --ids."))
    if absent := [case.slug for case in wanted if case.slug not in present]:
        options.observer.announced(
            f"Nothing was given for these cases, which are left out: {', '.join(absent)}."
        )
    answered = any(trial.answer is not None for trial in outside.trials.values())
    plan = Plan(
        name=skill.name,
        workspace=options.workspace or workspace_beside(options.skill),
        cases=cases,
        # Which version of the skill they were made with is not known.
        arms=tuple(map(Arm, arms)),
        model=Model("imported", label, None, Vendor("", free=True), Prices("")),
        grader=settings.model(options.grader),
        judge=settings.model(options.judge or options.grader) if options.compare and answered else None,
        options=replace(shared, runs=max(run for _, _, run in outside.trials)),
        given=outside.trials,
    )
    async with Experiment(checked([plan])) as experiment:
        return experiment.publish(await experiment.measure())


import_results = blocking(aimport_results)
