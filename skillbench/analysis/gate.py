"""Whether a change may be merged: a lenient screening, then a strict test on new draws of both arms."""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean

from skillbench.analysis.intervals import ALPHA, Interval, on_these_cases
from skillbench.analysis.lift import Lift, lift, rounded
from skillbench.results import Broken, Fault, Gate, Results

# One-sided, this sends on a tenth of harmless changes at most, and nearly all harmful ones.
SCREENING_ALPHA = 0.2
LEAST_CONFIRMING_RUNS = 6
BROKEN_BY = 1 / 3


@dataclass(frozen=True)
class Rules:
    min_pass_rate: float | None = None
    min_lift: float | None = None
    block_inconclusive: bool = False


def confirming_runs(runs: int) -> int:
    return max(runs, LEAST_CONFIRMING_RUNS)


def confirming_alpha(suspects: int) -> float:
    """One-sided, and shared among all that one command confirms, so that 5% bounds its false alarms."""
    return 2 * ALPHA / suspects


def suspicions(results: Results, rules: Rules) -> list[Fault]:
    interval = on_these_cases(
        results.scores(results.subject), results.scores(results.baseline), SCREENING_ALPHA
    )
    return list(_faults(results, interval, rules)) if interval else []


def decide(results: Results, rules: Rules, confirmation: Results | None = None, suspects: int = 1) -> Gate:
    suspected = suspicions(results, rules)
    if confirmation is None:
        unsure = suspected or lift(results).verdict == "incomplete" or results.metadata.stopped
        return Gate(status="undecided" if unsure else "passed", suspected=tuple(suspected))
    found = lift(confirmation, alpha=confirming_alpha(suspects))
    # New draws that show harm fail the gate, whatever the first ones were suspected of.
    faults = (
        [f for f in _faults(confirmation, found, rules) if f in (*suspected, "worse")]
        if found.verdict != "incomplete"
        else []
    )
    return Gate(
        status="failed"
        if faults
        else "undecided"
        if "incomplete" in (found.verdict, lift(results).verdict)
        else "passed",
        suspected=tuple(suspected),
        faults=tuple(faults),
        confirmed_lift=found.estimate,
        confirmed_pass_rate=_pass_rate(confirmation),
        low=found.low,
        high=found.high,
        broken=tuple(_broken(results, confirmation)) if faults else (),
    )


def _faults(results: Results, found: Interval | Lift, rules: Rules) -> Iterator[Fault]:
    if found.verdict == "hurts":
        yield "worse"
    if rules.min_pass_rate is not None and (_pass_rate(results) or 0) < rules.min_pass_rate:
        yield "pass_rate"
    if rules.min_lift is not None and rounded(found.estimate or 0) < rules.min_lift:
        yield "lift"
    if rules.block_inconclusive and lift(results).verdict == "inconclusive":
        yield "inconclusive"


def _pass_rate(results: Results) -> float | None:
    return results.mean(results.subject) if results.scores(results.subject) else None


def _broken(*samples: Results) -> list[Broken]:
    first, broken = samples[0], []
    for case in first.cases:
        for claim in case.assertions:
            now, before = (
                [grade.passed for sample in samples for grade in sample.grades(arm, case.eval_name, claim.id)]
                for arm in (first.subject, first.baseline)
            )
            if now and before and fmean(before) - fmean(now) >= BROKEN_BY - 1e-9:
                rates = {"before": rounded(fmean(before)), "now": rounded(fmean(now))}
                broken.append(Broken(eval_name=case.eval_name, id=claim.id, text=claim.text, **rates))
    return sorted(broken, key=lambda each: each.now - each.before)
