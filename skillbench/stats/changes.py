"""Finds the cases and assertions whose pass rate moved between two iterations."""

import math
from collections.abc import Iterator, Mapping, Sequence
from statistics import NormalDist, fmean, variance

from skillbench.core.results import CaseRecord, Results
from skillbench.stats.intervals import ALPHA
from skillbench.stats.lift import rounded
from skillbench.stats.permutation import permutation_p_value
from skillbench_providers.types import Frozen

FALSE_MARKS = ALPHA / 2
"""The cases share this chance of a false mark, and so do the assertions, which makes 5% for a whole suite."""
MIN_RUNS = 3
COIN_VARIANCE = 0.25


class CaseScores(Frozen):
    """What the arm under test scored in one case, run by run."""

    name: str
    prompt: str
    runs: tuple[float, ...]
    verdicts: dict[str, tuple[bool, ...]]
    """For the text of each assertion, whether it passed in each run that has a verdict."""


class CaseChange(Frozen):
    """A case in which the pass rate of the arm under test moved."""

    case: str
    before: float
    now: float
    beyond_noise: bool


class AssertionChange(CaseChange):
    """An assertion that passes more or less often than it did."""

    text: str


def case_scores(results: Results) -> tuple[CaseScores, ...]:
    """Return the scores of the arm under test, in each case that has some."""
    scores = results.scores(results.subject)

    def verdicts(case: CaseRecord) -> dict[str, tuple[bool, ...]]:
        return {
            each.text: tuple(g.passed for g in results.grades(results.subject, case.eval_name, each.id))
            for each in case.assertions
        }

    return tuple(
        CaseScores(name=case.eval_name, prompt=case.prompt, runs=tuple(runs), verdicts=verdicts(case))
        for case in results.cases
        if (runs := scores.get(case.eval_name))
    )


def case_changes(before: Mapping[str, CaseScores], now: Sequence[CaseScores]) -> tuple[CaseChange, ...]:
    """Return the cases that moved, with the largest fall first. `before` is keyed by today's names."""
    pairs = list(_comparable_pairs(before, now))
    noisiest = max((variance(side.runs) for pair in pairs for side in pair if len(side.runs) > 1), default=0)
    moved = (
        CaseChange(
            case=new.name,
            before=_mean(old.runs),
            now=_mean(new.runs),
            beyond_noise=_is_beyond_noise(old, new, noisiest, FALSE_MARKS / len(pairs)),
        )
        for old, new in pairs
        if _mean(old.runs) != _mean(new.runs)
    )
    return tuple(sorted(moved, key=lambda change: change.now - change.before))


def assertion_changes(
    before: Mapping[str, CaseScores], now: Sequence[CaseScores]
) -> tuple[AssertionChange, ...]:
    """Return the assertions that moved, with the largest fall first."""
    compared = [
        (new.name, text, earlier.verdicts[text], verdicts)
        for earlier, new in _comparable_pairs(before, now)
        for text, verdicts in new.verdicts.items()
        if verdicts and earlier.verdicts[text]
    ]
    moved = (
        AssertionChange(
            case=case,
            text=text,
            before=_mean(old),
            now=_mean(new),
            beyond_noise=permutation_p_value(old, new) <= FALSE_MARKS / len(compared),
        )
        for case, text, old, new in compared
        if _mean(old) != _mean(new)
    )
    return tuple(sorted(moved, key=lambda change: change.now - change.before))


def _is_beyond_noise(old: CaseScores, new: CaseScores, noisiest: float, alpha: float) -> bool:
    """Test a case's move on its answers' scores, since an answer's assertions may pass or fail together.

    An exact test can show nothing in three runs. So a move also counts if it would be clear even with the
    variance of the suite's noisiest case, and with half of what coin tosses for its assertions would give.
    """
    if permutation_p_value(old.runs, new.runs) <= alpha:
        return True
    if min(len(old.runs), len(new.runs)) < MIN_RUNS:
        return False
    noise = max(noisiest, COIN_VARIANCE / 2 / max(1, len(new.verdicts)))
    error = math.sqrt(noise / len(old.runs) + noise / len(new.runs))
    return abs(_mean(new.runs) - _mean(old.runs)) > error * NormalDist().inv_cdf(1 - alpha / 2)


def _comparable_pairs(
    before: Mapping[str, CaseScores], now: Sequence[CaseScores]
) -> Iterator[tuple[CaseScores, CaseScores]]:
    """Pair each case with its earlier scores, if those were on the same assertions."""
    for case in now:
        if (earlier := before.get(case.name)) and earlier.verdicts.keys() == case.verdicts.keys():
            yield earlier, case


def _mean(scores: Sequence[float]) -> float:
    return rounded(fmean(scores))
