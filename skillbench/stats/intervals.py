"""Intervals for a paired difference that hold on small suites and at the ceiling.

`benchmarks/intervals.py` is the simulation that they are held to, and docs/method.md explains them.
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


@dataclass(frozen=True)
class Interval:
    estimate: float
    low: float
    high: float

    @property
    def verdict(self) -> Verdict:
        return "helps" if self.low > 0 else "hurts" if self.high < 0 else "inconclusive"


def differences(subject: Scores, baseline: Scores) -> dict[str, float]:
    """For each case that has a score on both sides."""
    return {case: fmean(runs) - fmean(baseline[case]) for case, runs in subject.items() if case in baseline}


def on_these_cases(subject: Scores, baseline: Scores, alpha: float = ALPHA) -> Interval | None:
    """Is the difference more than run-to-run noise? None when no case has a score on both sides."""
    gaps = differences(subject, baseline)
    cells = [side[case] for case in gaps for side in (subject, baseline)]
    freedom = sum(len(runs) - 1 for runs in cells)
    # With fewer repeats than cases, too little is known about the noise.
    if not gaps or freedom < len(gaps):
        return beyond_these_cases(subject, baseline, alpha)
    error = math.sqrt(_variance(cells) * sum(1 / len(runs) for runs in cells)) / len(gaps)
    estimate = fmean(gaps.values())
    return _around(estimate, estimate, _t(freedom, alpha) * error)


def beyond_these_cases(subject: Scores, baseline: Scores, alpha: float = ALPHA) -> Interval | None:
    """Would it hold on other cases like these? The case is the unit, so more runs do not narrow it."""
    gaps = list(differences(subject, baseline).values())
    return _across(gaps, alpha) if gaps else None


def regressions(subject: Scores, baseline: Scores, allowed: float, alpha: float = ALPHA) -> list[str]:
    """The cases that lost more than is allowed and more than noise, with `alpha` shared among them."""
    gaps = differences(subject, baseline)
    cells = [side[case] for case in gaps for side in (subject, baseline)]
    if not (freedom := sum(len(runs) - 1 for runs in cells)):
        return []

    def reach(case: str) -> float:
        # A case in the middle of the range is noisier than the pool, most of which may be at the ceiling.
        variance = max(_variance(cells), 2 * fmean([pvariance(subject[case]), pvariance(baseline[case])]))
        error = math.sqrt(variance * (1 / len(subject[case]) + 1 / len(baseline[case])))
        return _t(freedom, alpha / len(gaps)) * error

    return [case for case, gap in gaps.items() if gap < -allowed and gap + reach(case) < 0]


def runs_to_settle(subject: Scores, baseline: Scores, alpha: float = ALPHA) -> int | None:
    """How many runs in all would give a verdict, if the lift and the noise stayed as they are."""
    gaps = differences(subject, baseline)
    variance, cases = _variance([side[case] for case in gaps for side in (subject, baseline)]), len(gaps)
    lift, now = abs(fmean(gaps.values())), max(len(subject[case]) for case in gaps)
    return _least(
        range(now + 1, 101),
        lambda runs: _t(2 * cases * (runs - 1), alpha) * math.sqrt(2 * variance / (cases * runs)) < lift,
    )


def cases_to_settle(subject: Scores, baseline: Scores, alpha: float = ALPHA) -> int | None:
    """How many cases like these would give a verdict beyond them."""
    gaps = list(differences(subject, baseline).values())
    mean, square = fmean(gaps), fmean(gap**2 for gap in gaps)

    def settles(cases: int) -> bool:
        centre, reach = _padded(cases, cases * mean, cases * square, alpha)
        return reach < abs(centre)

    return _least(range(len(gaps) + 1, 501), settles)


def _across(gaps: Sequence[float], alpha: float) -> Interval:
    return _around(fmean(gaps), *_padded(len(gaps), sum(gaps), sum(gap**2 for gap in gaps), alpha))


def _padded(cases: int, total: float, squares: float, alpha: float) -> tuple[float, float]:
    """The mean and its reach, after adding two pseudo-cases of +1 and -1."""
    count, squares = cases + 2, squares + 2
    variance = (squares - total**2 / count) / (count - 1)
    return total / count, NormalDist().inv_cdf(1 - alpha / 2) * math.sqrt(variance / count)


def _variance(cells: Sequence[Sequence[float]]) -> float:
    """Of one answer's score, pooled within each case and arm. Without repeats, the most that it can be."""
    freedom = sum(len(runs) - 1 for runs in cells)
    squares = sum(sum(score**2 for score in runs) - sum(runs) ** 2 / len(runs) for runs in cells)
    return (squares + PSEUDO_SQUARES) / freedom if freedom else 0.25


def _around(estimate: float, centre: float, reach: float) -> Interval:
    # Shrinking towards zero must not leave the estimate outside its own interval.
    return Interval(estimate, max(-1, min(estimate, centre - reach)), min(1, max(estimate, centre + reach)))


@cache
def _t(freedom: int, alpha: float) -> float:
    """Student's t quantile. Importing scipy for it would take 30 MB and half a second."""
    if freedom > 1_000:  # The exact series grows long, and Fisher's expansion is by then as good.
        z = NormalDist().inv_cdf(1 - alpha / 2)
        return z + (z**3 + z) / (4 * freedom) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)
    low, high = 0.0, math.pi / 2
    for _ in range(50):
        angle = (low + high) / 2
        low, high = (angle, high) if _t_within(angle, freedom) < 1 - alpha else (low, angle)
    return math.sqrt(freedom) * math.tan(angle)


def _t_within(angle: float, freedom: int) -> float:
    """The chance that |t| is under √freedom × tan(angle). Abramowitz and Stegun, 26.7.3 and 26.7.4."""
    odd, cosine = freedom % 2, math.cos(angle)
    series, term = 0.0, cosine**odd
    for power in range(odd, freedom - 1, 2):
        series += term
        term *= cosine * cosine * (power + 1) / (power + 2)
    return (angle + math.sin(angle) * series) * 2 / math.pi if odd else math.sin(angle) * series


def _least(candidates: range, enough: Callable[[int], bool]) -> int | None:
    return next(iter(candidates[bisect_left(candidates, True, key=enough) :]), None)
