"""Finds the earlier iteration that a report sets beside its results."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from skillbench.core.errors import InputError
from skillbench.core.results import Metadata, Results
from skillbench.core.trial import Trial
from skillbench.stats.benchmark import PastBenchmark
from skillbench.stats.changes import CaseScores, case_scores
from skillbench.stats.comparability import last_alike, unlike
from skillbench.stats.lift import lift
from skillbench.workspace.feedback import Review
from skillbench.workspace.history import earlier_iterations, former_names, reviews_of, skill_and_model
from skillbench.workspace.iterations import Workspace
from skillbench.workspace.layout import iteration_of, result_folders
from skillbench.workspace.ledger import Ledger, LedgerRecord
from skillbench.workspace.reader import metadata_of, read_results


@dataclass(frozen=True, kw_only=True)
class Previous:
    """An earlier iteration on the same model. Its cases go by the names that they have now."""

    name: str
    metadata: Metadata
    trials: Mapping[str, Sequence[Trial]] = field(default_factory=dict)
    """The trials of the arm under test. There are none if only the ledger remembers the iteration."""
    scores: Mapping[str, CaseScores] = field(default_factory=dict)
    """The scores of each case. There are none unless the iteration is comparable."""
    skill_files: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class EarlierReviews:
    """What a reviewer wrote about each case of an earlier iteration."""

    name: str
    by_case: Mapping[str, list[Review]]


def previous_of(
    folder: Path, results: Results, history: Sequence[PastBenchmark] = (), chosen: Path | None = None
) -> Previous | None:
    """Read the chosen iteration, or else the last comparable one, or else the last on the same model."""
    if chosen:
        return _read(chosen, results)
    alike = last_alike(results.metadata, history)
    if isinstance(alike, LedgerRecord) and (iteration := iteration_of(folder)):
        return _recall(alike, Ledger(Workspace(iteration.parent)), results)
    wanted = f"iteration-{alike.metadata.iteration}" if alike else None
    newest_first = earlier_iterations(folder)[::-1]
    for earlier in sorted(newest_first, key=lambda path: path.name != wanted):
        with suppress(InputError):  # It was stopped before it wrote anything, or is in an unknown form.
            if previous := _read(earlier, results):
                return previous
    return None


def earlier_reviews(folder: Path, results: Results, chosen: Path | None = None) -> EarlierReviews | None:
    """Read the reviews of the chosen iteration, or else of the last one on the same model."""
    for earlier in [chosen] if chosen else reversed(earlier_iterations(folder)):
        with suppress(InputError):  # It was stopped before it wrote anything, or is in an unknown form.
            if found := _matching_folder(earlier, results.metadata):
                return EarlierReviews(earlier.name, reviews_of(found, results.prompts))
    return None


def _matching_folder(iteration: Path, now: Metadata) -> Path | None:
    """Find the folder of the same skill and model, or else one of the same model or of another tool."""
    folders = {folder: metadata_of(folder) for folder in result_folders(iteration)}
    same = (path for path, old in folders.items() if old and skill_and_model(old) == skill_and_model(now))
    same_model = (path for path, old in folders.items() if not old or old.model == now.model)
    return next(same, None) or next(same_model, None)


def _read(iteration: Path, results: Results) -> Previous | None:
    if not (folder := _matching_folder(iteration, results.metadata)):
        return None
    models = [each.results for each in read_results(folder)]
    if len(models) > 1:
        models = [each for each in models if each.metadata.model == results.metadata.model]
    if not models:
        return None
    old = models[0]
    names = former_names(old.prompts, results.prompts)
    is_comparable = (
        not unlike(old.metadata, results.metadata)
        and old.subject == results.subject
        and lift(old).verdict != "incomplete"
    )
    return Previous(
        name=iteration.name,
        metadata=old.metadata,
        trials={
            name: trials for name, former in names.items() if (trials := old.of(results.subject, former))
        },
        scores=_renamed(case_scores(old), results) if is_comparable else {},
        skill_files=old.skill_files,
    )


def _recall(record: LedgerRecord, ledger: Ledger, results: Results) -> Previous:
    return Previous(
        name=f"iteration-{record.metadata.iteration}",
        metadata=record.metadata,
        scores=_renamed(record.cases, results),
        skill_files=ledger.skill_files(record.metadata),
    )


def _renamed(old: Iterable[CaseScores], now: Results) -> dict[str, CaseScores]:
    """Key earlier scores by the names that their cases have now. A case with another prompt is left out."""
    by_name = {case.name: case for case in old}
    prompts = now.prompts
    names = former_names({name: case.prompt for name, case in by_name.items()}, prompts)
    found = {name: by_name[former] for name, former in names.items() if former in by_name}
    return {name: case for name, case in found.items() if case.prompt == prompts[name]}
