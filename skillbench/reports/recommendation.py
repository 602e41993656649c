"""Chooses what a report advises its reader to do next."""

from collections.abc import Iterable

from skillbench.locales import Locale
from skillbench.stats.benchmark import Benchmark

CEILING = 0.95
"""A pass rate of this or more leaves no room for improvement."""


def recommendation(benchmark: Benchmark, locale: Locale) -> str:
    """Say what to do next, in words no stronger than the evidence."""
    return locale(f"recommendation.{_advice(benchmark)}")


def advice_when_incomplete(benchmarks: Iterable[Benchmark]) -> str:
    """Name the advice for incomplete results. Running again does not help if only blocks were the cause."""
    states = {trial.state for benchmark in benchmarks for trial in benchmark.unscored}
    return "blocked" if states == {"blocked"} else "incomplete"


def _advice(benchmark: Benchmark) -> str:
    """Return the key of the advice in the locales' `recommendation` section."""
    ours = benchmark.arms[benchmark.subject].pass_rate.mean
    theirs = benchmark.arms[benchmark.baseline].pass_rate.mean
    if not benchmark.complete:
        return advice_when_incomplete([benchmark])
    if benchmark.gate and benchmark.gate_failed:
        return "hurts" if "worse" in benchmark.gate.faults else "inconclusive"
    if ours is None or theirs is None:
        return "no_rate"
    if benchmark.lift.verdict == "helps":
        return _advice_when_it_helps(benchmark, ours)
    at_ceiling = benchmark.lift.verdict == "inconclusive" and min(ours, theirs) >= CEILING
    return "ceiling" if at_ceiling else benchmark.lift.verdict


def _advice_when_it_helps(benchmark: Benchmark, pass_rate: float) -> str:
    if benchmark.metadata.seen_answers:
        return "confirm"
    if benchmark.lift.beyond_these_cases.verdict != "helps":
        return "more_cases" if pass_rate >= CEILING else "gaps_and_more_cases"
    return "ready" if pass_rate >= CEILING else "gaps"
