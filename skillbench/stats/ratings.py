"""Summarises the scores on a rubric."""

from collections.abc import Sequence
from statistics import fmean
from typing import Literal

from skillbench.core.results import Results
from skillbench.core.rubric import HIGHEST, LOWEST
from skillbench.core.trial import Trial
from skillbench.stats.intervals import Interval, Verdict
from skillbench.stats.lift import lift, rounded
from skillbench_providers.types import Frozen

SPAN = HIGHEST - LOWEST


class RubricSummary(Frozen):
    """The scores of the arms on a rubric, and the gain of the arm under test."""

    name: str
    scores: dict[str, dict[str, float]]
    """The mean scores by arm and dimension, from 1 to 5."""
    totals: dict[str, float]
    out_of: int
    gain: float
    """The total of the arm under test, minus that of its baseline."""
    low: float
    high: float
    verdict: Literal["significant", "marginal", "none", "incomplete"]
    """The size of the gain. `low` and `high` say whether it is more than noise."""
    reasons: dict[str, dict[str, str]]
    """The grader's reasons, by arm and dimension, for the first answer to `task`."""
    task: str
    """The prompt on which the arms differ most."""

    @property
    def effect(self) -> Verdict:
        """Whether the gain is more than noise, in the words of a lift's verdict."""
        if self.verdict == "incomplete":
            return "incomplete"
        return Interval(self.gain, self.low, self.high).verdict


def rating(trial: Trial) -> float | None:
    """Return a trial's rubric score from 0 to 1, so that the intervals for pass rates apply to it."""
    return (trial.rating.mean - LOWEST) / SPAN if trial.rating and trial.state == "done" else None


def summarise(results: Results) -> RubricSummary | None:
    """Summarise the rubric scores of the cases that every arm has one for."""
    rubric = results.metadata.rubric
    found = lift(results, measure=rating)
    rated = [results.scores(arm, rating) for arm in results.arms]
    paired = [case for case in rated[0] if all(case in scores for scores in rated)]
    if not rubric or not paired or found.low is None or found.high is None:
        return None

    def scores_of(arm: str) -> dict[str, float]:
        cases = [results.of(arm, case) for case in paired]
        return {name: rounded(fmean(_mean_score(runs, name) for runs in cases)) for name in rubric.dimensions}

    scores = {arm: scores_of(arm) for arm in results.arms}
    count = len(rubric.dimensions)
    totals = {arm: round(sum(by_dimension.values()), 4) for arm, by_dimension in scores.items()}
    gain = round(totals[results.subject] - totals[results.baseline], 4)
    most_different = max(paired, key=lambda case: abs(fmean(rated[0][case]) - fmean(rated[-1][case])))
    firsts = {
        arm: next(t.rating for t in results.of(arm, most_different) if t.rating) for arm in results.arms
    }
    return RubricSummary(
        name=rubric.name,
        scores=scores,
        totals=totals,
        out_of=HIGHEST * count,
        gain=gain,
        low=rounded(found.low * SPAN * count),
        high=rounded(found.high * SPAN * count),
        verdict="incomplete" if found.verdict == "incomplete" else _size(gain, rubric.clear_gain * count),
        reasons={arm: first.reasons for arm, first in firsts.items()},
        task=results.prompts[most_different],
    )


def _mean_score(trials: Sequence[Trial], dimension: str) -> float:
    ratings = (trial.rating for trial in trials if trial.rating and trial.state == "done")
    return fmean(each.points[dimension].score for each in ratings)


def _size(gain: float, clear_gain: float) -> Literal["significant", "marginal", "none"]:
    if gain >= clear_gain:
        return "significant"
    return "marginal" if gain > 0 else "none"
