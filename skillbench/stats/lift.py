"""The lift of one arm over another, and its verdict, allowing for whatever has no score."""

import itertools
from collections import Counter
from collections.abc import Callable, Sequence

from skillbench.core.results import Results, Scores
from skillbench.core.transcript import State
from skillbench.core.trial import Trial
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
"""With more than this share of an arm unscored, the verdict is `incomplete`."""

Measure = Callable[[Trial], float | None]
"""Gives a trial's score from 0 to 1, or None if it has none."""
Method = Callable[[Scores, Scores, float], Interval | None]


class Completeness(Frozen):
    """How much of one arm has a score, and why the rest has none."""

    planned: int
    scored: int
    unscored: dict[State, int]
    """How many trials ended in each state other than `done`."""
    blocked: dict[str, int] = {}
    """How many replies the provider blocked, by the category that it gave."""
    unverified_verdicts: int = 0
    """How many verdicts have no score because the grader could not show its evidence."""
    unscored_share: float = 0.0
    """The share of the arm's weight that has no score. Every trial weighs the same."""

    @property
    def too_many_missing(self) -> bool:
        return self.unscored_share > MAX_MISSING


class Bounds(Frozen):
    """An interval and its verdict."""

    low: float | None = None
    high: float | None = None
    verdict: Verdict = "inconclusive"


class Beyond(Bounds):
    """The interval of the lift on other cases like the ones that were run."""

    cases_needed: int | None = None


class Lift(Bounds):
    """How much better one arm scores than another on the cases that were run."""

    estimate: float | None = None
    """None when no case has a score in both arms."""
    confidence: float = 0.95
    cases: int = 0
    runs_needed: int | None = None
    beyond_these_cases: Beyond = Beyond()


def pass_rate(trial: Trial) -> float | None:
    """Return a trial's pass rate. This is the default `Measure`."""
    return trial.pass_rate


def completeness(results: Results, arm: str, measure: Measure = pass_rate) -> Completeness:
    """Count the trials and verdicts of an arm that have no score."""
    trials = results.of(arm)
    missing = sum(_unscored_share(trial, measure) for trial in trials)
    return Completeness(
        planned=len(trials),
        scored=sum(measure(trial) is not None for trial in trials),
        unscored=Counter(trial.state for trial in trials if trial.state != "done"),
        blocked=Counter(trial.error or "unknown" for trial in trials if trial.state == "blocked"),
        unverified_verdicts=sum(len(trial.unverified) for trial in trials),
        unscored_share=rounded(missing / len(trials)) if trials else 0.0,
    )


def lift(
    results: Results,
    subject: str | None = None,
    baseline: str | None = None,
    *,
    measure: Measure = pass_rate,
    alpha: float | None = None,
) -> Lift:
    """Compare two arms, which by default are the arm under test and its baseline."""
    arms = (subject or results.subject, baseline or results.baseline)
    alpha = alpha or results.metadata.alpha
    ours = results.scores(arms[0], measure)
    theirs = results.scores(arms[1], measure)
    too_many_missing = (
        results.half_written
        or results.metadata.grader_fault is not None
        or len(results.metadata.skipped) > len(results.cases)
        or any(completeness(results, arm, measure).too_many_missing for arm in arms)
    )
    here = on_these_cases(ours, theirs, alpha)
    beyond = beyond_these_cases(ours, theirs, alpha)
    if here is None or beyond is None:
        unknown: Verdict = "incomplete" if too_many_missing else "inconclusive"
        return Lift(verdict=unknown, beyond_these_cases=Beyond(verdict=unknown))

    extremes = _extremes(results, arms, measure)

    def verdict(method: Method, interval: Interval) -> Verdict:
        """Return the interval's verdict, or `incomplete` if the missing scores could change it."""
        possible = (method(one, other, alpha) for one, other in extremes)
        could_change = any(other and other.verdict != interval.verdict for other in possible)
        return "incomplete" if too_many_missing or could_change else interval.verdict

    verdict_here = verdict(on_these_cases, here)
    verdict_beyond = verdict(beyond_these_cases, beyond)
    return Lift(
        estimate=rounded(here.estimate),
        low=rounded(here.low),
        high=rounded(here.high),
        verdict=verdict_here,
        confidence=rounded(1 - alpha),
        cases=len(differences(ours, theirs)),
        runs_needed=runs_to_settle(ours, theirs, alpha) if verdict_here == "inconclusive" else None,
        beyond_these_cases=Beyond(
            low=rounded(beyond.low),
            high=rounded(beyond.high),
            verdict="incomplete" if verdict_here == "incomplete" else verdict_beyond,
            cases_needed=cases_to_settle(ours, theirs, alpha) if verdict_beyond == "inconclusive" else None,
        ),
    )


def filled_scores(results: Results, arm: str, guess: float, measure: Measure = pass_rate) -> Scores:
    """Return an arm's scores as they would be if every unscored trial and verdict had scored `guess`."""
    scorable = {case.eval_name for case in results.cases if case.assertions or measure is not pass_rate}

    def filled(trial: Trial) -> float | None:
        missing = _unscored_share(trial, measure)
        if not missing or trial.case not in scorable:
            return measure(trial)
        return missing * guess + (1 - missing) * (measure(trial) or 0)

    return results.scores(arm, filled)


def rounded(value: float) -> float:
    """Round a rate to the six decimals that results store."""
    return round(value, 6) + 0.0  # Adding zero turns -0.0 into 0.0.


def _extremes(results: Results, arms: Sequence[str], measure: Measure) -> list[tuple[Scores, Scores]]:
    """Return both arms' scores for each way in which all that is missing in an arm could be 0 or 1."""
    if not any(_unscored_share(trial, measure) for arm in arms for trial in results.of(arm)):
        return []
    ours = [filled_scores(results, arms[0], guess, measure) for guess in (0, 1)]
    theirs = [filled_scores(results, arms[1], guess, measure) for guess in (0, 1)]
    return list(itertools.product(ours, theirs))


def _unscored_share(trial: Trial, measure: Measure) -> float:
    """Return the share of a trial's weight that should have a score and has none."""
    if trial.state != "done":
        return 1.0
    unverified = sum(grade.weight for grade in trial.unverified if grade.counted)
    if not unverified or measure is not pass_rate:
        return 0.0
    return unverified / (unverified + sum(grade.weight for grade in trial.grades if grade.counted))
