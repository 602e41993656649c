"""Works out what another tool's result folder does not record: its arms, its metadata and its A/B order."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from skillbench.core.errors import InputError, Problem
from skillbench.core.results import ArmRecord, Metadata, Order
from skillbench.workspace.layout import TrialFolder, arm_labels, standard_arm
from skillbench.workspace.schemas import AbFile, SummaryFile


def foreign_arms(folder: Path, found: Sequence[TrialFolder]) -> dict[str, str]:
    """Map the names of another tool's arms to our labels, the arm under test first."""
    names = sorted({each.arm for each in found})
    if len(names) < 2 or not all(map(standard_arm, names)):
        mend = "Name them with_skill and without_skill (or old_skill), so that the baseline is known."
        raise InputError(Problem(f"The arms found are: {', '.join(names)}.", mend, folder))
    return arm_labels(names)


def guess_metadata(
    folder: Path,
    model: str | None,
    found: Sequence[TrialFolder],
    summaries: Mapping[str, SummaryFile],
    labels: Mapping[str, str],
) -> Metadata:
    """Guess how the results were measured, from the folder's name and its summaries."""
    summary = next(iter(summaries.values()), SummaryFile())
    place = folder.resolve()
    number = place.name.removeprefix("iteration-")
    is_placeholder = (summary.model or "").startswith("<")  # As in "<model-name>".
    return Metadata(
        skill_name=summary.skill or place.parent.name.removesuffix("-workspace"),
        iteration=int(number) if number.isdecimal() else None,
        timestamp=summary.timestamp,
        model=model or (None if is_placeholder else summary.model),
        arms=tuple(ArmRecord(label=label) for label in labels.values()),
        runs_per_configuration=max(each.run for each in found),
    )


def single_order(file: AbFile, arms: Sequence[str]) -> tuple[Order, ...]:
    """Read another tool's comparison, which was judged in one order only."""
    if len(file.scores) != 2 or not file.a_is:
        return ()
    a_is_baseline = standard_arm(file.a_is) in ("without_skill", "old_skill")
    a, b = (arms[-1], arms[0]) if a_is_baseline else (arms[0], arms[-1])
    return (Order(first=a, scores={a: file.scores["A"], b: file.scores["B"]}, reasoning=file.reasoning),)
