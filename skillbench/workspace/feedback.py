"""feedback.json: what a person made of the answers and of the grades."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, model_validator

from skillbench.workspace.forms import read_form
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


class Mark(Frozen):
    """A reviewer's word on one verdict."""

    case: str
    arm: str
    run: int
    assertion: str
    right: bool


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


def read_feedback(folder: Path) -> Feedback:
    return read_form(Feedback, folder / FILE_NAME) or Feedback()
