"""Finds the patterns that a mean hides, such as assertions that never pass."""

from collections.abc import Iterator
from dataclasses import dataclass

from skillbench.core.results import Results
from skillbench.stats.benchmark import AssertionSummary, Benchmark, CaseSummary

UNSTABLE_RANGE = 0.5
MIN_CASES_TO_SINGLE_OUT = 4
"""Among fewer cases, it is no news that one gives most of the lift."""
NOTABLE_CHANGE = 0.10


@dataclass(frozen=True)
class UnstableCase:
    """A case whose runs disagree, within one arm."""

    case: str
    arm: str
    low: float
    high: float


@dataclass(frozen=True)
class Observations:
    """What stands out in a benchmark, besides its lift."""

    assertions: int
    """How many assertions were graded in both arms."""
    regressed: list[AssertionSummary]
    """The assertions on which the baseline does better, worst first."""
    never_pass: list[AssertionSummary]
    always_pass: list[AssertionSummary]
    unstable: list[UnstableCase]
    """The case with the widest range of scores comes first."""
    dominant_case: CaseSummary | None
    """The case that gains more than all the others together."""
    overheads: dict[str, float]
    """`tokens`, `time` and `cost` as multiples of the baseline's, where they differ notably."""


def observe(results: Results, benchmark: Benchmark) -> Observations:
    """Find the assertions, cases and costs that deserve a closer look."""
    rated = [
        (assertion, {assertion.arms[arm].pass_rate for arm in (benchmark.subject, benchmark.baseline)})
        for case in benchmark.cases
        for assertion in case.assertions
    ]
    paired = [assertion for assertion, rates in rated if None not in rates]
    return Observations(
        assertions=len(paired),
        regressed=sorted((a for a in paired if benchmark.gain(a) < 0), key=benchmark.gain),
        never_pass=[assertion for assertion, rates in rated if rates == {0}],
        always_pass=[assertion for assertion, rates in rated if rates == {1}],
        unstable=sorted(_unstable_cases(results), key=lambda case: case.low - case.high),
        dominant_case=_dominant_case(benchmark),
        overheads=dict(_overheads(benchmark)),
    )


def _unstable_cases(results: Results) -> Iterator[UnstableCase]:
    for arm in results.arms:
        for case, runs in results.scores(arm).items():
            if round(max(runs) - min(runs), 6) >= UNSTABLE_RANGE:
                yield UnstableCase(case, arm, min(runs), max(runs))


def _dominant_case(benchmark: Benchmark) -> CaseSummary | None:
    if benchmark.lift.cases < MIN_CASES_TO_SINGLE_OUT or (benchmark.lift.estimate or 0) <= 0:
        return None
    gains = sum(max(case.lift or 0, 0) for case in benchmark.cases)
    return next((case for case in benchmark.cases if 2 * (case.lift or 0) > gains), None)


def _overheads(benchmark: Benchmark) -> Iterator[tuple[str, float]]:
    ours = benchmark.arms[benchmark.subject]
    theirs = benchmark.arms[benchmark.baseline]
    measures = {
        "tokens": (ours.tokens.mean, theirs.tokens.mean),
        "time": (ours.time_seconds.mean, theirs.time_seconds.mean),
        "cost": (ours.estimated_cost_usd.mean_per_eval, theirs.estimated_cost_usd.mean_per_eval),
    }
    for name, (one, other) in measures.items():
        if one and other and abs(one / other - 1) >= NOTABLE_CHANGE:
            yield name, one / other
