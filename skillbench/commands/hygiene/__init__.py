"""`hygiene`: which assertions discriminate, guard, flake, regress or never pass."""

import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from skillbench.commands.api import blocking, command
from skillbench.commands.hygiene import report
from skillbench.commands.hygiene.diagnosis import Diagnosis, diagnose, spare_failures, without_assertions
from skillbench.commands.hygiene.rewording import reword
from skillbench.commands.stored import needing_a_reply, of_one_skill, skill_beside, workspace_of
from skillbench.core.case import Suite
from skillbench.core.errors import InputError, Problem
from skillbench.core.keys import assertions_hash
from skillbench.core.observer import Observer
from skillbench.core.options import HygieneOptions
from skillbench.core.results import Metadata, Results
from skillbench.core.skill import Skill
from skillbench.loading.editing.assertions import places, revise_assertions
from skillbench.loading.skills import read_skill
from skillbench.loading.suites import read_suite
from skillbench.locales import Locale
from skillbench.runtime.access import check_model
from skillbench.runtime.context import RunContext
from skillbench.runtime.outcome import CommandResult
from skillbench.stats.comparability import unlike
from skillbench.stats.lift import lift
from skillbench.stats.sweep import UNKNOWN_MODEL
from skillbench.workspace.files import write
from skillbench.workspace.history import on_other_models


class Hygiene(CommandResult):
    """What `hygiene` returns."""

    assertions: tuple[Diagnosis, ...]
    lift_before: dict[str, float | None]
    """The lift on each model."""
    lift_after_pruning: dict[str, float | None]
    edited: Path | None


@command(HygieneOptions)
async def ahygiene(folders: list[Path], context: RunContext[HygieneOptions]) -> Hygiene:
    """Classify each assertion, over all the models and runs in some results of one skill."""
    options = context.options
    stored = of_one_skill(folders)
    folder = stored[0].folder
    named = [each.results for each in stored]
    earlier = [] if _names_iterations(folders) else list(on_other_models(stored))
    models = _complete([*named, *_comparable(earlier, named[0].metadata, context.observer)], context.observer)
    diagnoses = spare_failures(_diagnose(models, folder, context.locale), earlier)

    # The evals are checked before a review is paid for.
    skill = None
    suite = None
    if options.apply:
        skill = read_skill(options.skill or skill_beside(folder), without=options.evals)
        suite = _require_unchanged(read_suite(skill, options.evals), models[0])
    if options.review:
        grader = context.model(options.grader)
        context.graders.add(grader)
        await check_model(grader, context)
        with needing_a_reply():
            diagnoses = await reword(
                diagnoses, models[0], context.advice_client(grader, "review", workspace_of(folder))
            )
    edited, manual = _apply(diagnoses, skill, suite) if skill and suite else (None, [])

    before = _lifts(models, ())
    after = _lifts(models, {(each.eval_name, each.id) for each in diagnoses if each.prune})
    locale = context.locale
    return Hygiene(
        assertions=tuple(diagnoses),
        lift_before=before,
        lift_after_pruning=after,
        edited=edited,
        spend=context.spend,
        locale=locale,
        sections=[
            *report.classes(diagnoses, models, locale),
            report.wording(diagnoses, options.review, locale),
            report.pruning(diagnoses, before, after, edited, manual, locale),
        ],
    )


hygiene = blocking(ahygiene)


def _names_iterations(folders: Sequence[Path]) -> bool:
    """Whether the user named particular iterations, rather than a workspace."""
    return any(re.fullmatch(r"iteration-\d+", part) for each in folders for part in each.resolve().parts[-2:])


def _comparable(earlier: Sequence[Results], now: Metadata, observer: Observer) -> Iterator[Results]:
    """Yield the results that were measured like the current ones, and warn of the others."""
    for results in earlier:
        if results.metadata.skill_hash == now.skill_hash and not unlike(results.metadata, now):
            yield results
        else:
            observer.announced(
                f"{results.metadata.model} was run with other settings, so it is not counted. "
                "Assertions that failed on it will not be pruned."
            )


def _complete(models: Sequence[Results], observer: Observer) -> list[Results]:
    """Return the results that are complete, and warn of the others."""
    complete = [each for each in models if lift(each).verdict != "incomplete"]
    if not complete:
        raise InputError(Problem("These results are incomplete.", "Finish the run first."))
    for each in models:
        if each not in complete:
            observer.announced(f"{each.metadata.model} is left out, since its results are incomplete.")
    return complete


def _diagnose(models: Sequence[Results], folder: Path, locale: Locale) -> list[Diagnosis]:
    if differences := {what for other in models for what in unlike(other.metadata, models[0].metadata)}:
        what = ", ".join(locale(f"unlike.{each}") for each in sorted(differences))
        raise InputError(Problem(f"These results differ in {what}.", "Name results that do not."))
    if not (diagnoses := diagnose(models)):
        raise InputError(Problem("No assertion was graded in both arms.", "Finish the run first.", folder))
    return diagnoses


def _require_unchanged(suite: Suite, results: Results) -> Suite:
    """Refuse evals that differ from those that were measured. Other tools' results hold only the texts."""
    if measured_hash := results.metadata.assertions_hash:
        prompts = results.prompts
        measured_cases = [case for case in suite.cases if prompts.get(case.slug) == case.prompt]
        same = assertions_hash(measured_cases) == measured_hash
    else:
        texts = {(case.eval_name, each.text) for case in results.cases for each in case.assertions}
        same = texts <= places(suite).keys()
    if not same:
        message = "This file has changed since these results were made."
        raise InputError(Problem(message, "Run the benchmark again first.", suite.path))
    return suite


def _apply(diagnoses: Sequence[Diagnosis], skill: Skill, suite: Suite) -> tuple[Path | None, list[Diagnosis]]:
    """Edit the evals. Return the file if it changed, and the changes that only a person can make."""
    editable = places(suite)
    due = [each for each in diagnoses if each.prune or each.rewording]
    manual = [each for each in due if not editable.get((each.eval_name, each.text))]
    changes = {(each.eval_name, each.text): each.rewording for each in due if each not in manual}
    if not changes:
        return None, manual
    file, content = revise_assertions(skill, suite, changes)
    write(file, content)
    return file, manual


def _lifts(models: Sequence[Results], pruned: Collection[tuple[str, str]]) -> dict[str, float | None]:
    """Return the lift on each model, without the pruned assertions."""
    return {
        each.metadata.model or UNKNOWN_MODEL: lift(without_assertions(each, pruned)).estimate
        for each in models
    }
