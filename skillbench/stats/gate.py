"""Decides whether a change may be merged.

It has two stages. The screening is a lenient test, which adds runs for as long as it is in doubt. Any fault
that it suspects then goes to the confirmation, which is a strict test on new answers.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from statistics import fmean

from skillbench.core.gate import Broken, Fault, Gate
from skillbench.core.results import Results, Scores
from skillbench.stats.interim import AUTO_ALPHA
from skillbench.stats.intervals import ANY_DIFFERENCE, Interval, differences, on_these_cases
from skillbench.stats.lift import Lift, completeness, filled_scores, lift, rounded

GATE_RUNS = (1, 2, 3)
DROP_THAT_MATTERS = 0.10

# A gate looks at only one side of an interval, so each chance below is half of its alpha.
RULING_OUT_ALPHA = 0.1
"""A drop is ruled out at 95% confidence."""
HINT_ALPHA = 0.7
"""Even a hint of harm prevents an early pass. Otherwise a large suite would stop catching small drops."""
SCREENING_ALPHA = 0.2
"""After its last run, the screening suspects at most a tenth of harmless changes."""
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


def is_in_doubt(results: Results, rules: Rules) -> bool:
    """Return whether the screening needs another run before it can pass the change or suspect it."""
    found = lift(results, alpha=AUTO_ALPHA)  # This level allows for looking several times.
    if found.estimate is None:
        return False
    if not _is_screened(results):
        return True
    if found.verdict == "hurts":
        return False

    worst = _lift_at_worst(results, RULING_OUT_ALPHA)
    margin = max(worst.estimate - worst.low, worst.high - worst.estimate)
    surpluses = _surpluses(results, rules).values()
    if any(surplus < -margin for surplus in surpluses):
        return False
    return (
        worst.low <= -DROP_THAT_MATTERS
        or _lift_at_worst(results, HINT_ALPHA).verdict == "hurts"
        or any(surplus < margin for surplus in surpluses)
        or bool(_minimums_missed_at_worst(results, rules))
        or (rules.block_inconclusive and found.verdict != "helps")
    )


def whole_runs(results: Results) -> Results:
    """Return the results without the baseline's extra answers, which only the gate uses."""
    runs = results.metadata.runs_per_configuration
    return replace(results, trials=tuple(trial for trial in results.trials if trial.run <= runs))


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
    screened = _is_screened(results)
    confirmed = lift(confirmation, alpha=confirming_alpha(suspects)) if confirmation else Lift()
    if not confirmation or not _is_measured(confirmation, confirmed):
        gate = Gate(status="undecided", suspected=suspected)
        passed = screened and not suspected and not _minimums_missed_at_worst(results, rules)
        return _passed(gate, results) if passed else gate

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
    return _passed(gate, confirmation) if settled else gate


def _passed(gate: Gate, evidence: Results) -> Gate:
    """Mark a gate as passed, and record the size of drop that the evidence rules out."""
    return gate.model_copy(
        update={
            "status": "passed",
            "ruled_out_drop": rounded(max(0, -_lift_at_worst(evidence, RULING_OUT_ALPHA).low)),
            "answers": completeness(evidence, evidence.subject).scored,
            "baseline_answers": completeness(evidence, evidence.baseline).scored,
        }
    )


def _is_screened(results: Results) -> bool:
    """Return whether enough has a score, both for the gate and for the report that goes with it."""
    return all(_is_measured(each, lift(each)) for each in (results, whole_runs(results)))


def _is_measured(results: Results, found: Lift) -> bool:
    return found.estimate is not None and found.verdict != "incomplete" and not results.metadata.stopped


def _faults(results: Results, rules: Rules, *, worse: bool) -> Iterator[Fault]:
    if worse:
        yield "worse"
    yield from (fault for fault, surplus in _surpluses(results, rules).items() if surplus < 0)
    if rules.block_inconclusive and lift(results).verdict != "helps":
        yield "inconclusive"


def _surpluses(results: Results, rules: Rules) -> dict[Fault, float]:
    """Return how far the results lie above each minimum that the rules set."""
    surpluses: dict[Fault, float] = {}
    if rules.min_pass_rate is not None:
        surpluses["pass_rate"] = (results.mean(results.subject) or 0) - rules.min_pass_rate
    if rules.min_lift is not None:
        surpluses["lift"] = (lift(results).estimate or 0) - rules.min_lift
    return surpluses


def _scores_at_worst(results: Results) -> tuple[Scores, Scores]:
    """Return the scores of both arms as they would be if all that has no score went against the change."""
    return filled_scores(results, results.subject, 0), filled_scores(results, results.baseline, 1)


def _lift_at_worst(results: Results, alpha: float) -> Interval:
    return on_these_cases(*_scores_at_worst(results), alpha) or ANY_DIFFERENCE


def _minimums_missed_at_worst(results: Results, rules: Rules) -> list[Fault]:
    """Return the minimums that would be missed if all that has no score went against the change."""
    ours, theirs = _scores_at_worst(results)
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
