"""Confidence intervals for a paired difference, which hold on small suites and on scores near 100%.

`benchmarks/intervals.py` is the simulation that checks them, and docs/method.md explains them.
"""

import math
from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from statistics import NormalDist, fmean, pvariance
from typing import Literal

Scores = Mapping[str, Sequence[float]]
Verdict = Literal["helps", "hurts", "inconclusive", "incomplete"]

ALPHA = 0.05
# Added to the squared deviations, as if one more pair of runs had disagreed entirely. Runs that all agree,
# as they do at the ceiling, are not proof that there is no noise.
PSEUDO_SQUARES = 0.5
MAX_VARIANCE = 0.25
"""The most that a score from 0 to 1 can vary. It is assumed when no case was run twice."""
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


def differences(subject: Scores, baseline: Scores) -> dict[str, float]:
    """Return the difference of the mean scores in each case that has a score on both sides."""
    return {case: fmean(runs) - fmean(baseline[case]) for case, runs in subject.items() if case in baseline}


def on_these_cases(subject: Scores, baseline: Scores, alpha: float = ALPHA) -> Interval | None:
    """Return the interval that tells whether the difference is more than run-to-run noise.

    It is None when no case has a score on both sides.
    """
    by_case = differences(subject, baseline)
    samples = _samples(subject, baseline)
    degrees = _degrees_of_freedom(samples)
    # With fewer repeats than cases, too little is known about the noise.
    if not by_case or degrees < len(by_case):
        return beyond_these_cases(subject, baseline, alpha)
    variance_of_sum = _pooled_variance(samples) * sum(1 / len(runs) for runs in samples)
    standard_error = math.sqrt(variance_of_sum) / len(by_case)
    estimate = fmean(by_case.values())
    return _interval(estimate, estimate, _t(degrees, alpha) * standard_error)


def beyond_these_cases(subject: Scores, baseline: Scores, alpha: float = ALPHA) -> Interval | None:
    """Return the interval for other cases like these. The case is the unit, so more runs do not narrow it."""
    values = list(differences(subject, baseline).values())
    if not values:
        return None
    centre, half_width = _padded_mean(len(values), sum(values), sum(value**2 for value in values), alpha)
    return _interval(fmean(values), centre, half_width)


def regressions(subject: Scores, baseline: Scores, allowed: float, alpha: float = ALPHA) -> list[str]:
    """Return the cases that lost more than is allowed and more than noise. They share `alpha`."""
    by_case = differences(subject, baseline)
    samples = _samples(subject, baseline)
    if not (degrees := _degrees_of_freedom(samples)):
        return []

    def half_width(case: str) -> float:
        # A case in the middle of the range is noisier than the pool, most of which may be at the ceiling.
        own_variance = 2 * fmean([pvariance(subject[case]), pvariance(baseline[case])])
        variance = max(_pooled_variance(samples), own_variance)
        standard_error = math.sqrt(variance * (1 / len(subject[case]) + 1 / len(baseline[case])))
        return _t(degrees, alpha / len(by_case)) * standard_error

    return [case for case, change in by_case.items() if change < -allowed and change + half_width(case) < 0]


def runs_to_settle(subject: Scores, baseline: Scores, alpha: float = ALPHA) -> int | None:
    """Return how many runs in all would give a verdict, if the lift and the noise stayed as they are."""
    by_case = differences(subject, baseline)
    cases = len(by_case)
    variance = _pooled_variance(_samples(subject, baseline))
    lift = abs(fmean(by_case.values()))

    def settles(runs: int) -> bool:
        return _t(2 * cases * (runs - 1), alpha) * math.sqrt(2 * variance / (cases * runs)) < lift

    runs_so_far = max(len(subject[case]) for case in by_case)
    return _smallest(range(runs_so_far + 1, MAX_SUGGESTED_RUNS + 1), settles)


def cases_to_settle(subject: Scores, baseline: Scores, alpha: float = ALPHA) -> int | None:
    """Return how many cases like these would give a verdict beyond them."""
    values = list(differences(subject, baseline).values())
    mean = fmean(values)
    mean_square = fmean(value**2 for value in values)

    def settles(cases: int) -> bool:
        centre, half_width = _padded_mean(cases, cases * mean, cases * mean_square, alpha)
        return half_width < abs(centre)

    return _smallest(range(len(values) + 1, MAX_SUGGESTED_CASES + 1), settles)


def _samples(subject: Scores, baseline: Scores) -> list[Sequence[float]]:
    """Return the runs of each side in each case that both sides have."""
    return [side[case] for case in subject if case in baseline for side in (subject, baseline)]


def _degrees_of_freedom(samples: Sequence[Sequence[float]]) -> int:
    return sum(len(runs) - 1 for runs in samples)


def _pooled_variance(samples: Sequence[Sequence[float]]) -> float:
    """Return the variance of one answer's score, pooled within each case and arm."""
    degrees = _degrees_of_freedom(samples)
    squares = sum(sum(score**2 for score in runs) - sum(runs) ** 2 / len(runs) for runs in samples)
    return (squares + PSEUDO_SQUARES) / degrees if degrees else MAX_VARIANCE


def _padded_mean(cases: int, total: float, squares: float, alpha: float) -> tuple[float, float]:
    """Return the mean and the half-width of its interval, after adding two pseudo-cases of +1 and -1."""
    count = cases + 2
    variance = (squares + 2 - total**2 / count) / (count - 1)
    return total / count, NormalDist().inv_cdf(1 - alpha / 2) * math.sqrt(variance / count)


def _interval(estimate: float, centre: float, half_width: float) -> Interval:
    # Padding moves the centre towards zero, which must not leave the estimate outside its own interval.
    low = min(estimate, centre - half_width)
    high = max(estimate, centre + half_width)
    return Interval(estimate, max(-1, low), min(1, high))


@cache
def _t(degrees: int, alpha: float) -> float:
    """Return the two-sided quantile of Student's t. Importing scipy would take 30 MB and half a second."""
    if degrees > 1_000:  # The exact series grows long, and Fisher's expansion is by then as good.
        z = NormalDist().inv_cdf(1 - alpha / 2)
        return z + (z**3 + z) / (4 * degrees) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * degrees**2)
    low = 0.0
    high = math.pi / 2
    for _ in range(50):
        angle = (low + high) / 2
        if _t_within(angle, degrees) < 1 - alpha:
            low = angle
        else:
            high = angle
    return math.sqrt(degrees) * math.tan(angle)


def _t_within(angle: float, degrees: int) -> float:
    """Return the chance that |t| is under √degrees × tan(angle). Abramowitz and Stegun, 26.7.3 and 26.7.4."""
    odd = degrees % 2
    cosine = math.cos(angle)
    series = 0.0
    term = cosine**odd
    for power in range(odd, degrees - 1, 2):
        series += term
        term *= cosine * cosine * (power + 1) / (power + 2)
    return (angle + math.sin(angle) * series) * 2 / math.pi if odd else math.sin(angle) * series


def _smallest(candidates: range, is_enough: Callable[[int], bool]) -> int | None:
    position = bisect_left(candidates, True, key=is_enough)
    return candidates[position] if position < len(candidates) else None
