"""A benchmark in words. The terminal, the Markdown report and the page all say the same."""

from collections.abc import Sequence

from skillbench.analysis.benchmark import AssertionSummary, Benchmark
from skillbench.analysis.lift import Lift
from skillbench.analysis.ratings import RubricSummary
from skillbench.results import Gate
from skillbench.words import Words
from skillbench.workspace.feedback import Feedback
from skillbench_providers.spend import Spend

CEILING = 0.95


def title(benchmark: Benchmark, words: Words) -> str:
    heading, iteration = (
        words("report.title", skill=benchmark.metadata.skill_name),
        benchmark.metadata.iteration,
    )
    return heading if iteration is None else f"{heading} — {words('report.iteration', iteration=iteration)}"


def name(benchmark: Benchmark) -> str:
    return ", ".join(filter(None, [benchmark.metadata.skill_name, benchmark.metadata.model]))


def setup(benchmark: Benchmark, words: Words) -> str:
    metadata = benchmark.metadata
    cases, runs = (
        words.count(len(benchmark.cases), "case"),
        words.count(metadata.runs_per_configuration, "run"),
    )
    parts = [
        words("report.size", cases=cases, runs=runs),
        metadata.model and words("report.model", model=metadata.model),
        metadata.grader and words("report.grader", grader=metadata.grader),
    ]
    return " ".join(filter(None, parts))


def lift(lift: Lift, words: Words) -> str:
    if lift.estimate is None:
        return ""
    confidence = words.percent(lift.confidence)
    return words(
        "figures.lift", lift=words.points(lift.estimate), confidence=confidence, bounds=words.bounds(lift)
    )


def billed(benchmark: Benchmark, words: Words) -> str:
    spend = benchmark.spend
    return (
        words("report.spend", usd=words.usd(spend.billed_usd), stages=stages(spend, words)) if spend else ""
    )


def headline(benchmark: Benchmark, words: Words) -> str:
    if benchmark.gate and benchmark.gate_failed:
        return gate_verdict(benchmark.gate, words)
    lift = benchmark.lift
    if lift.estimate is None and lift.verdict != "incomplete":
        return rubric_verdict(benchmark.rubric, words) if benchmark.rubric else words("headline.no_rate")
    kind = {"without_skill": "skill", "old_skill": "change"}.get(benchmark.baseline, "variant")
    subject = words(f"subjects.{kind}", subject=benchmark.subject, baseline=benchmark.baseline)
    return words(f"headline.{lift.verdict}", subject=subject, bounds=words.bounds(lift))


def rubric_verdict(rubric: RubricSummary, words: Words) -> str:
    return words(f"rubric.{rubric.verdict}", gain=words.number(rubric.gain, "+.1f"), out_of=rubric.out_of)


def gate_verdict(gate: Gate, words: Words) -> str:
    return words(f"gate.{gate.status}", faults="; ".join(words(f"gate.{fault}") for fault in gate.faults))


def outlook(benchmark: Benchmark, words: Words) -> str:
    """What would settle an open verdict, and whether it carries beyond these cases."""
    lift, beyond = benchmark.lift, benchmark.lift.beyond_these_cases
    if lift.estimate is None or lift.verdict == "incomplete" or benchmark.gate_failed:
        return ""
    parts = []
    if lift.runs_needed:
        parts.append(words("headline.runs_needed", runs=words.count(lift.runs_needed, "run")))
    elif lift.verdict == "inconclusive":
        parts.append(words("headline.runs_useless"))
    verdict = beyond.verdict if beyond.verdict == lift.verdict else "inconclusive"
    if (beyond.low, beyond.high) != (lift.low, lift.high) or verdict != "inconclusive":
        parts.append(words(f"beyond.{verdict}", bounds=words.bounds(beyond)))
    if beyond.cases_needed:
        parts.append(words("beyond.cases_needed", cases=words.count(beyond.cases_needed, "case")))
    return " ".join(parts)


def comparison(benchmark: Benchmark, words: Words) -> str:
    ab = benchmark.comparison
    if not ab.judged:
        return ""
    return words(
        "comparison.summary",
        wins=words.count(ab.wins, "win"),
        ties=words.count(ab.ties, "tie"),
        losses=words.count(ab.losses, "loss"),
        subject=words.number(ab.mean_scores[benchmark.subject]),
        baseline=words.number(ab.mean_scores[benchmark.baseline]),
    )


def judge_bias(benchmark: Benchmark, words: Words) -> str:
    ab = benchmark.comparison
    figures = {
        "order": ab.order_decided,
        "judged": ab.judged,
        "longer": ab.longer_won,
        "decided": ab.wins + ab.losses,
    }
    return words("comparison.bias", **figures) if ab.judged else ""


def change(benchmark: Benchmark, words: Words) -> str:
    if not (since := benchmark.delta_vs_prev_iteration) or not since.lift:
        return ""
    return words(
        "report.change",
        iteration=since.iteration,
        before=words.points(since.previous_lift),
        after=words.points(benchmark.lift.estimate),
        tier_before=words(f"tiers.{since.previous_value_tier}"),
        tier_after=words(f"tiers.{benchmark.value_tier}"),
    )


def agreement(feedback: Feedback, words: Words) -> str:
    agreed, marked = sum(mark.right for mark in feedback.marks), len(feedback.marks)
    return (
        words("review.agreement", agreed=agreed, marked=marked, share=words.percent(agreed / marked))
        if marked
        else ""
    )


def notes_of_all(benchmarks: Sequence[Benchmark]) -> list[str]:
    return [f"{name(b)}: {note}" for b in benchmarks for note in b.notes]


def spent(spend: Spend, words: Words) -> str:
    return words("terminal.spent", usd=words.usd(spend.billed_usd), stages=stages(spend, words))


def stages(spend: Spend, words: Words) -> str:
    named = [
        (words(f"stages.{stage}"), spend.by_stage[stage])
        for stage in words.sections["stages"]
        if stage in spend.by_stage
    ]
    return ", ".join(f"{stage} {words.usd(usd)}" for stage, usd in named) or words.count(0, "call")


def mend(benchmark: Benchmark, assertion: AssertionSummary, words: Words) -> str:
    ours, theirs = (assertion.arms[arm].pass_rate or 0 for arm in (benchmark.subject, benchmark.baseline))
    return words(
        "report.gap_regression" if theirs > ours else "report.gap_flaky" if ours else "report.gap_never"
    )


def recommendation(benchmark: Benchmark, words: Words) -> str:
    verdict = benchmark.lift.verdict
    ours, theirs = (benchmark.arms[arm].pass_rate.mean for arm in (benchmark.subject, benchmark.baseline))
    if not benchmark.complete:
        advice = "incomplete"
    elif benchmark.gate_failed:
        advice = "hurts" if benchmark.gate and "worse" in benchmark.gate.faults else "inconclusive"
    elif ours is None or theirs is None:
        advice = "no_rate"
    elif verdict == "helps":
        advice = "ready" if ours >= CEILING else "gaps"
    else:
        advice = "ceiling" if verdict == "inconclusive" and min(ours, theirs) >= CEILING else verdict
    return words(f"recommendation.{advice}")
