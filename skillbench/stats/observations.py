"""Patterns that the mean hides: what an analyst would point out, found in code."""

from collections.abc import Iterator
from dataclasses import dataclass

from skillbench.core.results import Results
from skillbench.stats.benchmark import AssertionSummary, Benchmark, CaseSummary

UNSTABLE_RANGE = 0.5
FEWEST_TO_SINGLE_OUT = 4
"""Among fewer cases, it is no news that one gives most of the lift."""
NOTABLE_CHANGE = 0.10


@dataclass(frozen=True)
class Swing:
    """A case whose runs disagree, within one arm."""

    case: str
    arm: str
    low: float
    high: float


@dataclass(frozen=True)
class Observations:
    assertions: int
    """How many were graded in both arms."""
    regressed: list[AssertionSummary]
    """Worst first."""
    never_pass: list[AssertionSummary]
    always_pass: list[AssertionSummary]
    unstable: list[Swing]
    """Widest first."""
    dominant_case: CaseSummary | None
    """The case that gains more than all the other gainers together."""
    overheads: dict[str, float]
    """The notable ones of `tokens`, `time` and `cost`, as a multiple of the baseline's."""


def observe(results: Results, benchmark: Benchmark) -> Observations:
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
        unstable=sorted(_swings(results), key=lambda swing: swing.low - swing.high),
        dominant_case=_dominant_case(benchmark),
        overheads=dict(_overheads(benchmark)),
    )


def _swings(results: Results) -> Iterator[Swing]:
    for arm in results.arms:
        for case, runs in results.scores(arm).items():
            if round(max(runs) - min(runs), 6) >= UNSTABLE_RANGE:
                yield Swing(case, arm, min(runs), max(runs))


def _dominant_case(benchmark: Benchmark) -> CaseSummary | None:
    if benchmark.lift.cases < FEWEST_TO_SINGLE_OUT or (benchmark.lift.estimate or 0) <= 0:
        return None
    gains = sum(max(case.lift or 0, 0) for case in benchmark.cases)
    return next((case for case in benchmark.cases if 2 * (case.lift or 0) > gains), None)


def _overheads(benchmark: Benchmark) -> Iterator[tuple[str, float]]:
    ours, theirs = benchmark.arms[benchmark.subject], benchmark.arms[benchmark.baseline]
    measures = {
        "tokens": (ours.tokens.mean, theirs.tokens.mean),
        "time": (ours.time_seconds.mean, theirs.time_seconds.mean),
        "cost": (ours.estimated_cost_usd.mean_per_eval, theirs.estimated_cost_usd.mean_per_eval),
    }
    for name, (one, other) in measures.items():
        if one and other and abs(one / other - 1) >= NOTABLE_CHANGE:
            yield name, one / other
