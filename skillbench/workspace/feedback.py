"""feedback.json: what a person made of the answers and of the grades."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

from pydantic import ConfigDict, model_validator

from skillbench.workspace.files import write_json
from skillbench.workspace.schemas import read_stored
from skillbench_providers.types import Frozen

FILE_NAME = "feedback.json"


class Review(Frozen):
    model_config = ConfigDict(extra="allow")

    run_id: str
    """`eval-<case>`. Other tools go on with the arm and the run."""
    feedback: str = ""
    timestamp: str | None = None
    approved: bool = False
    """An empty note is not approval."""


class Place(Frozen):
    """Of one verdict."""

    case: str
    arm: str
    run: int
    assertion: str
    model: str | None = None
    """Tells verdicts apart where several models share a folder."""

    def is_at(self, other: "Place") -> bool:
        return all(getattr(self, name) == getattr(other, name) for name in Place.model_fields)


class Mark(Place):
    """A reviewer's word on one verdict."""

    model_config = ConfigDict(extra="allow")

    right: bool


class MarkEdit(Place):
    right: bool | None
    """None takes the mark back."""


class ReviewEdit(Frozen):
    """Holds only what changed, so that it cannot undo what was done elsewhere."""

    model_config = ConfigDict(extra="forbid")

    case: str
    feedback: str | None = None
    approved: bool | None = None


Edit = ReviewEdit | MarkEdit


class Feedback(Frozen):
    model_config = ConfigDict(extra="allow")

    reviews: tuple[Review, ...] = ()
    marks: tuple[Mark, ...] = ()
    status: str = "unreviewed"

    @model_validator(mode="before")
    @classmethod
    def _from_flat_map(cls, data: Any) -> Any:
        if isinstance(data, dict) and not data.keys() & cls.model_fields.keys():
            return {"reviews": [{"run_id": slug, "feedback": note} for slug, note in data.items()]}
        return data

    def by_case(self, cases: Sequence[str]) -> dict[str, list[Review]]:
        found: dict[str, list[Review]] = {}
        for review in self.reviews:
            name = review.run_id.removeprefix("eval-")
            if owners := [case for case in cases if f"{name}-".startswith(f"{case}-")]:
                found.setdefault(max(owners, key=len), []).append(review)
        return found

    def edited(self, edit: Edit, cases: Sequence[str]) -> Self:
        change = (
            {"marks": self._marked(edit)} if isinstance(edit, MarkEdit) else {"reviews": self._noted(edit)}
        )
        edited = self.model_copy(update=change)
        seen = {review.run_id for review in edited.reviews if review.approved or review.feedback.strip()}
        complete = all(f"eval-{case}" in seen for case in cases)
        return edited.model_copy(update={"status": "complete" if complete else "in_progress"})

    def _marked(self, edit: MarkEdit) -> tuple[Mark, ...]:
        others = tuple(mark for mark in self.marks if not mark.is_at(edit))
        return others if edit.right is None else (*others, Mark(**edit.model_dump(exclude_none=True)))

    def _noted(self, edit: ReviewEdit) -> tuple[Review, ...]:
        blank = Review(run_id=f"eval-{edit.case}", feedback="", approved=False)
        old = next((review for review in self.reviews if review.run_id == blank.run_id), blank)
        now = datetime.now(UTC).isoformat(timespec="milliseconds")
        new = old.model_copy(update=edit.model_dump(exclude={"case"}, exclude_none=True) | {"timestamp": now})
        return (*(review for review in self.reviews if review is not old), new)


def read_feedback(folder: Path) -> Feedback:
    return read_stored(Feedback, folder / FILE_NAME) or Feedback()


def record(folder: Path, edit: Edit, cases: Sequence[str]) -> None:
    """Applies the edit to the file as it is now, which another tool or tab may have added to."""
    edited = read_feedback(folder).edited(edit, cases)
    write_json(folder / FILE_NAME, {"reviews": []} | edited.model_dump(mode="json", exclude_unset=True))
