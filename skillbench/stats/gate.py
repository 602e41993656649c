"""Decides whether a change may be merged: a lenient screening, then a strict test on new draws."""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean

from skillbench.core.gate import Broken, Fault, Gate
from skillbench.core.results import Results
from skillbench.stats.intervals import differences, on_these_cases
from skillbench.stats.lift import Lift, filled_scores, lift, rounded

# The screening is one-sided. It suspects at most a tenth of harmless changes, and nearly all harmful ones.
SCREENING_ALPHA = 0.2
LARGE_DROP = 0.25
FALSE_ALARMS = 0.03
MIN_CONFIRMING_RUNS = 6
BROKEN_BY = 1 / 3
"""An assertion is reported as broken when its pass rate fell by this much."""


@dataclass(frozen=True)
class Rules:
    """What a gate demands, besides that the change does no harm."""

    min_pass_rate: float | None = None
    min_lift: float | None = None
    block_inconclusive: bool = False

    @property
    def demands(self) -> list[Fault]:
        """The faults that these rules look for."""
        asked: dict[Fault, bool] = {
            "pass_rate": self.min_pass_rate is not None,
            "lift": self.min_lift is not None,
            "inconclusive": self.block_inconclusive,
        }
        return [fault for fault, is_asked in asked.items() if is_asked]


def confirming_runs(runs: int) -> int:
    """Return how many new runs a confirmation draws."""
    return max(runs, MIN_CONFIRMING_RUNS)


def confirming_alpha(suspects: int) -> float:
    """Return the level of one confirmation. A command's suspects share one allowance of false alarms."""
    return 2 * FALSE_ALARMS / suspects  # Doubled, since only one side of the interval is tested.


def suspicions(results: Results, rules: Rules) -> list[Fault]:
    """Screen the first draws, and return the faults that new draws must confirm or clear."""
    found = on_these_cases(results.scores(results.subject), results.scores(results.baseline), SCREENING_ALPHA)
    if not found:
        return []
    # On a tiny suite, even a large drop is within noise until there are more runs.
    worse = found.verdict == "hurts" or found.estimate <= -LARGE_DROP
    faults = list(_faults(results, rules, worse=worse))
    if results.metadata.seen_answers:
        # The assertions may have been fitted to these answers, so only new ones can meet a demand.
        faults += [demand for demand in rules.demands if demand not in faults]
    return faults


def decide(results: Results, rules: Rules, confirmation: Results | None = None, suspects: int = 1) -> Gate:
    """Pass or fail a change. The gate is undecided when too little has a score to do either."""
    suspected = tuple(suspicions(results, rules))
    screened = _is_measured(results, lift(results))
    confirmed = lift(confirmation, alpha=confirming_alpha(suspects)) if confirmation else Lift()
    if not confirmation or not _is_measured(confirmation, confirmed):
        passed = screened and not suspected and not _minimums_missed_at_worst(results, rules)
        return Gate(status="passed" if passed else "undecided", suspected=suspected)

    # New draws that show harm fail the gate, whatever the first ones were suspected of.
    found = _faults(confirmation, rules, worse=confirmed.verdict == "hurts")
    faults = tuple(fault for fault in found if fault in (*suspected, "worse"))
    gate = Gate(
        status="undecided",
        suspected=suspected,
        faults=faults,
        confirmed_lift=confirmed.estimate,
        confirmed_pass_rate=confirmation.mean(confirmation.subject),
        low=confirmed.low,
        high=confirmed.high,
    )
    if faults:
        return gate.model_copy(update={"status": "failed", "broken": _broken(results, confirmation)})
    # A minimum is settled by the new draws if it was in doubt, and otherwise by the first ones.
    settled = screened and not any(
        fault in _minimums_missed_at_worst(confirmation if fault in suspected else results, rules)
        for fault in ("pass_rate", "lift")
    )
    return gate.model_copy(update={"status": "passed"}) if settled else gate


def _is_measured(results: Results, found: Lift) -> bool:
    return found.estimate is not None and found.verdict != "incomplete" and not results.metadata.stopped


def _faults(results: Results, rules: Rules, *, worse: bool) -> Iterator[Fault]:
    if worse:
        yield "worse"
    if rules.min_pass_rate is not None and (results.mean(results.subject) or 0) < rules.min_pass_rate:
        yield "pass_rate"
    if rules.min_lift is not None and (lift(results).estimate or 0) < rules.min_lift:
        yield "lift"
    if rules.block_inconclusive and lift(results).verdict != "helps":
        yield "inconclusive"


def _minimums_missed_at_worst(results: Results, rules: Rules) -> list[Fault]:
    """Return the minimums that would be missed if all that has no score went against the change."""
    ours = filled_scores(results, results.subject, 0)
    theirs = filled_scores(results, results.baseline, 1)
    missed: list[Fault] = []
    if rules.min_pass_rate is not None and rounded(fmean(map(fmean, ours.values()))) < rules.min_pass_rate:
        missed.append("pass_rate")
    if rules.min_lift is not None and rounded(fmean(differences(ours, theirs).values())) < rules.min_lift:
        missed.append("lift")
    return missed


def _broken(first: Results, confirmation: Results) -> tuple[Broken, ...]:
    """Return the assertions that the baseline passes far more often, worst first."""

    def rate(arm: str, case: str, assertion: str) -> float | None:
        grades = [*first.grades(arm, case, assertion), *confirmation.grades(arm, case, assertion)]
        return fmean(grade.passed for grade in grades) if grades else None

    broken = []
    for case in first.cases:
        for assertion in case.assertions:
            now = rate(first.subject, case.eval_name, assertion.id)
            before = rate(first.baseline, case.eval_name, assertion.id)
            if now is not None and before is not None and before - now >= BROKEN_BY - 1e-9:
                broken.append(
                    Broken(
                        eval_name=case.eval_name,
                        id=assertion.id,
                        text=assertion.text,
                        before=rounded(before),
                        now=rounded(now),
                    )
                )
    return tuple(sorted(broken, key=lambda each: each.now - each.before))
