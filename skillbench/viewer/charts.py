"""Compute the geometry of the charts. Positions are percentages, so that a chart fits any width."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Self

from skillbench.stats.intervals import Verdict
from skillbench.stats.sweep import Row


@dataclass(frozen=True)
class Scale:
    """An axis, which runs from its first tick to its last."""

    ticks: Sequence[float]
    logarithmic: bool = False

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
        low = bisect_left(steps, min(prices))
        high = bisect_left(steps, max(prices))
        return cls(steps[max(low - 1, 0) : high + 1], logarithmic=True)

    def x(self, value: float) -> str:
        """Return a value's distance from the left edge."""
        return f"{self._share(value):.1%}"

    def y(self, value: float) -> str:
        """Return a value's distance from the top edge."""
        return f"{1 - self._share(value):.1%}"

    def _share(self, value: float) -> float:
        low, high, at = (
            math.log(each) if self.logarithmic else each for each in (self.ticks[0], self.ticks[-1], value)
        )
        return (at - low) / (high - low)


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
class Scatter:
    """Cost against quality: for each model, a point with the skill and one for the baseline."""

    models: dict[str, tuple[Point, Point]]
    prices: Scale
    scores: Scale


def scatter(rows: Sequence[Row]) -> Scatter | None:
    """Plot each model's mean over the skills. Return None unless two models are complete and have a price."""
    by_model: dict[str, list[Row]] = {}
    for row in rows:
        by_model.setdefault(row.model or "", []).append(row)
    models = {
        model: (
            _mean_point((row.usd_per_answer, row.score) for row in group),
            _mean_point((row.baseline_usd_per_answer, row.baseline_score) for row in group),
        )
        for model, group in by_model.items()
        if all(map(_can_be_plotted, group))
    }
    if len(models) < 2:
        return None
    points = [point for pair in models.values() for point in pair]
    return Scatter(models, Scale.of_prices([p.usd for p in points]), Scale.around(p.score for p in points))


def _can_be_plotted(row: Row) -> bool:
    priced = row.usd_per_answer and row.baseline_usd_per_answer
    return bool(priced) and row.lift is not None and row.verdict != "incomplete"


def _mean_point(pairs: Iterable[tuple[float | None, float | None]]) -> Point:
    prices, scores = zip(*pairs, strict=True)
    return Point(fmean(prices), fmean(scores))
