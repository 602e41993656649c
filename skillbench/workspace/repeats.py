"""Recognises a command that only replayed the last iteration, whose results need not be stored twice."""

from collections.abc import Sequence
from contextlib import suppress

from skillbench.core.errors import InputError
from skillbench.core.results import Results
from skillbench.stats.aggregate import aggregate
from skillbench.workspace.iterations import Iteration
from skillbench.workspace.overwriting import would_lose_results
from skillbench.workspace.reader import read_results
from skillbench.workspace.recency import latest_first

STAMPS = {"iteration", "timestamp", "commit", "dirty"}


def repeated_iteration(new: Iteration, results: Sequence[Results]) -> tuple[Iteration, list[Results]] | None:
    """Return the iteration that was written last and what it holds, if the results are the same again."""
    is_continued = any(path.is_dir() for path in new.folder.iterdir())
    if is_continued or any(not each.spend or each.spend.calls for each in results):
        return None
    latest = next((folder for folder in latest_first(new.workspace) if folder != new.folder), None)
    last = next((each for each in new.workspace.iterations() if each.folder == latest), None)
    if not last or not last.marker.finished or last.marker.plan != new.marker.plan:
        return None
    with suppress(InputError):  # It is damaged, so the results are written anew.
        stored = [each.results for each in read_results(last.folder)]
        is_same = list(map(_content, stored)) == list(map(_content, results))
        if is_same and not would_lose_results(last.folder, results):
            return last, stored
    return None


def _content(results: Results) -> object:
    """Return all that a reader would see of some results, apart from their date and their bill."""
    figures = aggregate(results).model_dump(exclude={"spend": True, "metadata": STAMPS})
    answers = {(trial.case, trial.arm, trial.run): trial.answer for trial in results.trials}
    return figures, answers, results.cases, dict(results.skill_files), results.half_written
