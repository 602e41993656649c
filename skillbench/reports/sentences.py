"""The sentences about a benchmark, which the terminal, the Markdown report and the page share.

A function returns an empty string when it has nothing to say.
"""

from collections import Counter
from collections.abc import Collection, Sequence

from skillbench.core.gate import Gate
from skillbench.core.results import Results
from skillbench.locales import Locale
from skillbench.reports import stamps
from skillbench.reports.blocks import Strong, Tone
from skillbench.stats.benchmark import Benchmark
from skillbench.stats.lift import Lift
from skillbench.stats.ratings import RubricSummary
from skillbench.workspace.feedback import Feedback
from skillbench_providers.spend import Spend

VERDICT_TONES: dict[str, Tone] = {
    "helps": "good",
    "hurts": "bad",
    "inconclusive": "open",
    "incomplete": "bad",
}


def title(benchmark: Benchmark, locale: Locale) -> str:
    """Return the heading of a benchmark's report."""
    heading = locale("report.title", skill=benchmark.metadata.skill_name)
    iteration = benchmark.metadata.iteration
    return heading if iteration is None else f"{heading} — {locale('report.iteration', iteration=iteration)}"


def name(benchmark: Benchmark) -> str:
    """Name the skill and the model."""
    return ", ".join(filter(None, [benchmark.metadata.skill_name, benchmark.metadata.model]))


def setup(benchmark: Benchmark, locale: Locale) -> str:
    """Say how many cases and runs there were, and which models took part."""
    metadata = benchmark.metadata
    cases = locale.count(len(benchmark.cases), "case")
    runs = locale.count(metadata.runs_per_configuration, "run")
    parts = [
        locale("report.size", cases=cases, runs=runs),
        metadata.model and locale("report.model", model=metadata.model),
        metadata.grader and locale("report.grader", grader=metadata.grader),
        stamps.provenance([benchmark], locale),
    ]
    return " ".join(filter(None, parts))


def lift(lift: Lift, locale: Locale) -> str:
    """State a lift with its interval."""
    if lift.estimate is None:
        return ""
    confidence = locale.percent(lift.confidence)
    return locale(
        "figures.lift", lift=locale.points(lift.estimate), confidence=confidence, bounds=locale.bounds(lift)
    )


def corrected_lift(benchmark: Benchmark, locale: Locale) -> str:
    """State the lift that the reviewer's labels give, and warn if its verdict is another."""
    if not (corrected := benchmark.corrected_lift):
        return ""
    figure = locale(
        "corrected.lift",
        labels=corrected.labels,
        lift=locale.points(corrected.estimate),
        confidence=locale.percent(corrected.confidence),
        bounds=locale.bounds(corrected),
    )
    if corrected.verdict == benchmark.lift.verdict:
        return figure
    verdict = locale(f"verdicts.{corrected.verdict}")
    return f"{figure} {locale('corrected.differs', verdict=verdict)}"


def billed(benchmark: Benchmark, locale: Locale) -> str:
    """Say what the iteration was billed, over all the commands that worked on it."""
    if not (spend := benchmark.spend):
        return ""
    return locale("report.spend", usd=locale.usd(spend.billed_usd), stages=stages(spend, locale))


def cost_basis(benchmark: Benchmark, locale: Locale) -> str:
    """Say how the costs of the answers were worked out."""
    return locale("report.cost_guessed" if benchmark.cost_is_guessed else "report.cost_basis")


def real_use(benchmark: Benchmark, locale: Locale) -> str:
    """Say what an agent loads of the skill, and what that costs."""
    use = benchmark.metadata.real_use
    if not use or not use.usd_per_1000_uses:
        return ""
    loads = locale(
        "real_use.loads",
        description=locale.number(use.description_tokens, ",.0f"),
        idle=locale.usd(use.usd_per_1000_conversations),
        instructions=locale.number(use.instruction_tokens, ",.0f"),
    )
    usd = locale.usd(use.usd_per_1000_uses)
    if not use.reference_tokens:
        cost = locale("real_use.no_references", usd=usd)
    elif use.opened_tokens is None:
        cost = locale("real_use.unmeasured", usd=usd, most=locale.usd(use.max_usd_per_1000_uses))
    else:
        references = locale.number(use.reference_tokens, ",.0f")
        opened = locale.number(use.opened_tokens, ",.0f")
        cost = locale(
            "real_use.measured", references=references, opened=opened, uses=use.measured_uses, usd=usd
        )
    return f"{loads} {cost}"


def headline(benchmark: Benchmark, locale: Locale) -> str:
    """State the verdict and, if some cases were skipped, how many it rests on."""
    return with_coverage(_finding(benchmark, locale), benchmark, locale)


def coverage(run: int, skipped: int, locale: Locale) -> str:
    """Return a phrase such as "on 12 of 26 cases", if any were skipped."""
    return locale("figures.coverage", run=run, total=run + skipped) if skipped else ""


def with_coverage(sentence: str, benchmark: Benchmark, locale: Locale) -> str:
    """Follow a verdict with the number of cases that it rests on, if any were skipped."""
    if phrase := coverage(len(benchmark.cases), len(benchmark.skipped), locale):
        return f"{sentence} {locale('headline.coverage', coverage=phrase)}"
    return sentence


def _finding(benchmark: Benchmark, locale: Locale) -> str:
    if benchmark.gate and benchmark.gate_failed:
        return gate_verdict(benchmark.gate, locale)
    if benchmark.metadata.grader_fault:
        return locale("headline.untrusted_grader")
    if len(benchmark.skipped) > len(benchmark.cases):
        return locale("headline.mostly_skipped")
    lift = benchmark.lift
    if lift.estimate is None and lift.verdict != "incomplete":
        return rubric_verdict(benchmark.rubric, locale) if benchmark.rubric else locale("headline.no_rate")
    kind = {"without_skill": "skill", "old_skill": "change"}.get(benchmark.baseline, "variant")
    subject = locale(f"subjects.{kind}", subject=benchmark.subject, baseline=benchmark.baseline)
    return locale(f"headline.{lift.verdict}", subject=subject, bounds=locale.bounds(lift))


def rubric_verdict(rubric: RubricSummary, locale: Locale) -> str:
    """Say how large the gain on a rubric is, and whether it is more than noise."""
    size = locale(f"rubric.{rubric.verdict}", gain=locale.number(rubric.gain, "+.1f"), out_of=rubric.out_of)
    if rubric.verdict == "incomplete":
        return size
    noise = "within_noise" if rubric.low <= 0 <= rubric.high else "beyond_noise"
    low = locale.number(rubric.low, "+.1f")
    high = locale.number(rubric.high, "+.1f")
    return f"{size} {locale(f'rubric.{noise}', low=low, high=high)}"


def gate_verdict(gate: Gate, locale: Locale) -> str:
    """Say whether the gate passed and, if it failed, why."""
    return locale(f"gate.{gate.status}", faults="; ".join(locale(f"gate.{fault}") for fault in gate.faults))


def outlook(benchmark: Benchmark, locale: Locale) -> str:
    """Say what would settle an open verdict, and whether the verdict holds beyond these cases."""
    lift = benchmark.lift
    beyond = lift.beyond_these_cases
    if lift.estimate is None or lift.verdict == "incomplete" or benchmark.gate_failed:
        return ""
    parts = []
    if lift.runs_needed:
        parts.append(locale("headline.runs_needed", runs=locale.count(lift.runs_needed, "run")))
    elif lift.verdict == "inconclusive":
        parts.append(locale("headline.runs_useless"))
    verdict = beyond.verdict if beyond.verdict == lift.verdict else "inconclusive"
    if (beyond.low, beyond.high) != (lift.low, lift.high) or verdict != "inconclusive":
        parts.append(locale(f"beyond.{verdict}", bounds=locale.bounds(beyond)))
    if beyond.cases_needed:
        parts.append(locale("beyond.cases_needed", cases=locale.count(beyond.cases_needed, "case")))
    return " ".join(parts)


def comparison(benchmark: Benchmark, locale: Locale) -> str:
    """State the wins, ties and losses of the blind A/B comparison."""
    ab = benchmark.comparison
    if not ab.judged:
        return ""
    return locale(
        "comparison.summary",
        wins=locale.count(ab.wins, "win"),
        ties=locale.count(ab.ties, "tie"),
        losses=locale.count(ab.losses, "loss"),
        subject=locale.number(ab.mean_scores[benchmark.subject]),
        baseline=locale.number(ab.mean_scores[benchmark.baseline]),
    )


def judge_bias(benchmark: Benchmark, locale: Locale) -> str:
    """Say how far the order and the length of the answers may have swayed the A/B judge."""
    ab = benchmark.comparison
    if not ab.judged:
        return ""
    decided = ab.wins + ab.losses
    return locale(
        "comparison.bias", order=ab.order_decided, judged=ab.judged, longer=ab.longer_won, decided=decided
    )


def change(benchmark: Benchmark, locale: Locale) -> str:
    """Say how the lift has moved since the last comparable iteration."""
    if not (since := benchmark.delta_vs_prev_iteration) or not since.lift:
        return ""
    return locale(
        "report.change",
        iteration=since.iteration,
        before=locale.points(since.previous_lift),
        after=locale.points(benchmark.lift.estimate),
        tier_before=locale(f"tiers.{since.previous_value_tier}"),
        tier_after=locale(f"tiers.{benchmark.value_tier}"),
    )


def agreement(feedback: Feedback, results: Results, locale: Locale) -> str:
    """Say how often the reviewer agreed with the grader."""
    marks = feedback.grader_marks(results)
    if not (marked := len(marks)):
        return ""
    agreed = sum(mark.right for mark in marks)
    return locale("review.agreement", agreed=agreed, marked=marked, share=locale.percent(agreed / marked))


def notes_of_all(benchmarks: Sequence[Benchmark], without: Collection[str] = ()) -> list[str]:
    """Return each note of several benchmarks once, after the names of those that it is about."""
    about: dict[str, list[Benchmark]] = {}
    for benchmark in benchmarks:
        for note in benchmark.notes:
            about.setdefault(note, []).append(benchmark)
    return [f"{_names(some, benchmarks)}: {note}" for note, some in about.items() if note not in without]


def _names(some: Sequence[Benchmark], benchmarks: Sequence[Benchmark]) -> str:
    """Name some of the benchmarks. A skill's name alone stands for it on all of its several models."""
    counts = Counter(each.metadata.skill_name for each in some)
    totals = Counter(each.metadata.skill_name for each in benchmarks)
    whole = {skill for skill, count in counts.items() if 1 < count == totals[skill]}
    names = (each.metadata.skill_name if each.metadata.skill_name in whole else name(each) for each in some)
    return "; ".join(dict.fromkeys(names))


def spent(spend: Spend, locale: Locale) -> str:
    """Say what one command was billed."""
    return locale("terminal.spent", usd=locale.usd(spend.billed_usd), stages=stages(spend, locale))


def stages(spend: Spend, locale: Locale) -> str:
    """List the spend of each stage, such as answering and grading."""
    named = [
        (locale(f"stages.{stage}"), spend.by_stage[stage])
        for stage in locale.sections["stages"]
        if stage in spend.by_stage
    ]
    return ", ".join(f"{stage} {locale.usd(usd)}" for stage, usd in named) or locale.count(0, "call")


def verdict(benchmark: Benchmark, locale: Locale) -> Strong:
    """Return the headline, with the tone in which to show it."""
    tone = "bad" if benchmark.gate_failed else VERDICT_TONES[benchmark.verdict]
    return Strong(headline(benchmark, locale), tone)
