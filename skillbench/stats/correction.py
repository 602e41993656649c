"""The lift once the grader's errors are allowed for, from labels on a random sample of its verdicts.

This is prediction-powered inference (Angelopoulos and others, 2023) in its stratified form. The verdicts
fall into four strata, by their arm and by whether the grader passed them. The labels in a stratum tell how
much of it truly passes, so a grader that errs more in one arm is corrected more in that arm.
`benchmarks/graders.py` checks the interval on the real errors of hosted graders.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

from skillbench.core.grade import Grade
from skillbench.core.results import Results
from skillbench.core.trial import Trial
from skillbench.stats.agreement import model_verdicts
from skillbench.stats.intervals import Interval, differences, on_these_cases
from skillbench.stats.lift import Bounds, rounded
from skillbench.stats.student import t_quantile
from skillbench_providers.keys import digest

MIN_LABELS = 20
PSEUDO_LABELS = 1
"""The passes and the fails that are added to each stratum, since a few right verdicts prove little."""
NUMBER_OF_STRATA = 4


class Item(NamedTuple):
    """One assertion on one answer."""

    case: str
    arm: str
    run: int
    assertion: str


class CorrectedLift(Bounds):
    """The lift as it would be if the labeller had graded every answer."""

    estimate: float
    confidence: float
    labels: int
    """How many labels it rests on."""


def labelling_order(results: Results) -> list[Item]:
    """List the grader's verdicts that count in the lift, in a random order that is always the same.

    The order comes from a hash that holds no verdict, so its first items are a fair sample.
    """
    answers = {
        _item(trial, grade): trial.answer
        for trial in _paired_trials(results)
        for grade in model_verdicts(trial)
        if grade.counted and not grade.unverified
    }
    return sorted(answers, key=lambda item: digest(*item, answers[item]))


def corrected_lift(results: Results, labels: Mapping[Item, bool]) -> CorrectedLift | None:
    """Correct the lift, or return None if there are too few labels.

    Labels count only up to the first item of `labelling_order` that has none. Past a gap, they would be a
    sample of what the labeller chose to label.
    """
    if len(labels) < MIN_LABELS:
        return None
    sample = {item: labels[item] for item in takewhile(labels.__contains__, labelling_order(results))}
    if len(sample) < MIN_LABELS:
        return None
    strata = _strata(results, sample)
    true_rates = {key: stratum.true_rate for key, stratum in strata.items()}

    def expected(trial: Trial, grade: Grade) -> float:
        if grade.basis == "check":
            return grade.passed
        return sample.get(_item(trial, grade), true_rates[trial.arm, grade.passed])

    scores: defaultdict[str, defaultdict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for trial in _paired_trials(results):
        score = sum(share * expected(trial, grade) for grade, share in _shares(trial))
        scores[trial.arm][trial.case].append(score)

    alpha = results.metadata.alpha
    between_runs = on_these_cases(scores[results.subject], scores[results.baseline], alpha)
    assert between_runs, "a labelled item belongs to a case that has a score in both arms"
    variance = sum(stratum.variance for stratum in strata.values())
    interval = _widened(between_runs, t_quantile(len(sample) - NUMBER_OF_STRATA, alpha) * math.sqrt(variance))
    return CorrectedLift(
        estimate=rounded(interval.estimate),
        low=rounded(interval.low),
        high=rounded(interval.high),
        verdict=interval.verdict,
        confidence=rounded(1 - alpha),
        labels=len(sample),
    )


@dataclass
class _Stratum:
    """The verdicts of one arm that the grader passed, or those that it failed."""

    passed: bool
    labelled: list[tuple[float, bool]]
    """The weight in the arm's mean, and the label, of each verdict that has a label."""
    unlabelled: list[float]
    """The weight of each of the others."""

    @property
    def true_rate(self) -> float:
        """The share that truly passes. Without any label, the grader's word stands."""
        whole = sum(weight for weight, _ in self.labelled)
        return (
            sum(weight for weight, label in self.labelled if label) / whole if whole else float(self.passed)
        )

    @property
    def variance(self) -> float:
        """How uncertain the unlabelled verdicts leave the arm's mean, as a variance."""
        count = _effective_count([weight for weight, _ in self.labelled])
        rate = (self.true_rate * count + PSEUDO_LABELS) / (count + 2 * PSEUDO_LABELS)
        # An error in the rate is shared by all of them, and each also varies around the rate by itself.
        shared = sum(self.unlabelled) ** 2
        separate = sum(weight**2 for weight in self.unlabelled)
        return rate * (1 - rate) * (shared / max(1, count) + separate)


def _strata(results: Results, sample: Mapping[Item, bool]) -> dict[tuple[str, bool], _Stratum]:
    trials = _paired_trials(results)
    cases = len({trial.case for trial in trials})
    runs = Counter((trial.arm, trial.case) for trial in trials)
    strata: dict[tuple[str, bool], _Stratum] = {}
    for trial in trials:
        for grade, share in _shares(trial):
            if grade.basis == "check":
                continue
            stratum = strata.setdefault((trial.arm, grade.passed), _Stratum(grade.passed, [], []))
            weight = share / runs[trial.arm, trial.case] / cases
            if (item := _item(trial, grade)) in sample:
                stratum.labelled.append((weight, sample[item]))
            else:
                stratum.unlabelled.append(weight)
    return strata


def _paired_trials(results: Results) -> list[Trial]:
    """List the trials that the lift rests on."""
    arms = (results.subject, results.baseline)
    cases = differences(*map(results.scores, arms))
    return [
        trial
        for arm in arms
        for trial in results.of(arm)
        if trial.case in cases and trial.pass_rate is not None
    ]


def _shares(trial: Trial) -> list[tuple[Grade, float]]:
    """Give each counted verdict its share of the trial's score."""
    counted = [grade for grade in trial.grades if grade.counted]
    whole = sum(grade.weight for grade in counted)
    return [(grade, grade.weight / whole) for grade in counted]


def _item(trial: Trial, grade: Grade) -> Item:
    return Item(trial.case, trial.arm, trial.run, grade.id)


def _effective_count(weights: Sequence[float]) -> float:
    """Return how many labels of equal weight would tell as much as these (Kish)."""
    squares = sum(weight**2 for weight in weights)
    return sum(weights) ** 2 / squares if squares else 0.0


def _widened(interval: Interval, half_width: float) -> Interval:
    """Add an independent error to an interval."""
    estimate = interval.estimate
    low = estimate - math.hypot(estimate - interval.low, half_width)
    high = estimate + math.hypot(interval.high - estimate, half_width)
    return Interval(estimate, max(-1, low), min(1, high))
