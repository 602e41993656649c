"""Read, merge and save a reviewer's notes, approvals, marks and labels.

Feedback comes from feedback.json, from files exported by a review page, and from pages that are open.
Any of them may be out of date, so none replaces another: they are merged edit by edit.
viewer/scripts/feedback.js follows the same rules, for pages that have no server.
"""

import hashlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import reduce
from pathlib import Path
from typing import Any, Self, TypeVar

from filelock import FileLock
from pydantic import ConfigDict, Field, model_validator

from skillbench.core.errors import InputError
from skillbench.core.results import Metadata, Results
from skillbench.stats.correction import Item
from skillbench.workspace.files import write_json
from skillbench.workspace.layout import SWEEP_WORKSPACE, standard_arm
from skillbench.workspace.schemas import read_stored
from skillbench_providers.types import Frozen

FILE_NAME = "feedback.json"
EXPORTS = "feedback[- (]*.json"
"""Matches the names that a page gives its exports, and a browser's `feedback (1).json`."""
LOCK_NAME = ".feedback.lock"


class Note(Frozen):
    """The text of a note, as one page last wrote it."""

    text: str
    timestamp: str | None = None
    version: dict[str, int]
    """A version vector: for each page that edited the note, how many of its edits this text is based on."""

    def includes(self, other: "Note") -> bool:
        """Return whether this note's author had seen the other note, which it therefore replaces."""
        return all(self.version.get(page, 0) >= count for page, count in other.version.items())


class Record(Frozen):
    """Base of reviews, marks and labels. Fields that other tools add are kept."""

    model_config = ConfigDict(extra="allow")

    timestamp: str | None = None
    benchmark: str | None = Field(None, exclude=True)
    """In an export, which can cover a whole sweep, the `benchmark_id` of the results that this is about."""


class Review(Record):
    """The note on one case, and whether the case is approved."""

    run_id: str
    """`eval-<case>`. Other tools append the arm and the run."""
    feedback: str = ""
    approved: bool = False
    approved_at: str | None = None
    """When the approval was last given or taken back."""
    notes: tuple[Note, ...] = ()
    """The parts of `feedback`. There are several when their authors had not seen each other's text."""

    def merge(self, other: "Review") -> "Review":
        """Return a review with the later approval, and every note that no later edit has replaced."""
        notes = _current_notes([*self.versioned_notes(), *other.versioned_notes()])
        approval = max(self, other, key=lambda review: (_parse_time(review.approval_time()), review.approved))
        merged = {
            "feedback": _join_notes(notes),
            "timestamp": max(other.timestamp, self.timestamp, key=_parse_time),
            "approved": approval.approved,
            "approved_at": approval.approval_time(),
            "notes": notes,
        }
        return Review.model_validate(other.model_dump() | self.model_dump() | merged)

    def versioned_notes(self) -> tuple[Note, ...]:
        """Return the notes. Text that was written by hand or by another tool counts as a new version."""
        if self.feedback == _join_notes(self.notes):
            return self.notes
        version = {hashlib.sha256(self.feedback.encode()).hexdigest()[:8]: 1}
        for note in self.notes:
            version |= {page: max(count, version.get(page, 0)) for page, count in note.version.items()}
        return (Note(text=self.feedback, timestamp=self.timestamp, version=version),)

    def approval_time(self) -> str | None:
        """Return when the approval last changed, or None if it was never given."""
        return self.approved_at or (self.timestamp if self.approved else None)


class MarkedVerdict(Record):
    """Says which verdict a mark or a label is on."""

    case: str
    arm: str
    run: int
    assertion: str
    model: str | None = None
    """Tells verdicts apart where several models share a folder."""

    @property
    def key(self) -> tuple[object, ...]:
        return self.case, self.arm, self.run, self.assertion, self.model


class Mark(MarkedVerdict):
    """Whether a reviewer finds one verdict right or wrong."""

    right: bool


class Label(MarkedVerdict):
    """Whether an answer passes an assertion, said of a random item without seeing its arm or its verdict."""

    passed: bool


M = TypeVar("M", bound=MarkedVerdict)


class Feedback(Frozen):
    """The content of feedback.json, or of an export."""

    model_config = ConfigDict(extra="allow")

    reviews: tuple[Review, ...] = ()
    marks: tuple[Mark, ...] = ()
    withdrawn_marks: tuple[MarkedVerdict, ...] = ()
    """Kept so that an older export cannot bring them back."""
    labels: tuple[Label, ...] = ()
    status: str = "unreviewed"

    @model_validator(mode="before")
    @classmethod
    def _from_flat_map(cls, data: Any) -> Any:
        if isinstance(data, dict) and not data.keys() & cls.model_fields.keys():
            return {"reviews": [{"run_id": slug, "feedback": note} for slug, note in data.items()]}
        return data

    def by_case(self, cases: Sequence[str]) -> dict[str, list[Review]]:
        """Group the reviews by case. A review belongs to the longest case name that starts its `run_id`."""
        found: dict[str, list[Review]] = {}
        for review in self.reviews:
            name = review.run_id.removeprefix("eval-")
            if owners := [case for case in cases if f"{name}-".startswith(f"{case}-")]:
                found.setdefault(max(owners, key=len), []).append(review)
        return found

    def is_about(self, cases: Sequence[str]) -> bool:
        """Return whether every review, mark and label is on one of these cases."""
        named = {review.run_id.removeprefix("eval-") for review in self.reviews}
        named |= {mark.case for mark in (*self.marks, *self.withdrawn_marks, *self.labels)}
        return named <= set(cases)

    def grader_marks(self, results: Results) -> list[Mark]:
        """Return the marks on the grader's verdicts. A mark on a typed check says nothing of the grader."""
        checks = {
            (trial.case, trial.arm, trial.run, grade.id)
            for trial in results.trials
            for grade in trial.grades
            if grade.basis == "check"
        }
        return [mark for mark in self.marks if (mark.case, mark.arm, mark.run, mark.assertion) not in checks]

    def labels_on(self, results: Results) -> dict[Item, bool]:
        """Return the labels on one model's answers."""
        return {
            Item(label.case, label.arm, label.run, label.assertion): label.passed
            for label in self.labels
            if label.model in (None, results.metadata.model)
        }

    def merge(self, other: "Feedback") -> Self:
        """Return this feedback with the other's edits added. Of two marks on one verdict, the later stays."""
        reviews: dict[str, Review] = {}
        for review in self.reviews:
            known = reviews.get(review.run_id)
            reviews[review.run_id] = known.merge(review) if known else review
        for review in other.reviews:
            known = reviews.get(review.run_id) or Review(run_id=review.run_id)
            reviews[review.run_id] = known.merge(review)

        marks = _latest([*other.marks, *other.withdrawn_marks, *self.marks, *self.withdrawn_marks])
        merged = {
            "reviews": tuple(reviews.values()),
            "marks": tuple(mark for mark in marks if isinstance(mark, Mark)),
            "withdrawn_marks": tuple(mark for mark in marks if not isinstance(mark, Mark)),
            "labels": _latest([*other.labels, *self.labels]),
        }
        return self.model_copy(update=merged)

    def for_page(self) -> dict[str, Any]:
        """Return this feedback as JSON data, with a version on each note and a time on each approval."""
        versioned = self.model_copy(
            update={"reviews": tuple(review.merge(review) for review in self.reviews)}
        )
        return versioned.model_dump(mode="json", exclude_unset=True)

    def with_status(self, cases: Sequence[str]) -> Self:
        """Return this feedback as `complete` if every case has a note or an approval, else `in_progress`."""
        reviewed = {review.run_id for review in self.reviews if review.approved or review.feedback.strip()}
        complete = all(f"eval-{case}" in reviewed for case in cases)
        return self.model_copy(update={"status": "complete" if complete else "in_progress"})


class _BenchmarkFile(Frozen):
    metadata: Metadata


def benchmark_id(metadata: Metadata) -> str:
    """Return a name for one skill's results on one model, which stays the same if their folder moves."""
    parts = metadata.skill_name, metadata.model, metadata.iteration, metadata.timestamp
    return " ".join(str(part) for part in parts if part)


def read_feedback(folder: Path) -> Feedback:
    """Read a result folder's feedback.json, merged with the exports that are about its results."""
    saved = read_stored(Feedback, folder / FILE_NAME) or Feedback()
    return reduce(Feedback.merge, _read_exports(folder.resolve()), saved)


def feedback_on(folder: Path, results: Results) -> Feedback:
    """Read a folder's feedback, with our name for each arm that a mark calls by another tool's."""
    feedback = read_feedback(folder)
    arms = results.arms

    def renamed(marks: Sequence[M]) -> tuple[M, ...]:
        names = (mark.arm if mark.arm in arms else standard_arm(mark.arm) or mark.arm for mark in marks)
        return tuple(mark.model_copy(update={"arm": name}) for mark, name in zip(marks, names, strict=True))

    if all(mark.arm in arms for mark in feedback.marks):
        return feedback
    update = {"marks": renamed(feedback.marks), "withdrawn_marks": renamed(feedback.withdrawn_marks)}
    # Merging keeps only the later of two marks that now name the same arm.
    return feedback.model_copy(update=update).merge(Feedback())


def save_feedback(folder: Path, edits: Feedback, cases: Sequence[str]) -> Feedback:
    """Merge edits into a folder's feedback.json, and return all that it then holds."""
    with FileLock(folder / LOCK_NAME):  # Another `view` may be saving to the same folder.
        merged = read_feedback(folder).merge(edits).with_status(cases)
        write_json(folder / FILE_NAME, merged.model_dump(mode="json", exclude_unset=True))
    return merged


def _find_exports(folder: Path) -> set[Path]:
    """Return the exports in a result folder, and those beside the pages of the sweeps that may include it."""
    paths = set(folder.glob(EXPORTS))
    if (folder.parent / "sweep.json").is_file():
        paths.update(folder.parent.glob(f"*/{EXPORTS}"))  # In the folders of the other models.
    for parent in folder.parents:
        if (parent / "sweep.json").is_file():
            paths.update(parent.glob(EXPORTS))
        if (tree_sweep := parent / SWEEP_WORKSPACE).is_dir():
            paths.update(tree_sweep.glob(EXPORTS), tree_sweep.glob(f"*/{EXPORTS}"))
    return paths


def _read_exports(folder: Path) -> Iterable[Feedback]:
    """Yield what each export says about the results in this folder."""
    paths = _find_exports(folder)
    if not paths:
        return

    own_id = _read_benchmark_id(folder)

    def belongs_here(record: Record, path: Path) -> bool:
        if record.benchmark and own_id:
            return record.benchmark == own_id
        return path.parent == folder

    for path in sorted(paths):
        export = read_stored(Feedback, path) or Feedback()
        yield Feedback(
            reviews=tuple(review for review in export.reviews if belongs_here(review, path)),
            marks=tuple(mark for mark in export.marks if belongs_here(mark, path)),
            withdrawn_marks=tuple(mark for mark in export.withdrawn_marks if belongs_here(mark, path)),
            labels=tuple(label for label in export.labels if belongs_here(label, path)),
        )


def _read_benchmark_id(folder: Path) -> str | None:
    """Return the folder's `benchmark_id`, or None if another tool wrote the folder."""
    with suppress(InputError):
        if stored := read_stored(_BenchmarkFile, folder / "benchmark.json"):
            return benchmark_id(stored.metadata)
    return None


def _latest(records: Iterable[M]) -> tuple[M, ...]:
    """Keep only the latest record on each verdict."""
    oldest_first = sorted(records, key=lambda record: _parse_time(record.timestamp))
    return tuple({record.key: record for record in oldest_first}.values())


def _current_notes(notes: Iterable[Note]) -> tuple[Note, ...]:
    """Return the notes that no other has replaced, oldest first."""
    current: list[Note] = []
    for note in notes:
        if not any(kept.includes(note) for kept in current):
            current = [kept for kept in current if not note.includes(kept)]
            current.append(note)
    return tuple(sorted(current, key=lambda note: _parse_time(note.timestamp)))


def _join_notes(notes: Iterable[Note]) -> str:
    """Return the notes as one text, leaving out any that is only the beginning of another."""
    texts = dict.fromkeys(note.text for note in notes)
    return "\n\n".join(
        text for text in texts if not any(other != text and other.startswith(text) for other in texts)
    )


def _parse_time(timestamp: str | None) -> float:
    """Return seconds since 1970. A time that is missing or unreadable counts as the oldest."""
    try:
        time = datetime.fromisoformat(timestamp or "")
    except ValueError:
        return 0
    return time.replace(tzinfo=time.tzinfo or UTC).timestamp()
