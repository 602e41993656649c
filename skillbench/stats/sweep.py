"""Several models or skills side by side: the rows of sweep.csv and sweep.json."""

from skillbench.stats.benchmark import Benchmark
from skillbench.stats.intervals import Verdict
from skillbench.stats.lift import Completeness
from skillbench_providers.types import Frozen


class Row(Frozen):
    """The main figures of one skill on one model."""

    skill: str
    model: str | None
    score: float | None
    baseline_score: float | None
    lift: float | None
    low: float | None
    high: float | None
    verdict: Verdict
    gate: str | None
    wins: int
    ties: int
    losses: int
    usd_per_answer: float | None
    baseline_usd_per_answer: float | None
    seconds_per_answer: float | None
    baseline_seconds_per_answer: float | None
    unscored: str = ""
    """What has no score in the arm under test, by cause, as in `blocked/SAFETY=2 empty=1`."""
    baseline_unscored: str = ""
    grader: str | None = None
    answers_seen_first: bool = False
    """Whether the assertions were changed after the answers had been seen."""
    cost_is_guessed: bool = False
    cases: int = 0
    """How many cases were run."""
    skipped_cases: int = 0


class Sweep(Frozen):
    """The rows of several benchmarks, and which model to use."""

    rows: tuple[Row, ...]
    best: str | None = None
    """The model with the highest score, over all the skills."""
    cheapest_as_good: str | None = None
    """The cheapest model that is as good as the best, or None when the data cannot tell."""
    findings: tuple[str, ...] = ()


def row(benchmark: Benchmark) -> Row:
    """Pick a benchmark's main figures."""
    subject = benchmark.arms[benchmark.subject]
    baseline = benchmark.arms[benchmark.baseline]
    return Row(
        skill=benchmark.metadata.skill_name,
        model=benchmark.metadata.model,
        score=subject.pass_rate.mean,
        baseline_score=baseline.pass_rate.mean,
        lift=benchmark.lift.estimate,
        low=benchmark.lift.low,
        high=benchmark.lift.high,
        verdict=benchmark.lift.verdict,
        gate=benchmark.gate.status if benchmark.gate else None,
        wins=benchmark.comparison.wins,
        ties=benchmark.comparison.ties,
        losses=benchmark.comparison.losses,
        usd_per_answer=subject.estimated_cost_usd.mean_per_eval,
        baseline_usd_per_answer=baseline.estimated_cost_usd.mean_per_eval,
        seconds_per_answer=subject.time_seconds.mean,
        baseline_seconds_per_answer=baseline.time_seconds.mean,
        unscored=_causes(benchmark.completeness[benchmark.subject]),
        baseline_unscored=_causes(benchmark.completeness[benchmark.baseline]),
        grader=benchmark.metadata.grader,
        answers_seen_first=benchmark.metadata.seen_answers is not None,
        cost_is_guessed=benchmark.cost_is_guessed,
        cases=len(benchmark.cases),
        skipped_cases=len(benchmark.skipped),
    )


def _causes(counts: Completeness) -> str:
    causes = {f"blocked/{category}": count for category, count in counts.blocked.items()}
    causes.update((state, count) for state, count in counts.unscored.items() if state != "blocked")
    causes["unverified_verdicts"] = counts.unverified_verdicts
    return " ".join(f"{cause}={count}" for cause, count in causes.items() if count)
