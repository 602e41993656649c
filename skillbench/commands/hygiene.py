"""`hygiene`: which assertions discriminate, guard, flake, regress or never pass."""

from collections.abc import Collection, Sequence
from pathlib import Path

from skillbench.advisers.rewording import reword
from skillbench.analysis.hygiene import Diagnosis, diagnose, without
from skillbench.analysis.lift import lift
from skillbench.analysis.notes import unlike
from skillbench.commands.calling import blocking, taking
from skillbench.commands.stored import needing_a_reply, of_one_skill, skill_beside
from skillbench.errors import InputError, Problem
from skillbench.inputs.revising import revise_assertions
from skillbench.inputs.skill import Skill
from skillbench.inputs.skill_folder import read_skill
from skillbench.observer import Observer
from skillbench.options import HygieneOptions
from skillbench.pipeline.publishing import Conclusion
from skillbench.pipeline.session import Session
from skillbench.reports import audits
from skillbench.results import Results
from skillbench.settings import Settings
from skillbench.words import Words
from skillbench.workspace.files import write


class Hygiene(Conclusion):
    assertions: tuple[Diagnosis, ...]
    lift_before: dict[str, float | None]
    """By model."""
    lift_after_pruning: dict[str, float | None]
    edited: Path | None


@taking(HygieneOptions)
async def ahygiene(folders: list[Path], settings: Settings[HygieneOptions]) -> Hygiene:
    """Class each assertion over all the models and runs in some results of one skill."""
    options, stored = settings.options, of_one_skill(folders)
    folder, models = stored[0].folder, _complete([each.results for each in stored], options.observer)
    found, grader = _diagnosed(models, folder, settings.words), settings.model(options.grader)
    skill = (
        read_skill(options.skill or skill_beside(folder), without=options.evals) if options.apply else None
    )
    async with Session(options, graders=[grader]) as session:
        if options.review:
            tab = (await session.errand(grader, folder)).tab(grader, "review")
            with needing_a_reply():
                found = await reword(found, models[0], tab)
    edited = _apply(found, skill, options.evals) if skill else None
    before, after = _lifts(models, ()), _lifts(models, {(d.eval_name, d.id) for d in found if d.prune})
    return Hygiene(
        assertions=tuple(found),
        lift_before=before,
        lift_after_pruning=after,
        edited=edited,
        spend=session.board.spend,
        words=settings.words,
        sections=audits.hygiene(found, models[0], before, after, edited, options.review, settings.words),
    )


hygiene = blocking(ahygiene)


def _complete(models: Sequence[Results], observer: Observer) -> list[Results]:
    whole = [each for each in models if lift(each).verdict != "incomplete"]
    if not whole:
        raise InputError(Problem("These results are incomplete.", "Finish the run first."))
    for each in (each for each in models if each not in whole):
        observer.announced(f"{each.metadata.model} is left out, since its results are incomplete.")
    return whole


def _diagnosed(models: Sequence[Results], folder: Path, words: Words) -> list[Diagnosis]:
    if differences := {what for other in models for what in unlike(other.metadata, models[0].metadata)}:
        what = ", ".join(words(f"unlike.{each}") for each in sorted(differences))
        raise InputError(Problem(f"These results differ in {what}.", "Name results that do not."))
    if not (found := diagnose(models)):
        raise InputError(Problem("No assertion was graded in both arms.", "Finish the run first.", folder))
    return found


def _apply(found: Sequence[Diagnosis], skill: Skill, evals: Path | None) -> Path | None:
    changes = {(d.eval_name, d.text): d.rewording for d in found if d.prune or d.rewording}
    if not changes:
        return None
    file, content = revise_assertions(skill, evals, changes)
    write(file, content)
    return file


def _lifts(models: Sequence[Results], pruned: Collection[tuple[str, str]]) -> dict[str, float | None]:
    return {each.metadata.model or "?": lift(without(each, pruned)).estimate for each in models}
