"""Whether a candidate replaces the incumbent. A rise in a noisy score is not enough."""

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
CLEARLY_CHEAPER = 0.1


@dataclass(frozen=True)
class Acceptance:
    choosing: Collection[str]
    min_gain: float = 0.01
    max_regression: float = 0.05
    min_cases_gained: int = 1
    rewards_thrift: bool = True

    def rank(self, results: Results, arm: str) -> tuple[float, float]:
        """For picking the candidate that goes on: by the cases that choose, and then by all."""
        gaps = differences(results.scores(arm), results.scores(results.baseline))
        return self._on_choosing(gaps), fmean(gaps.values() or [0])

    def screen(self, results: Results, arm: str) -> Reason:
        return self._judge(results, arm, SCREENING_ALPHA)

    def confirm(self, results: Results, arm: str, failed_before: int) -> Reason:
        return self._judge(results, arm, FIRST_CONFIRMING_ALPHA / 2**failed_before)

    def _judge(self, results: Results, arm: str, alpha: float) -> Reason:
        found = lift(results, arm, alpha=alpha)
        if found.verdict == "incomplete" or found.estimate is None or found.low is None:
            return "incomplete"
        ours, theirs = results.scores(arm), results.scores(results.baseline)
        gaps = differences(ours, theirs)
        if regressions(ours, theirs, self.max_regression):
            return "regression"
        if found.verdict == "helps" and found.estimate >= self.min_gain:
            broad = sum(gap > 0 for gap in gaps.values()) >= self.min_cases_gained
            return "better" if broad and self._on_choosing(gaps) >= self.min_gain else "narrow"
        if self.rewards_thrift and found.low > -self.max_regression and _is_cheaper(results, arm, alpha):
            return "cheaper"
        return "noise" if found.estimate >= self.min_gain else "no_gain"

    def _on_choosing(self, gaps: dict[str, float]) -> float:
        return fmean([gap for case, gap in gaps.items() if case in self.choosing] or [0])


def keeps(reason: str) -> bool:
    return reason in ("better", "cheaper")


def _is_cheaper(results: Results, arm: str, alpha: float) -> bool:
    """By list price, or by tokens for a model that is free or unpriced."""

    def cost(trial: Trial) -> float | None:
        return (trial.timing.estimated_cost_usd or trial.timing.total_tokens) if trial.timing else None

    usual = fmean([cost(trial) or 0 for trial in results.of(results.baseline)])
    shares = (
        results.scores(side, lambda t: (usd := cost(t)) and usd / (usual or 1))
        for side in (arm, results.baseline)
    )
    saving = on_these_cases(next(shares), next(shares), alpha)
    return bool(usual and saving and saving.verdict == "hurts" and saving.estimate <= -CLEARLY_CHEAPER)
