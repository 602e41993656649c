"""`hygiene`: which assertions discriminate, guard, flake, regress or never pass."""

import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from skillbench.advisers.rewording import reword
from skillbench.commands.calling import blocking, taking
from skillbench.commands.diagnosis import Diagnosis, diagnose, sparing, without
from skillbench.commands.stored import needing_a_reply, of_one_skill, skill_beside
from skillbench.core.case import Suite
from skillbench.core.errors import InputError, Problem
from skillbench.core.observer import Observer
from skillbench.core.options import HygieneOptions
from skillbench.core.results import Metadata, Results
from skillbench.core.skill import Skill
from skillbench.loading.editing.assertions import places, revise_assertions
from skillbench.loading.settings import Settings
from skillbench.loading.skills import read_skill
from skillbench.loading.suites import read_suite
from skillbench.locales import Locale
from skillbench.pipeline.publishing import CommandResult
from skillbench.pipeline.session import Session
from skillbench.planning.plan import assertions_hash
from skillbench.reports import audits
from skillbench.stats.comparability import unlike
from skillbench.stats.lift import lift
from skillbench.workspace.files import write
from skillbench.workspace.history import on_other_models


class Hygiene(CommandResult):
    assertions: tuple[Diagnosis, ...]
    lift_before: dict[str, float | None]
    """By model."""
    lift_after_pruning: dict[str, float | None]
    edited: Path | None


@taking(HygieneOptions)
async def ahygiene(folders: list[Path], settings: Settings[HygieneOptions]) -> Hygiene:
    """Class each assertion over all the models and runs in some results of one skill."""
    options, stored = settings.options, of_one_skill(folders)
    named, folder = [each.results for each in stored], stored[0].folder
    earlier = [] if _names_iterations(folders) else list(on_other_models(stored))
    models = _complete([*named, *_alike(earlier, named[0].metadata, options.observer)], options.observer)
    found = sparing(_diagnosed(models, folder, settings.locale), earlier)
    grader = settings.model(options.grader)
    skill = (
        read_skill(options.skill or skill_beside(folder), without=options.evals) if options.apply else None
    )
    suite = _unchanged(read_suite(skill, options.evals), models[0]) if skill else None
    async with Session(options, graders=[grader]) as session:
        if options.review:
            tab = (await session.errand(grader, folder)).tab(grader, "review")
            with needing_a_reply():
                found = await reword(found, models[0], tab)
    edited, left = _apply(found, skill, suite) if skill and suite else (None, [])
    before, after = _lifts(models, ()), _lifts(models, {(d.eval_name, d.id) for d in found if d.prune})
    return Hygiene(
        assertions=tuple(found),
        lift_before=before,
        lift_after_pruning=after,
        edited=edited,
        spend=session.board.spend,
        locale=settings.locale,
        sections=audits.hygiene(
            found, models[0], before, after, edited, left, options.review, settings.locale
        ),
    )


hygiene = blocking(ahygiene)


def _names_iterations(folders: Sequence[Path]) -> bool:
    return any(re.fullmatch(r"iteration-\d+", part) for each in folders for part in each.resolve().parts[-2:])


def _alike(earlier: Sequence[Results], now: Metadata, observer: Observer) -> Iterator[Results]:
    for results in earlier:
        if results.metadata.skill_hash == now.skill_hash and not unlike(results.metadata, now):
            yield results
        else:
            model = results.metadata.model
            observer.announced(
                f"{model} was measured otherwise. It only keeps what failed on it from pruning."
            )


def _complete(models: Sequence[Results], observer: Observer) -> list[Results]:
    whole = [each for each in models if lift(each).verdict != "incomplete"]
    if not whole:
        raise InputError(Problem("These results are incomplete.", "Finish the run first."))
    for each in (each for each in models if each not in whole):
        observer.announced(f"{each.metadata.model} is left out, since its results are incomplete.")
    return whole


def _diagnosed(models: Sequence[Results], folder: Path, locale: Locale) -> list[Diagnosis]:
    if differences := {what for other in models for what in unlike(other.metadata, models[0].metadata)}:
        what = ", ".join(locale(f"unlike.{each}") for each in sorted(differences))
        raise InputError(Problem(f"These results differ in {what}.", "Name results that do not."))
    if not (found := diagnose(models)):
        raise InputError(Problem("No assertion was graded in both arms.", "Finish the run first.", folder))
    return found


def _unchanged(suite: Suite, results: Results) -> Suite:
    """What was never measured must not be pruned. Other tools' results tell only the assertions' texts."""
    if measured := results.metadata.assertions_hash:
        prompts = {case.eval_name: case.prompt for case in results.cases}
        same = assertions_hash(c for c in suite.cases if prompts.get(c.slug) == c.prompt) == measured
    else:
        same = {(c.eval_name, a.text) for c in results.cases for a in c.assertions} <= places(suite).keys()
    if not same:
        mend = "Run the benchmark again first."
        raise InputError(Problem("It has changed since these results.", mend, suite.path))
    return suite


def _apply(found: Sequence[Diagnosis], skill: Skill, suite: Suite) -> tuple[Path | None, list[Diagnosis]]:
    """The file if it was edited, and the changes that only a person can make."""
    due, known = [d for d in found if d.prune or d.rewording], places(suite)
    left = [d for d in due if not known.get((d.eval_name, d.text))]
    if not (changes := {(d.eval_name, d.text): d.rewording for d in due if d not in left}):
        return None, left
    file, content = revise_assertions(skill, suite, changes)
    write(file, content)
    return file, left


def _lifts(models: Sequence[Results], pruned: Collection[tuple[str, str]]) -> dict[str, float | None]:
    return {each.metadata.model or "?": lift(without(each, pruned)).estimate for each in models}
