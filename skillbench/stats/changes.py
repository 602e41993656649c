"""Finds the cases and assertions whose pass rate moved between two iterations."""

from collections.abc import Iterator, Mapping, Sequence
from math import comb, sqrt
from statistics import NormalDist, fmean

from skillbench.core.results import CaseRecord, Results
from skillbench.stats.intervals import ALPHA, regressions
from skillbench.stats.lift import rounded
from skillbench_providers.types import Frozen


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
    pairs = list(_alike(before, now))
    old = {new.name: earlier.runs for earlier, new in pairs}
    new = {new.name: new.runs for _, new in pairs}
    # The first test pools the noise of all cases, so it can flatter one that is noisier than the rest.
    # The second knows each case's own noise, but takes its assertions to be independent. Both must agree.
    clear = {*regressions(new, old, allowed=0), *regressions(old, new, allowed=0)}
    clear &= {case.name for earlier, case in pairs if _cochran_p(earlier, case) < ALPHA / len(pairs)}
    changes = (
        CaseChange(case=name, before=_mean(old[name]), now=_mean(new[name]), beyond_noise=name in clear)
        for name in new
    )
    moved = (change for change in changes if change.now != change.before)
    return tuple(sorted(moved, key=lambda change: change.now - change.before))


def assertion_changes(
    before: Mapping[str, CaseScores], now: Sequence[CaseScores]
) -> tuple[AssertionChange, ...]:
    """Return the assertions that moved, with the largest fall first. They share the chance of error."""
    compared = [
        (new.name, text, earlier.verdicts[text], verdicts)
        for earlier, new in _alike(before, now)
        for text, verdicts in new.verdicts.items()
        if verdicts and earlier.verdicts[text]
    ]
    moved = (
        AssertionChange(
            case=case,
            text=text,
            before=_mean(old),
            now=_mean(new),
            beyond_noise=_fisher_p(old, new) < ALPHA / len(compared),
        )
        for case, text, old, new in compared
        if _mean(old) != _mean(new)
    )
    return tuple(sorted(moved, key=lambda change: change.now - change.before))


def _alike(
    before: Mapping[str, CaseScores], now: Sequence[CaseScores]
) -> Iterator[tuple[CaseScores, CaseScores]]:
    """Pair each case with its earlier scores, if those were on the same assertions."""
    for case in now:
        if (earlier := before.get(case.name)) and earlier.verdicts.keys() == case.verdicts.keys():
            yield earlier, case


def _mean(scores: Sequence[float]) -> float:
    return rounded(fmean(scores))


def _cochran_p(before: CaseScores, now: CaseScores) -> float:
    """Return the two-sided p-value of Cochran's test, that a case's assertions pass as often as before."""
    moved = 0.0
    variance = 0.0
    for text, new in now.verdicts.items():
        if new and (old := before.verdicts[text]):
            rate = fmean([*old, *new])
            moved += fmean(new) - fmean(old)
            variance += rate * (1 - rate) * (1 / len(old) + 1 / len(new))
    return 2 * NormalDist().cdf(-abs(moved) / sqrt(variance)) if variance else 1.0


def _fisher_p(one: Sequence[bool], other: Sequence[bool]) -> float:
    """Return the two-sided p-value of Fisher's exact test, that two sets of verdicts pass equally often."""
    passes = sum(one) + sum(other)
    ways = [comb(len(one), share) * comb(len(other), passes - share) for share in range(passes + 1)]
    return sum(each for each in ways if each <= ways[sum(one)]) / sum(ways)
