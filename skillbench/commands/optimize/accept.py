"""Decides whether a candidate replaces the incumbent, which is the best version of the skill so far.

A rise in a noisy score is not enough: a candidate must pass a lenient test, then a strict one on new answers.
"""

from collections.abc import Collection
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

from skillbench.core.results import Results
from skillbench.core.trial import Trial
from skillbench.stats.intervals import differences, on_these_cases, regressions
from skillbench.stats.lift import lift

Reason = Literal["better", "cheaper", "no_gain", "noise", "narrow", "regression", "incomplete"]

SCREENING_ALPHA = 0.4
# One-sided: 1% for the first confirmation, and half as much after each one that fails. So however long
# the search goes on, a candidate that is no better is kept less than 2% of the time.
FIRST_CONFIRMING_ALPHA = 0.02
MIN_SAVING = 0.1
"""The share of the cost that a candidate must save in order to count as cheaper."""


@dataclass(frozen=True)
class Acceptance:
    """The rules that a candidate must meet in order to be kept."""

    choosing: Collection[str]
    """The cases on which a candidate must gain. See `Split`."""
    min_gain: float = 0.01
    max_regression: float = 0.05
    min_cases_gained: int = 1
    accepts_cheaper: bool = True
    """Whether a candidate that scores as well and costs less is kept."""

    def rank(self, results: Results, arm: str) -> tuple[float, float]:
        """Return a sort key: the mean gain on the choosing cases, and then on all cases."""
        gains = differences(results.scores(arm), results.scores(results.baseline))
        return self._gain_on_choosing_cases(gains), fmean(gains.values() or [0])

    def screen(self, results: Results, arm: str) -> Reason:
        """Apply the lenient test, which decides whether a candidate is worth confirming."""
        return self._decide(results, arm, SCREENING_ALPHA)

    def confirm(self, results: Results, arm: str, failed_before: int) -> Reason:
        """Apply the strict test, which gets stricter with each confirmation that has failed."""
        return self._decide(results, arm, FIRST_CONFIRMING_ALPHA / 2**failed_before)

    def _decide(self, results: Results, arm: str, alpha: float) -> Reason:
        measured = lift(results, arm, alpha=alpha)
        if measured.verdict == "incomplete" or measured.estimate is None or measured.low is None:
            return "incomplete"
        candidate = results.scores(arm)
        incumbent = results.scores(results.baseline)
        gains = differences(candidate, incumbent)
        if regressions(candidate, incumbent, self.max_regression):
            return "regression"
        if measured.verdict == "helps" and measured.estimate >= self.min_gain:
            broad = sum(gain > 0 for gain in gains.values()) >= self.min_cases_gained
            return "better" if broad and self._gain_on_choosing_cases(gains) >= self.min_gain else "narrow"
        if self.accepts_cheaper and measured.low > -self.max_regression and _is_cheaper(results, arm, alpha):
            return "cheaper"
        return "noise" if measured.estimate >= self.min_gain else "no_gain"

    def _gain_on_choosing_cases(self, gains: dict[str, float]) -> float:
        return fmean([gain for case, gain in gains.items() if case in self.choosing] or [0])


def is_kept(reason: str) -> bool:
    """Whether a reason is one for which a candidate is kept."""
    return reason in ("better", "cheaper")


def _is_cheaper(results: Results, arm: str, alpha: float) -> bool:
    """Whether an arm clearly costs less than the incumbent."""
    usual_cost = fmean([_cost(trial) or 0 for trial in results.of(results.baseline)])
    if not usual_cost:
        return False

    def relative_cost(trial: Trial) -> float | None:
        cost = _cost(trial)
        return cost and cost / usual_cost

    change = on_these_cases(
        results.scores(arm, relative_cost), results.scores(results.baseline, relative_cost), alpha
    )
    # The verdict is worded for scores, so "hurts" means that the cost fell.
    return bool(change and change.verdict == "hurts" and change.estimate <= -MIN_SAVING)


def _cost(trial: Trial) -> float | None:
    """Return a trial's list price, or its tokens if the model is free or has no known price."""
    return (trial.timing.estimated_cost_usd or trial.timing.total_tokens) if trial.timing else None
