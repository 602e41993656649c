"""One answer to one case under one arm, with its scores."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from skillbench.core.grade import Grade
from skillbench.core.rubric import Rating
from skillbench.core.transcript import Timing, Transcript


@dataclass(frozen=True, kw_only=True)
class Trial(Transcript):
    """One transcript of one case under one arm, with its scores."""

    case: str
    arm: str
    run: int
    grades: tuple[Grade, ...] = ()
    unverified: tuple[Grade, ...] = ()
    """The verdicts that have no score, since the grader passed them and could not show its evidence."""
    rating: Rating | None = None
    unseen: tuple[str, ...] = ()
    """The outputs that could not be shown to the grader whole."""
    documents: Mapping[str, str] | None = None
    """The text that the grader was shown of each Office file and PDF, which a page cannot show as it is."""
    grader_timing: Timing | None = None
    grader_frame: tuple[str, ...] = ()
    """The grader's prompt with the answer cut out, so that a large sweep holds each answer only once."""

    @classmethod
    def of(cls, transcript: Transcript, case: str, arm: str, run: int) -> Self:
        """Make a trial that has no scores yet from a transcript."""
        fields: dict[str, Any] = vars(transcript) | {"case": case, "arm": arm, "run": run}
        return cls(**fields)

    @property
    def needs_scoring(self) -> bool:
        """Whether it has an answer and no grades. An imported trial may come with its grades."""
        return self.is_answered and not self.grades

    def unscored_if_blank(self) -> Self:
        """Mark a stored answer with no text and no file as `empty`, whatever grades it was given."""
        is_blank = self.answer is not None and not (self.answer.strip() or self.outputs or self.removed)
        if self.state != "done" or not is_blank:
            return self
        return replace(self, state="empty", grades=(), unverified=(), rating=None)

    @property
    def grader_prompt(self) -> str | None:
        """The prompt that the grader was sent, with the answer put back in."""
        return (self.answer or "").join(self.grader_frame) or None

    def graded_on(self, prompt: str | None) -> Self:
        """Return a copy that records the prompt which the grader was sent."""
        parts = prompt.split(self.answer) if prompt and self.answer else [prompt or ""]
        return replace(self, grader_frame=tuple(parts))

    @property
    def pass_rate(self) -> float | None:
        """The weight of the assertions that passed, divided by the weight of all counted ones."""
        counted = [grade for grade in self.grades if grade.counted]
        weight = sum(grade.weight for grade in counted)
        if self.state != "done" or not weight:
            return None
        return sum(grade.weight for grade in counted if grade.passed) / weight
