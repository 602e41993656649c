"""The geometry of the charts, in percentages, so that a chart fits any width without scaling its text."""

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
    ticks: Sequence[float]
    logarithmic: bool = False

    @classmethod
    def around(cls, values: Iterable[float]) -> Self:
        """For rates and lifts: in quarters, or in halves where that would be crowded."""
        found = list(values)
        step = 0.25 if max(found) - min(found) <= 1 else 0.5
        low, high = math.floor(min(found) / step), math.ceil(max(found) / step)
        return cls([step * number for number in range(min(low, high - 1), high + 1)])

    @classmethod
    def of_prices(cls, prices: Sequence[float]) -> Self:
        """In half decades: 1, 3, 10, 30 and so on."""
        steps = [factor * 10.0**power for power in range(-12, 6) for factor in (1, 3)]
        low, high = bisect_left(steps, min(prices)), bisect_left(steps, max(prices))
        return cls(steps[max(low - 1, 0) : high + 1], logarithmic=True)

    def x(self, value: float) -> str:
        return f"{self._share(value):.1%}"

    def y(self, value: float) -> str:
        return f"{1 - self._share(value):.1%}"

    def _share(self, value: float) -> float:
        low, high, at = (
            math.log(each) if self.logarithmic else each for each in (self.ticks[0], self.ticks[-1], value)
        )
        return (at - low) / (high - low)


RATES = Scale([0, 0.25, 0.5, 0.75, 1])


@dataclass(frozen=True)
class Whisker:
    """A lift and its interval, as one row of a chart."""

    label: str
    estimate: float | None
    low: float | None
    high: float | None
    verdict: Verdict
    remark: str = ""


def scale_of_lifts(lifts: Iterable[Whisker | Row]) -> Scale:
    return Scale.around([0, *(end for lift in lifts for end in (lift.low, lift.high) if end is not None)])


@dataclass(frozen=True)
class Point:
    usd: float
    score: float


@dataclass(frozen=True)
class Scatter:
    """Cost against quality: for each model, a point with the skill and one for the baseline."""

    models: dict[str, tuple[Point, Point]]
    prices: Scale
    scores: Scale


def scatter(rows: Sequence[Row]) -> Scatter | None:
    """Means over the skills. None unless two models are complete and have a price."""
    by_model: dict[str, list[Row]] = {}
    for row in rows:
        by_model.setdefault(row.model or "", []).append(row)
    models = {
        model: (
            _centre((row.usd_per_answer, row.score) for row in group),
            _centre((row.baseline_usd_per_answer, row.baseline_score) for row in group),
        )
        for model, group in by_model.items()
        if all(map(_can_be_placed, group))
    }
    if len(models) < 2:
        return None
    points = [point for pair in models.values() for point in pair]
    return Scatter(models, Scale.of_prices([p.usd for p in points]), Scale.around(p.score for p in points))


def _can_be_placed(row: Row) -> bool:
    priced = row.usd_per_answer and row.baseline_usd_per_answer
    return bool(priced) and row.lift is not None and row.verdict != "incomplete"


def _centre(places: Iterable[tuple[float | None, float | None]]) -> Point:
    prices, scores = zip(*places, strict=True)
    return Point(fmean(prices), fmean(scores))
