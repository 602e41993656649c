"""Whether a change may be merged: a lenient screening, then a strict test on new draws of both arms."""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean

from skillbench.core.results import Broken, Fault, Gate, Results
from skillbench.stats.intervals import on_these_cases
from skillbench.stats.lift import lift, rounded

# One-sided, this sends on a tenth of harmless changes at most, and nearly all harmful ones.
SCREENING_ALPHA = 0.2
LARGE_DROP = 0.25
FALSE_ALARMS = 0.03
MIN_CONFIRMING_RUNS = 6
BROKEN_BY = 1 / 3


@dataclass(frozen=True)
class Rules:
    min_pass_rate: float | None = None
    min_lift: float | None = None
    block_inconclusive: bool = False


def confirming_runs(runs: int) -> int:
    return max(runs, MIN_CONFIRMING_RUNS)


def confirming_alpha(suspects: int) -> float:
    """One-sided, and shared among all that one command confirms, which bounds its false alarms."""
    return 2 * FALSE_ALARMS / suspects


def suspicions(results: Results, rules: Rules) -> list[Fault]:
    found = on_these_cases(results.scores(results.subject), results.scores(results.baseline), SCREENING_ALPHA)
    if not found:
        return []
    # On a tiny suite, even a large drop is within noise until there are more runs.
    worse = found.verdict == "hurts" or found.estimate <= -LARGE_DROP
    return list(_faults(results, rules, worse=worse))


def decide(results: Results, rules: Rules, confirmation: Results | None = None, suspects: int = 1) -> Gate:
    suspected, first = tuple(suspicions(results, rules)), lift(results)
    unmeasured = first.estimate is None or first.verdict == "incomplete" or results.metadata.stopped
    found = lift(confirmation, alpha=confirming_alpha(suspects)) if confirmation else None
    if not confirmation or not found or found.verdict == "incomplete":
        return Gate(status="undecided" if unmeasured or suspected else "passed", suspected=suspected)
    # New draws that show harm fail the gate, whatever the first ones were suspected of.
    again = _faults(confirmation, rules, worse=found.verdict == "hurts")
    faults = tuple(fault for fault in again if fault in (*suspected, "worse"))
    return Gate(
        status="failed" if faults else "undecided" if unmeasured else "passed",
        suspected=suspected,
        faults=faults,
        confirmed_lift=found.estimate,
        confirmed_pass_rate=confirmation.mean(confirmation.subject),
        low=found.low,
        high=found.high,
        broken=tuple(_broken(results, confirmation)) if faults else (),
    )


def _faults(results: Results, rules: Rules, *, worse: bool) -> Iterator[Fault]:
    if worse:
        yield "worse"
    if rules.min_pass_rate is not None and (results.mean(results.subject) or 0) < rules.min_pass_rate:
        yield "pass_rate"
    if rules.min_lift is not None and (lift(results).estimate or 0) < rules.min_lift:
        yield "lift"
    if rules.block_inconclusive and lift(results).verdict != "helps":
        yield "inconclusive"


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
