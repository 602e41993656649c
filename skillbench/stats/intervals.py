"""Confidence intervals for a paired difference, which hold on small suites and on scores near 100%.

A few answers that all agree are no proof that there is no noise. So each interval is a t interval that is
padded with a little made-up disagreement, and `coarseness` says how much. docs/statistics.md explains them,
and `benchmarks/intervals.py` and `benchmarks/power.py` are the simulations that check them.
"""

import math
from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Literal, Self

from skillbench.stats.student import t_quantile

Scores = Mapping[str, Sequence[float]]
Verdict = Literal["helps", "hurts", "inconclusive", "incomplete"]

ALPHA = 0.05
PSEUDO_SQUARES = 0.25
"""What is added to each arm's squared deviations when every score is 0 or 1."""
MIN_PADDING_BEYOND = 0.25
"""However fine the scores are, a case that was not run may be unlike all those that were."""
MAX_VARIANCE = 0.25
"""The most that a score from 0 to 1 can vary."""
MAX_SUGGESTED_RUNS = 100
MAX_SUGGESTED_CASES = 500


@dataclass(frozen=True)
class Interval:
    """An estimate of a difference, with its confidence interval."""

    estimate: float
    low: float
    high: float

    @property
    def verdict(self) -> Verdict:
        if self.low > 0:
            return "helps"
        return "hurts" if self.high < 0 else "inconclusive"


ANY_DIFFERENCE = Interval(0, -1, 1)
"""The interval of a difference about which nothing is known."""


def differences(subject: Scores, baseline: Scores) -> dict[str, float]:
    """Return the difference of the mean scores in each case that has a score on both sides."""
    return {case: fmean(runs) - fmean(baseline[case]) for case, runs in subject.items() if case in baseline}


def coarseness(subject: Scores, baseline: Scores) -> float:
    """Return how coarse the scores are: 1 if each is all or nothing, and near 0 if they vary in small steps.

    The coarser they are, the further an answer that was not drawn may lie from those that were.
    """
    scores = [score for case in differences(subject, baseline) for score in (*subject[case], *baseline[case])]
    steps = len({0, 1, *(round(score, 6) for score in scores)}) - 1
    # Assertions that tend to fail together give many values, but most of them lie near 0 or 1.
    mean = fmean(scores)
    max_variance = mean * (1 - mean)
    variance = _squared_deviations(scores) / len(scores)
    dispersion = variance / max_variance if variance < max_variance else 1
    return max(1 / steps, dispersion**2)


def on_these_cases(subject: Scores, baseline: Scores, alpha: float = ALPHA) -> Interval | None:
    """Return the interval that tells whether the difference is more than run-to-run noise.

    It is None when no case has a score on both sides.
    """
    by_case = differences(subject, baseline)
    if not by_case:
        return None
    noise = _Noise.of(subject, baseline)
    if not noise:
        # The differences vary by the noise and by how much the cases differ, so this errs on the wide side.
        return _Differences.of(by_case, coarseness(subject, baseline)).interval(alpha)

    # One arm may be the noisier, as when the other is at the ceiling, so each has its own variance (Welch).
    ours, theirs = noise
    parts = [arm.variance * arm.weight for arm in noise]
    degrees = sum(parts) ** 2 / sum(part**2 / arm.degrees for part, arm in zip(parts, noise, strict=True))
    # An arm with few runs can look quiet by luck, which the pooled variance guards against.
    variance = max(sum(parts), _pooled_variance(noise) * (ours.weight + theirs.weight))
    estimate = fmean(by_case.values())
    return _interval(estimate, estimate, t_quantile(degrees, alpha) * math.sqrt(variance))


def beyond_these_cases(subject: Scores, baseline: Scores, alpha: float = ALPHA) -> Interval | None:
    """Return the interval for other cases like these. The case is the unit, so more runs do not narrow it."""
    if not differences(subject, baseline):
        return None
    return _sample_of_cases(subject, baseline).interval(alpha)


def regressions(subject: Scores, baseline: Scores, allowed: float, alpha: float = ALPHA) -> list[str]:
    """Return the cases that lost more than is allowed and more than noise. They share `alpha`."""
    by_case = differences(subject, baseline)
    if not by_case or not (noise := _Noise.of(subject, baseline)):
        return []
    quantile = t_quantile(sum(arm.degrees for arm in noise), alpha / len(by_case))

    def half_width(case: str) -> float:
        # A case in the middle of the range is noisier than the pool, most of which may be at the ceiling.
        both = (subject[case], baseline[case])
        own_variance = sum(_squared_deviations(runs) / len(runs) for runs in both)
        variance = max(_pooled_variance(noise), own_variance)
        return quantile * math.sqrt(variance * sum(1 / len(runs) for runs in both))

    return [case for case, change in by_case.items() if change < -allowed and change + half_width(case) < 0]


def runs_to_settle(subject: Scores, baseline: Scores, alpha: float = ALPHA) -> int | None:
    """Return how many runs in all would give a verdict, if the lift and the noise stayed as they are."""
    by_case = differences(subject, baseline)
    cases = len(by_case)
    lift = abs(fmean(by_case.values()))
    if noise := _Noise.of(subject, baseline):
        variance = _pooled_variance(noise)
    else:
        # A difference holds the noise of two answers.
        variance = min(MAX_VARIANCE, _Differences.of(by_case, coarseness(subject, baseline)).variance / 2)

    def settles(runs: int) -> bool:
        return t_quantile(2 * cases * (runs - 1), alpha) * math.sqrt(2 * variance / (cases * runs)) < lift

    runs_so_far = max(len(subject[case]) for case in by_case)
    return _smallest(range(runs_so_far + 1, MAX_SUGGESTED_RUNS + 1), settles)


def cases_to_settle(subject: Scores, baseline: Scores, alpha: float = ALPHA) -> int | None:
    """Return how many cases like these would give a verdict beyond them."""
    seen = _sample_of_cases(subject, baseline)

    def settles(cases: int) -> bool:
        return replace(seen, cases=cases).interval(alpha).verdict != "inconclusive"

    return _smallest(range(seen.cases + 1, MAX_SUGGESTED_CASES + 1), settles)


@dataclass(frozen=True)
class _Noise:
    """How much one arm's answers to the same case differ."""

    variance: float
    """The padded variance of one answer's score."""
    degrees: int
    weight: float
    """The variance of the arm's mean score, divided by that of one answer."""

    @classmethod
    def of(cls, subject: Scores, baseline: Scores) -> tuple[Self, Self] | None:
        """Return the noise of both arms, or None if either was run twice in fewer than half of the cases."""
        cases = differences(subject, baseline)
        padding = PSEUDO_SQUARES * coarseness(subject, baseline)
        arms = []
        for arm in (subject, baseline):
            samples = [arm[case] for case in cases]
            if sum(len(runs) > 1 for runs in samples) < len(cases) / 2:
                return None
            degrees = sum(len(runs) - 1 for runs in samples)
            squares = sum(map(_squared_deviations, samples)) + padding
            weight = sum(1 / len(runs) for runs in samples) / len(cases) ** 2
            arms.append(cls(squares / degrees, degrees, weight))
        return arms[0], arms[1]


@dataclass(frozen=True)
class _Differences:
    """The cases' differences, joined by two made-up cases in which one arm or the other wins entirely."""

    cases: int
    mean: float
    spread: float
    """The mean squared deviation of the real differences."""
    padding: float
    """The weight of each made-up case. A real one weighs 1."""

    @classmethod
    def of(cls, by_case: Mapping[str, float], padding: float) -> Self:
        values = list(by_case.values())
        return cls(len(values), fmean(values), _squared_deviations(values) / len(values), padding)

    @property
    def count(self) -> float:
        return self.cases + 2 * self.padding

    @property
    def centre(self) -> float:
        return self.mean * self.cases / self.count

    @property
    def variance(self) -> float:
        squares = self.cases * (self.spread + self.mean**2) + 2 * self.padding
        return (squares - self.count * self.centre**2) / (self.count - 1)

    def interval(self, alpha: float) -> Interval:
        # Only the measured part of the variance is uncertain, so padding adds degrees of freedom.
        measured_share = self.cases * self.spread / (self.count - 1) / self.variance
        degrees = (self.cases - 1) / measured_share**2 if measured_share else math.inf
        half_width = t_quantile(degrees, alpha) * math.sqrt(self.variance / self.count)
        return _interval(self.mean, self.centre, half_width)


def _sample_of_cases(subject: Scores, baseline: Scores) -> _Differences:
    padding = max(MIN_PADDING_BEYOND, coarseness(subject, baseline))
    return _Differences.of(differences(subject, baseline), padding)


def _pooled_variance(noise: Sequence[_Noise]) -> float:
    return fmean([arm.variance for arm in noise], weights=[arm.degrees for arm in noise])


def _squared_deviations(values: Sequence[float]) -> float:
    mean = fmean(values)
    return sum((value - mean) ** 2 for value in values)


def _interval(estimate: float, centre: float, half_width: float) -> Interval:
    # Padding moves the centre towards zero, which must not leave the estimate outside its own interval.
    low = min(estimate, centre - half_width)
    high = max(estimate, centre + half_width)
    return Interval(estimate, max(-1, low), min(1, high))


def _smallest(candidates: range, is_enough: Callable[[int], bool]) -> int | None:
    position = bisect_left(candidates, True, key=is_enough)
    return candidates[position] if position < len(candidates) else None
