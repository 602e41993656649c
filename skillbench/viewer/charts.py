"""Compute the geometry of the charts. Positions are percentages, so that a chart fits any width."""

import itertools
import math
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

from skillbench.stats.intervals import Verdict
from skillbench.stats.sweep import ModelSummary, Row

# The sizes of the scatter plot in pixels, as styles/benchmark.css draws it on a phone.
MIN_PLOT_WIDTH = 240
PLOT_HEIGHT = 240
NUMBER_SIZE = 22


@dataclass(frozen=True)
class Scale:
    """An axis, which runs from its first tick to its last."""

    ticks: Sequence[float]
    logarithmic: bool = False
    has_free: bool = False
    """Whether the first tick stands for a price of zero, which a logarithmic scale cannot reach."""

    @classmethod
    def around(cls, values: Iterable[float]) -> Self:
        """Return a scale that covers rates or lifts, with ticks every 25 points, or 50 if it is wide."""
        found = list(values)
        step = 0.25 if max(found) - min(found) <= 1 else 0.5
        low = math.floor(min(found) / step)
        high = math.ceil(max(found) / step)
        return cls([step * number for number in range(min(low, high - 1), high + 1)])

    @classmethod
    def of_prices(cls, prices: Sequence[float]) -> Self:
        """Return a logarithmic scale that covers the prices, with ticks at 1, 3, 10, 30 and so on."""
        steps = [factor * 10.0**power for power in range(-12, 6) for factor in (1, 3)]
        paid = [price for price in prices if price] or [0.01]
        has_free = not all(prices)
        low = bisect_left(steps, min(paid)) - (2 if has_free else 1)
        high = bisect_left(steps, max(paid))
        return cls(steps[max(low, 0) : high + 1], logarithmic=True, has_free=has_free)

    def x(self, value: float) -> str:
        """Return a value's distance from the left edge."""
        return f"{self.share(value):.1%}"

    def y(self, value: float) -> str:
        """Return a value's distance from the top edge."""
        return f"{1 - self.share(value):.1%}"

    def share(self, value: float) -> float:
        """Return how far along the axis a value lies, from 0 to 1."""
        low = self._position(self.ticks[0])
        high = self._position(self.ticks[-1])
        return (self._position(max(value, self.ticks[0])) - low) / (high - low)

    def _position(self, value: float) -> float:
        return math.log(value) if self.logarithmic else value


RATES = Scale([0, 0.25, 0.5, 0.75, 1])


@dataclass(frozen=True)
class LiftRow:
    """A lift and its interval, as one row of a chart."""

    label: str
    estimate: float | None
    low: float | None
    high: float | None
    verdict: Verdict
    remark: str = ""


def scale_of_lifts(lifts: Iterable[LiftRow | Row]) -> Scale:
    """Return a scale that covers zero and every interval."""
    return Scale.around([0, *(end for lift in lifts for end in (lift.low, lift.high) if end is not None)])


@dataclass(frozen=True)
class Point:
    """The price of an answer and its score."""

    usd: float
    score: float


@dataclass(frozen=True)
class Marker:
    """One model in the scatter plot: its point with the skill, and that of its baseline."""

    model: str
    ours: Point
    theirs: Point
    offset: int = 0
    """How many pixels below its point the model's number is drawn, to keep it clear of the others."""


@dataclass(frozen=True)
class Scatter:
    """A plot of each model's cost against its score."""

    markers: Sequence[Marker]
    prices: Scale
    scores: Scale


def scatter(models: Sequence[ModelSummary]) -> Scatter | None:
    """Plot each model's means. Return None unless two models have both a score and a price."""
    markers = [marker for marker in map(_marker, models) if marker]
    if len(markers) < 2:
        return None
    points = [point for marker in markers for point in (marker.ours, marker.theirs)]
    prices = Scale.of_prices([point.usd for point in points])
    scores = Scale.around(point.score for point in points)
    placed: list[Marker] = []

    def collides(one: Marker, other: Marker) -> bool:
        across = abs(prices.share(one.ours.usd) - prices.share(other.ours.usd)) * MIN_PLOT_WIDTH
        rise = (scores.share(one.ours.score) - scores.share(other.ours.score)) * PLOT_HEIGHT
        return across < NUMBER_SIZE and abs(one.offset - other.offset - rise) < NUMBER_SIZE

    for marker in markers:
        lowered = (replace(marker, offset=offset) for offset in itertools.count(0, NUMBER_SIZE))
        placed.append(next(each for each in lowered if not any(collides(each, old) for old in placed)))
    return Scatter(placed, prices, scores)


def _marker(each: ModelSummary) -> Marker | None:
    if each.score is None or each.baseline_score is None:
        return None
    if each.usd_per_answer is None or each.baseline_usd_per_answer is None:
        return None
    ours = Point(each.usd_per_answer, each.score)
    return Marker(each.model, ours, Point(each.baseline_usd_per_answer, each.baseline_score))
