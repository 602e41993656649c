"""Computes the figures of benchmark.json from the results."""

from collections.abc import Sequence
from statistics import fmean

from skillbench.core.gate import Gate
from skillbench.core.results import AssertionRecord, CaseRecord, Metadata, Results
from skillbench.core.transcript import Timing
from skillbench.core.trial import Trial
from skillbench.stats import ratings
from skillbench.stats.benchmark import (
    ArmSummary,
    AssertionSummary,
    Benchmark,
    CaseSummary,
    Change,
    ComparisonSummary,
    Cost,
    Delta,
    Loading,
    PastBenchmark,
    Run,
    RunResult,
    Stamp,
    Stats,
    Tally,
    Tier,
    TrendPoint,
    Unscored,
)
from skillbench.stats.comparability import last_alike, unlike
from skillbench.stats.lift import MAX_MISSING, Lift, completeness, lift, rounded
from skillbench_providers.pricing import total

TIERS: dict[Tier, float] = {"strong": 0.40, "moderate": 0.20, "weak": 0.05, "none": 0.0}
"""The minimum lift of each value tier."""
MAX_TREND = 30


def aggregate(results: Results, history: Sequence[PastBenchmark] = ()) -> Benchmark:
    """Compute a benchmark. `history` holds the earlier iterations on the same model, oldest first."""
    cases = tuple(_case(results, case) for case in results.cases)
    arms = {arm: _arm(results, arm, cases) for arm in results.arms}
    measured = lift(results)
    comparison = _comparison(results)
    only_compared = measured.estimate is None and not results.metadata.rubric
    if only_compared and comparison.unjudged > MAX_MISSING * len(results.comparisons):
        measured = Lift(verdict="incomplete")
    return Benchmark(
        metadata=results.metadata,
        lift=measured,
        value_tier=None if measured.verdict == "incomplete" else value_tier(measured.estimate),
        arms=arms,
        delta=_delta(arms[results.subject], arms[results.baseline], measured),
        comparison=comparison,
        rubric=ratings.summarise(results),
        loading=_loading(results, history),
        gate=_gate(results.gate, measured),
        completeness={arm: completeness(results, arm) for arm in results.arms},
        spend=results.spend,
        delta_vs_prev_iteration=_change(results, measured, history),
        trend=_trend(PastBenchmark(metadata=results.metadata, lift=measured), history),
        notes=(),
        cases=cases,
        unscored=tuple(
            Unscored(eval_name=t.case, configuration=t.arm, run_number=t.run, state=t.state, error=t.error)
            for t in results.trials
            if t.state != "done"
        ),
        runs=tuple(
            _run(case, trial)
            for arm in results.arms
            for case in results.cases
            for trial in results.of(arm, case.eval_name)
            if trial.pass_rate is not None
        ),
    )


def value_tier(lift: float | None) -> Tier | None:
    """Name the size of a lift."""
    if lift is None:
        return None
    return next((tier for tier, minimum in TIERS.items() if lift >= minimum), "negative")


def tally(trial: Trial) -> Tally:
    """Count one trial's verdicts. The pass rate is weighted, and the counts are not."""
    rate = trial.pass_rate
    return Tally.of(trial.grades).model_copy(update={"pass_rate": rate and rounded(rate)})


def difference(a: float | None, b: float | None) -> float | None:
    """Return `a - b`, or None if either is unknown."""
    return None if a is None or b is None else round(a - b, 9) + 0.0


def _gate(gate: Gate | None, measured: Lift) -> Gate | None:
    """Withdraw a stored pass when the trials that earned it are no longer all there."""
    if gate and gate.status == "passed" and measured.verdict == "incomplete":
        return gate.model_copy(update={"status": "undecided"})
    return gate


def _case(results: Results, case: CaseRecord) -> CaseSummary:
    scores = {
        arm: Stats.of(t.pass_rate for t in results.of(arm, case.eval_name)).mean for arm in results.arms
    }

    def assertion(record: AssertionRecord) -> AssertionSummary:
        grades = {arm: results.grades(arm, case.eval_name, record.id) for arm in results.arms}
        return AssertionSummary(
            id=record.id,
            text=record.text,
            turn=record.turn,
            arms={arm: Tally.of(grades[arm]) for arm in results.arms},
            why_failed=next((g.evidence for g in grades[results.subject] if not g.passed), None),
        )

    return CaseSummary(
        eval_id=case.eval_id,
        eval_name=case.eval_name,
        title=case.title,
        category=case.category,
        scores=scores,
        lift=difference(scores[results.subject], scores[results.baseline]),
        assertions=tuple(map(assertion, case.assertions)),
    )


def _arm(results: Results, arm: str, cases: Sequence[CaseSummary]) -> ArmSummary:
    # Only cases with a score in every arm count, so that the arms' means differ by exactly the lift.
    paired = [case for case in cases if None not in case.scores.values()]
    scored = [t for case in paired for t in results.of(arm, case.eval_name) if t.pass_rate is not None]
    scores = results.scores(arm)
    mean = Stats.of(fmean(scores[case.eval_name]) for case in paired).mean
    timings = [trial.timing for trial in results.of(arm) if trial.timing]
    cost = total(timing.estimated_cost_usd for timing in timings) if timings else None
    return ArmSummary(
        pass_rate=Stats.of(trial.pass_rate for trial in scored).model_copy(update={"mean": mean}),
        time_seconds=Stats.of(timing.total_duration_seconds for timing in timings),
        tokens=Stats.of(timing.total_tokens for timing in timings),
        estimated_cost_usd=Cost(
            total=cost,
            mean_per_eval=cost and round(cost / len(timings), 9),
            guessed=any(timing.pricing_note for timing in timings),
        ),
        pooled=Tally.of(grade for trial in scored for grade in trial.grades),
    )


def _delta(subject: ArmSummary, baseline: ArmSummary, lift: Lift) -> Delta:
    return Delta(
        pass_rate=lift.estimate,
        time_seconds=difference(subject.time_seconds.mean, baseline.time_seconds.mean),
        tokens=difference(subject.tokens.mean, baseline.tokens.mean),
        estimated_cost_usd=difference(
            subject.estimated_cost_usd.mean_per_eval, baseline.estimated_cost_usd.mean_per_eval
        ),
        pooled_pass_rate=difference(subject.pooled.pass_rate, baseline.pooled.pass_rate),
    )


def _run(case: CaseRecord, trial: Trial) -> Run:
    timing = trial.timing or Timing()
    return Run(
        eval_id=case.eval_id,
        eval_name=case.eval_name,
        configuration=trial.arm,
        run_number=trial.run,
        result=RunResult(
            **dict(tally(trial)), time_seconds=timing.total_duration_seconds, tokens=timing.total_tokens
        ),
        expectations=trial.grades,
    )


def _comparison(results: Results) -> ComparisonSummary:
    judged = [comparison for comparison in results.comparisons if comparison.orders]
    winners = [comparison.winner for comparison in judged]

    def longer(case: str) -> str | None:
        lengths = {arm: len(t.answer or "") for arm in results.arms for t in results.of(arm, case)[:1]}
        return max(lengths, key=lengths.__getitem__) if len(set(lengths.values())) > 1 else None

    return ComparisonSummary(
        wins=winners.count(results.subject),
        ties=winners.count(None),
        losses=winners.count(results.baseline),
        unjudged=len(results.comparisons) - len(judged),
        order_decided=sum(comparison.order_decided for comparison in judged),
        longer_won=sum(c.winner is not None and c.winner == longer(c.case) for c in judged),
        mean_scores={arm: rounded(fmean(c.score(arm) for c in judged)) for arm in results.arms if judged},
    )


def _change(results: Results, now: Lift, history: Sequence[PastBenchmark]) -> Change | None:
    if not (last := last_alike(results.metadata, history)):
        return None
    before = last.lift
    tier = value_tier(before.estimate)
    if now.estimate is None or before.estimate is None or tier is None or now.verdict == "incomplete":
        return None
    return Change(
        iteration=last.metadata.iteration,
        previous_lift=before.estimate,
        lift=rounded(now.estimate - before.estimate),
        previous_value_tier=tier,
    )


def _trend(now: PastBenchmark, history: Sequence[PastBenchmark]) -> tuple[TrendPoint, ...]:
    shown = [*history, now][-MAX_TREND:] if history else []
    return tuple(
        TrendPoint(
            stamp=Stamp.of(each.metadata), lift=each.lift, unlike=tuple(unlike(each.metadata, now.metadata))
        )
        for each in shown
    )


def _loading(results: Results, history: Sequence[PastBenchmark]) -> Loading | None:
    trials = [trial for trial in results.of(results.subject) if trial.opened_skill is not None]
    if not trials or results.metadata.settings.get("load") == "inline":  # Probes open skills too.
        return None

    with_verdict = (old for old in reversed(history) if old.has_verdict)
    inline = next((old for old in with_verdict if _is_same_but_inline(old.metadata, results.metadata)), None)
    return Loading(
        opened=sum(bool(trial.opened_skill) for trial in trials),
        trials=len(trials),
        score_when_opened=Stats.of(trial.pass_rate for trial in trials if trial.opened_skill).mean,
        score_when_closed=Stats.of(trial.pass_rate for trial in trials if not trial.opened_skill).mean,
        inline_lift=inline.lift.estimate if inline else None,
        inline_iteration=inline.metadata.iteration if inline else None,
    )


def _is_same_but_inline(old: Metadata, now: Metadata) -> bool:
    """Whether an earlier iteration measured the same thing, with the skill in the prompt."""
    return (
        old.settings.get("load") == "inline"
        and old.arms == now.arms
        and old.evals_run == now.evals_run
        and old.grader == now.grader
        and old.assertions_hash == now.assertions_hash
    )
