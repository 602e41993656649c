"""The verdict on two arms, with due regard for the trials that have no score."""

import itertools
from collections import Counter
from collections.abc import Callable

from skillbench.core.results import Results, Scores
from skillbench.core.trial import State, Trial
from skillbench.stats.intervals import (
    Interval,
    Verdict,
    beyond_these_cases,
    cases_to_settle,
    differences,
    on_these_cases,
    runs_to_settle,
)
from skillbench_providers.types import Frozen

MAX_MISSING = 0.10

Measure = Callable[[Trial], float | None]
Method = Callable[[Scores, Scores, float], Interval | None]


class Completeness(Frozen):
    planned: int
    scored: int
    unscored: dict[State, int]
    """How many trials ended in each state but `done`."""

    @property
    def too_many_missing(self) -> bool:
        return sum(self.unscored.values()) > MAX_MISSING * self.planned


class Bounds(Frozen):
    low: float | None = None
    high: float | None = None
    verdict: Verdict = "inconclusive"


class Beyond(Bounds):
    cases_needed: int | None = None


class Lift(Bounds):
    estimate: float | None = None
    """None when no case has a score in both arms."""
    confidence: float = 0.95
    cases: int = 0
    runs_needed: int | None = None
    beyond_these_cases: Beyond = Beyond()


def pass_rate(trial: Trial) -> float | None:
    return trial.pass_rate


def completeness(results: Results, arm: str) -> Completeness:
    trials = results.of(arm)
    return Completeness(
        planned=len(trials),
        scored=sum(trial.pass_rate is not None for trial in trials),
        unscored=Counter(trial.state for trial in trials if trial.state != "done"),
    )


def lift(
    results: Results,
    subject: str | None = None,
    baseline: str | None = None,
    *,
    measure: Measure = pass_rate,
    alpha: float | None = None,
) -> Lift:
    arms = subject or results.subject, baseline or results.baseline
    alpha = alpha or results.metadata.alpha
    ours, theirs = (results.scores(arm, measure) for arm in arms)
    lost = any(completeness(results, arm).too_many_missing for arm in arms)
    here, beyond = on_these_cases(ours, theirs, alpha), beyond_these_cases(ours, theirs, alpha)
    if here is None or beyond is None:
        unknown: Verdict = "incomplete" if lost else "inconclusive"
        return Lift(verdict=unknown, beyond_these_cases=Beyond(verdict=unknown))

    def verdict(method: Method, interval: Interval) -> Verdict:
        """`incomplete` if what is missing could change it."""
        guesses = itertools.product(
            *([_filled(results, arm, measure, score) for score in (0, 1)] for arm in arms)
        )
        others = (method(one, other, alpha) for one, other in guesses)
        unsure = lost or any(other and other.verdict != interval.verdict for other in others)
        return "incomplete" if unsure else interval.verdict

    headline, wider = verdict(on_these_cases, here), verdict(beyond_these_cases, beyond)
    return Lift(
        estimate=rounded(here.estimate),
        low=rounded(here.low),
        high=rounded(here.high),
        verdict=headline,
        confidence=rounded(1 - alpha),
        cases=len(differences(ours, theirs)),
        runs_needed=runs_to_settle(ours, theirs, alpha) if headline == "inconclusive" else None,
        beyond_these_cases=Beyond(
            low=rounded(beyond.low),
            high=rounded(beyond.high),
            verdict="incomplete" if headline == "incomplete" else wider,
            cases_needed=cases_to_settle(ours, theirs, alpha) if wider == "inconclusive" else None,
        ),
    )


def rounded(value: float) -> float:
    return round(value, 6) + 0.0  # Adding zero turns -0.0 into 0.0.


def _filled(results: Results, arm: str, measure: Measure, guess: float) -> Scores:
    """The scores, with a guess for each trial that should have had one."""
    graded = {case.eval_name for case in results.cases if case.assertions or measure is not pass_rate}
    return results.scores(arm, lambda t: guess if t.state != "done" and t.case in graded else measure(t))
