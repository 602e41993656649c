"""`calibrate`: how often is a grader right, by the user's own labels?"""

from collections.abc import Mapping, Sequence
from pathlib import Path

from skillbench.commands.api import blocking, command
from skillbench.commands.calibrate import report
from skillbench.commands.calibrate.labels import LabelledAnswers, from_feedback, from_file, from_pairs
from skillbench.commands.regrading import failure, grade_again, workspace_for_gradings
from skillbench.commands.stored import of_one_skill
from skillbench.core.errors import InputError, Problem
from skillbench.core.options import DEFAULT_GRADER, CalibrateOptions, listed
from skillbench.core.results import Results
from skillbench.loading.labels import read_labels
from skillbench.runtime.context import RunContext
from skillbench.runtime.outcome import CommandResult
from skillbench.stats.agreement import verdicts_of, was_stopped
from skillbench.stats.calibration import (
    Disagreement,
    GraderScore,
    JudgeScore,
    Split,
    cheapest_good,
    disagreements,
    is_enough,
    score_grader,
    score_judge,
    splits,
    verdict_survives,
)
from skillbench.stats.lift import Lift, lift
from skillbench.workspace.iterations import Workspace
from skillbench.workspace.paths import workspace_beside
from skillbench_providers.catalog import Model

UNKNOWN_GRADER = "unknown"


class Calibration(CommandResult):
    """What `calibrate` returns."""

    labels: int
    hand_picked: int = 0
    """How many of the labels are marks, which are no random sample."""
    graders: tuple[GraderScore, ...] = ()
    judges: tuple[JudgeScore, ...] = ()
    """The scores on a file of labelled pairs."""
    cheapest_good: str | None = None
    disagreements: tuple[Disagreement, ...] = ()
    splits: tuple[Split, ...] = ()
    verdict_survives: bool | None = None
    """Whether every grader gives the stored verdicts. It is None if that was not tried, or is unknown."""


@command(CalibrateOptions)
async def acalibrate(paths: list[Path], context: RunContext[CalibrateOptions]) -> Calibration:
    """Score each `grader` against a labels file, or against the labels and marks of stored results."""
    if missing := [path for path in paths if not path.exists()]:
        raise InputError(
            *(Problem("There is no such file or folder.", "Check the path.", path) for path in missing)
        )
    if len(paths) > 1 and any(path.is_file() for path in paths):
        raise InputError(
            Problem("This command takes one labels file, or folders.", "Join the files into one.")
        )
    if paths[0].is_file():
        return await _on_file(paths[0], context)
    return await _on_results(paths, context)


calibrate = blocking(acalibrate)


async def _on_file(path: Path, context: RunContext[CalibrateOptions]) -> Calibration:
    file = read_labels(path)
    graders = _graders(context, [DEFAULT_GRADER])
    workspace = Workspace(context.options.workspace or workspace_beside(path))
    workspace.create()
    if file.pairs:
        results, winners = from_pairs(path.name, file.pairs)
        judged = await grade_again([results], graders, workspace, context, compare=True)
        return _judges_scored(winners, judged, context)
    labelled = from_file(path.name, file.verdicts)
    return _graders_scored(
        labelled, await grade_again(labelled.results, graders, workspace, context), context
    )


async def _on_results(paths: Sequence[Path], context: RunContext[CalibrateOptions]) -> Calibration:
    stored = of_one_skill(paths)
    labelled = from_feedback(stored, context.locale)
    if not labelled.labels:
        mend = "Label some in the Label view of `skillbench view`, or name a labels file."
        raise InputError(Problem("None of the grader's verdicts here has a label or a mark.", mend, paths[0]))

    first_graders = list(
        dict.fromkeys(results.metadata.grader or UNKNOWN_GRADER for results in labelled.results)
    )
    own_name = " + ".join(first_graders)
    named = _graders(context, [])
    # The stored verdicts are those that the lift rests on, so their grader is not asked again.
    graded = {own_name: list(labelled.results)}
    if others := [grader for grader in named if grader.name != own_name]:
        workspace = workspace_for_gradings(stored[0].folder, context)
        graded |= await grade_again(labelled.results, others, workspace, context)
    chosen = {grader.name: graded[grader.name] for grader in named} or graded
    return _graders_scored(labelled, chosen, context, stored_grader=own_name)


def _graders(context: RunContext[CalibrateOptions], default: list[str]) -> list[Model]:
    return list(dict.fromkeys(map(context.model, listed(context.options.grader) or default)))


def _graders_scored(
    labelled: LabelledAnswers,
    graded: Mapping[str, Sequence[Results]],
    context: RunContext[CalibrateOptions],
    stored_grader: str | None = None,
) -> Calibration:
    """Score the graders. `stored_grader` is the one that gave a workspace's own verdicts."""
    locale = context.locale
    asked = {name: each for name, each in graded.items() if name != stored_grader}
    errors = {name: failure(each, locale) for name, each in asked.items()}
    scores = [
        score_grader(name, labelled.labels, each, errors.get(name, "")) for name, each in graded.items()
    ]
    verdicts = {score.model: verdicts_of(graded[score.model]) for score in scores if score.complete}
    wrong = disagreements(labelled.labels, labelled.places, verdicts)

    lifts = {}
    if stored_grader:
        lifts = {name: _lifts(each) for name, each in {stored_grader: labelled.results, **graded}.items()}
        scores = [score.model_copy(update={"lifts": lifts[score.model]}) for score in scores]
        verdicts = {stored_grader: verdicts_of(labelled.results), **verdicts}
    split = splits(list(verdicts.values()))
    survives = verdict_survives(list(lifts.values()))
    # A grader may finish the labelled answers and fail on the rest, which leaves the lift under it unknown.
    has_left_work = any(_has_left_work(each, labelled.results) for each in asked.values())
    return Calibration(
        labels=len(labelled.labels),
        hand_picked=labelled.hand_picked,
        graders=tuple(scores),
        cheapest_good=cheapest_good(scores),
        disagreements=tuple(wrong),
        splits=tuple(split),
        verdict_survives=survives,
        complete=all(score.complete for score in scores) and not has_left_work,
        spend=context.spend,
        locale=locale,
        sections=[
            report.graders(scores, len(labelled.labels), labelled.hand_picked, locale),
            *report.lifts(lifts, survives, locale),
            *report.disagreements(wrong, locale),
            *report.splits(split, locale),
        ],
    )


def _judges_scored(
    winners: Mapping[str, str | None],
    judged: Mapping[str, Sequence[Results]],
    context: RunContext[CalibrateOptions],
) -> Calibration:
    locale = context.locale
    scores = [score_judge(name, winners, each[0], failure(each, locale)) for name, each in judged.items()]
    return Calibration(
        labels=len(winners),
        judges=tuple(scores),
        complete=all(score.complete for score in scores) and not any(map(was_stopped, judged.values())),
        spend=context.spend,
        locale=locale,
        sections=[report.judges(scores, len(winners), locale)],
    )


def _lifts(graded: Sequence[Results]) -> dict[str, Lift]:
    """Return the lift of each model under test, with its iteration if the model is there twice."""
    names = [results.metadata.model or "?" for results in graded]
    return {
        name if names.count(name) == 1 else f"{name} ({results.metadata.iteration})": lift(results)
        for name, results in zip(names, graded, strict=True)
    }


def _has_left_work(graded: Sequence[Results], stored: Sequence[Results]) -> bool:
    return was_stopped(graded) or not is_enough(len(verdicts_of(graded)), len(verdicts_of(stored)))
