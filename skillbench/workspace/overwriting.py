"""Finds out whether writing results into a folder would lose any that it holds."""

from collections.abc import Sequence
from pathlib import Path

from skillbench.core.errors import InputError
from skillbench.core.results import Results
from skillbench.core.trial import Trial
from skillbench.workspace.reader import read_results

# In these states the text of a trial is no answer, so nothing is lost when it is replaced.
UNANSWERED = ("failed", "empty", "superseded", "missing")


def would_lose_results(folder: Path, results: Sequence[Results]) -> bool:
    """Whether the folder holds an answer, a grade or an A/B result that the new results lack or change.

    Continuing an iteration normally only adds to it. It does not when the journal that made the folder is
    gone, as in a new clone, or when a new version of the model answers.
    """
    if not any(path.is_dir() for path in folder.iterdir()):
        return False
    try:
        stored = [each.results for each in read_results(folder)]
    except InputError:
        return any(folder.rglob("response.md"))
    new = {each.metadata.model: each for each in results}
    return any(old.metadata.model not in new or _loses(old, new[old.metadata.model]) for old in stored)


def _loses(old: Results, new: Results) -> bool:
    """Whether one model's new results lack or change anything in its old ones."""
    trials = {(trial.case, trial.arm, trial.run): trial for trial in new.trials}
    for before in old.trials:
        if before.answer is None or before.state in UNANSWERED:
            continue
        now = trials.get((before.case, before.arm, before.run))
        if not now or not _keeps(before, now):
            return True
    orders = {comparison.case: comparison.orders for comparison in new.comparisons}
    return any(each.orders and each.orders != orders.get(each.case) for each in old.comparisons)


def _keeps(before: Trial, now: Trial) -> bool:
    """Whether a trial still has the same answer, files, grades and rating."""
    same_answer = before.answer == now.answer and _files(before) == _files(now)
    keeps_grades = _verdicts(before) <= _verdicts(now) and before.rating in (None, now.rating)
    return same_answer and keeps_grades


def _files(trial: Trial) -> dict[str, bytes]:
    return {output.path: output.source.read_bytes() for output in trial.outputs}


def _verdicts(trial: Trial) -> set[tuple[str, bool]]:
    return {(grade.id, grade.passed) for grade in trial.grades}
