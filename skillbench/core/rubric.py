"""A rubric, and the scores that one answer gets on it."""

from statistics import fmean

from pydantic import ConfigDict, Field

from skillbench_providers.types import Frozen

LOWEST = 1
HIGHEST = 5


class Rubric(Frozen):
    """The dimensions on which a model rates an answer, each from 1 to 5."""

    model_config = ConfigDict(extra="forbid")

    name: str = "rubric"
    dimensions: dict[str, str] = Field(min_length=1, max_length=20)
    """The question that each dimension asks, by its name."""
    clear_gain: float = Field(default=1.0, gt=0, le=HIGHEST - LOWEST)
    """The gain in the mean of the dimensions that counts as clear."""


class Point(Frozen):
    """The score on one dimension, and the grader's reason for it."""

    reason: str
    score: int = Field(ge=LOWEST, le=HIGHEST)


class Rating(Frozen):
    """One answer's scores on a rubric."""

    points: dict[str, Point]
    """The score on each dimension, by its name."""

    @property
    def mean(self) -> float:
        """The mean score over the dimensions."""
        return fmean(point.score for point in self.points.values())

    @property
    def reasons(self) -> dict[str, str]:
        """The grader's reason for each score, by the name of its dimension."""
        return {name: point.reason for name, point in self.points.items()}
