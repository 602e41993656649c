"""Sets several models or skills side by side, as the rows of sweep.csv and sweep.json."""

from collections.abc import Collection, Sequence
from typing import Literal

from skillbench.core.results import Results
from skillbench.stats.benchmark import Benchmark
from skillbench.stats.intervals import Verdict
from skillbench.stats.lift import Completeness
from skillbench.stats.triggers import CATEGORIES
from skillbench_providers.pricing import total
from skillbench_providers.types import Frozen

UNKNOWN_MODEL = "?"

RowOutcome = Literal["gate_failed", "incomplete", "hurts", "helps", "inconclusive"]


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
    rubric_gain: float | None = None
    rubric_out_of: int | None = None
    billed_usd: float | None = None
    """What the iteration was billed for this skill and model, grading included."""
    timestamp: str | None = None
    commit: str | None = None

    @property
    def outcome(self) -> RowOutcome | None:
        """What a reader must know first: a gate that did not pass, or else the verdict, if there is one."""
        if self.gate == "failed":
            return "gate_failed"
        if self.verdict == "incomplete" or self.gate == "undecided":
            return "incomplete"
        return None if self.lift is None and self.rubric_gain is None else self.verdict


class ModelSummary(Frozen):
    """One model over all the skills. Its means are over `Sweep.averaged_skills`, which weigh the same."""

    model: str
    score: float | None = None
    baseline_score: float | None = None
    usd_per_answer: float | None = None
    baseline_usd_per_answer: float | None = None
    billed_usd: float | None
    """What all its benchmarks were billed, grading included."""


class Sweep(Frozen):
    """The rows of several benchmarks, and which model to use for each skill."""

    rows: tuple[Row, ...]
    picks: dict[str, str | None]
    """For each skill, the cheapest model that is as good as the best, or None when the data cannot tell."""
    models: tuple[ModelSummary, ...]
    averaged_skills: tuple[str, ...]
    best: str | None
    """The model with the highest mean score."""
    cheapest_as_good: str | None
    """The pick of every skill, or None unless they all have the same."""
    findings: tuple[str, ...]

    @property
    def skills(self) -> list[str]:
        """The names in the rows. The probes of a description are among them, though they have no pick."""
        return list(dict.fromkeys(each.skill for each in self.rows))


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
        verdict=benchmark.verdict,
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
        rubric_gain=benchmark.rubric.gain if benchmark.rubric else None,
        rubric_out_of=benchmark.rubric.out_of if benchmark.rubric else None,
        billed_usd=benchmark.spend.billed_usd if benchmark.spend else None,
        timestamp=benchmark.metadata.timestamp,
        commit=benchmark.metadata.commit,
    )


def are_probes(results: Results) -> bool:
    """Return whether results tell if a description triggers, which says nothing of a model's answers."""
    return bool(results.cases) and all(
        case.category in CATEGORIES.values()
        and [each.text.partition(":")[0] for each in case.assertions] == [case.category]
        for case in results.cases
    )


def model_summaries(
    rows: Sequence[Row], comparable: Collection[str]
) -> tuple[tuple[ModelSummary, ...], tuple[str, ...]]:
    """Return the summary of each model, and the skills that they average.

    So that the means compare like with like, only the `comparable` skills with a verdict on every model
    count. A model that has no verdict on any skill is ignored in that choice, and gets no means.
    """
    usable = [each for each in rows if each.verdict != "incomplete" and each.lift is not None]
    usable = [each for each in usable if each.skill in comparable]
    measured = {each.model for each in usable}
    skills = tuple(
        skill
        for skill in dict.fromkeys(each.skill for each in usable)
        if {each.model for each in usable if each.skill == skill} == measured
    )

    def summary(model: str | None) -> ModelSummary:
        averaged = [each for each in usable if each.model == model and each.skill in skills]
        return ModelSummary(
            model=model or UNKNOWN_MODEL,
            score=_mean([each.score for each in averaged]),
            baseline_score=_mean([each.baseline_score for each in averaged]),
            usd_per_answer=_mean([each.usd_per_answer for each in averaged]),
            baseline_usd_per_answer=_mean([each.baseline_usd_per_answer for each in averaged]),
            billed_usd=total(each.billed_usd for each in rows if each.model == model),
        )

    return tuple(map(summary, dict.fromkeys(each.model for each in rows))), skills


def _mean(values: Sequence[float | None]) -> float | None:
    """Return the mean, or None if any value is unknown."""
    summed = total(values) if values else None
    return summed and round(summed / len(values), 9)


def _causes(counts: Completeness) -> str:
    """Count what has no score by its cause, as in `blocked/SAFETY=2 empty=1`."""
    causes = {f"blocked/{category}": count for category, count in counts.blocked.items()}
    causes.update((state, count) for state, count in counts.unscored.items() if state != "blocked")
    causes["unverified_verdicts"] = counts.unverified_verdicts
    return " ".join(f"{cause}={count}" for cause, count in causes.items() if count)
