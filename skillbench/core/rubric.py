"""A rubric, and the scores that one answer gets on it."""

from statistics import fmean

from pydantic import ConfigDict, Field

from skillbench_providers.types import Frozen

LOWEST, HIGHEST = 1, 5


class Rubric(Frozen):
    model_config = ConfigDict(extra="forbid")

    name: str = "rubric"
    dimensions: dict[str, str] = Field(min_length=1, max_length=20)
    """What each one asks."""
    clear_gain: float = Field(default=1.0, gt=0, le=HIGHEST - LOWEST)
    """The gain in the mean of the dimensions that counts as clear."""


class Point(Frozen):
    """The score on one dimension, and the grader's reason for it."""

    reason: str
    score: int = Field(ge=LOWEST, le=HIGHEST)


class Rating(Frozen):
    points: dict[str, Point]
    """By dimension."""

    @property
    def mean(self) -> float:
        return fmean(point.score for point in self.points.values())
