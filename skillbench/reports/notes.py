"""The notes of a report, which say what a reader must know before trusting its figures."""

import re
from collections.abc import Iterator, Sequence

from skillbench.core.check import IN_ANOTHER_CASE
from skillbench.core.results import Metadata, Results
from skillbench.core.trial import Trial
from skillbench.locales import Locale
from skillbench.reports.causes import cause
from skillbench.stats.benchmark import Benchmark, PastBenchmark, Stats
from skillbench.stats.comparability import last_alike, unlike

ROUNDING = 0.0051
"""A stored rate may be this far from the true one, since other tools round to two decimals."""
SELF_EXPLANATORY_STATES = ("not_run", "cut", "empty", "unverified", "missing")
"""The locale explains these states in full, so their error, which is in English, is left out."""
MENTION_OF_SKILL = re.compile(
    r"SKILL\.md|\bthe skill (?:says|states)"
    r"|\b(?:as|per|according to|following|using|from) (?:the|this|my) (?:[\w-]+ )?skill\b",
    re.IGNORECASE,
)


def all_notes(
    results: Results, benchmark: Benchmark, history: Sequence[PastBenchmark], locale: Locale
) -> Iterator[str]:
    """Yield every note on a benchmark, with the most serious first."""
    if results.half_written:
        yield locale("notes.half_written")
    if note := stopped(benchmark, locale):
        yield note
    yield from _controls(results.metadata, locale)
    yield from skipped(results, locale)
    yield from results.metadata.remarks
    yield from unscored(results, benchmark, locale)
    yield from _coverage(results, locale)
    yield from _costs(results, benchmark, locale)
    yield from _stored_rates(results, benchmark, locale)
    yield from _grading(results, locale)
    yield from _judging(results, benchmark, locale)
    yield from _history(results, history, locale)
    if caveat := seen_answers(benchmark, locale):
        yield caveat


def stopped(benchmark: Benchmark, locale: Locale) -> str:
    """Say why the command stopped early, if it did."""
    reason = benchmark.metadata.stopped
    return locale("notes.stopped", reason=cause(reason, benchmark.metadata, locale)) if reason else ""


def skipped(results: Results, locale: Locale) -> Iterator[str]:
    """Give each reason for skipping once, with the cases that it applies to."""
    by_reason: dict[str, list[str]] = {}
    for each in results.metadata.skipped:
        by_reason.setdefault(each.reason, []).append(each.case)
    total = len(results.cases) + len(results.metadata.skipped)
    for reason, cases in by_reason.items():
        yield locale("notes.skipped", count=len(cases), total=total, cases=", ".join(cases), reason=reason)


def seen_answers(benchmark: Benchmark, locale: Locale) -> str:
    """Warn that the assertions were changed after the answers had been seen, if they were."""
    if not (seen := benchmark.metadata.seen_answers):
        return ""
    return locale("notes.regraded", iteration=seen.iteration, lift=locale.points(seen.lift))


def unscored(results: Results, benchmark: Benchmark, locale: Locale, *, errors: bool = True) -> Iterator[str]:
    """Say, for each arm and cause, how many trials and verdicts have no score.

    An error may name a private path or host, so `errors=False` leaves them out of what is published.
    """
    for arm, counts in benchmark.completeness.items():
        label = locale.arm(arm)
        for state, count in counts.unscored.items():
            why = locale(f"states.{state}")
            if state == "blocked":
                categories = ", ".join(f"{category}: {times}" for category, times in counts.blocked.items())
                why += f" ({categories})"
            elif errors and state not in SELF_EXPLANATORY_STATES:
                error = next(trial.error for trial in results.of(arm) if trial.state == state)
                why += f" ({cause(error, results.metadata, locale)})" if error else ""
            yield locale("notes.unscored", count=count, total=counts.planned, arm=label, why=why)
        if counts.unverified_verdicts:
            total = sum(len(trial.grades) + len(trial.unverified) for trial in results.of(arm))
            yield locale("notes.unscored_verdicts", count=counts.unverified_verdicts, total=total, arm=label)


def _controls(metadata: Metadata, locale: Locale) -> Iterator[str]:
    controls = metadata.controls
    if metadata.grader_fault:
        yield locale(f"notes.{metadata.grader_fault}", grader=metadata.grader)
    if controls and controls.error and not metadata.stopped:
        yield locale("notes.control_error", error=cause(controls.error, metadata, locale))
    if controls and controls.passed:
        named = "; ".join(f"“{each.text}” ({each.case})" for each in controls.passed)
        yield locale("notes.idle_assertions", assertions=named)


def _coverage(results: Results, locale: Locale) -> Iterator[str]:
    tasks = [results.of(arm, case.eval_name) for arm in results.arms for case in results.cases]
    if tasks and all(map(_repeats_one_answer, tasks)):
        yield locale("notes.identical_runs")
    without_assertions = sum(not case.assertions for case in results.cases)
    if 0 < without_assertions < len(results.cases):
        yield locale("notes.no_assertions", count=without_assertions, total=len(results.cases))


def _repeats_one_answer(runs: Sequence[Trial]) -> bool:
    answers = {trial.answer for trial in runs}
    return len(runs) > 1 and len(answers) == 1 and all(answers)


def _costs(results: Results, benchmark: Benchmark, locale: Locale) -> Iterator[str]:
    if benchmark.cost_is_guessed:
        yield locale("notes.guessed_cost")
    if results.spend and results.spend.unpriced_calls:
        yield locale("notes.unpriced", count=results.spend.unpriced_calls)


def _stored_rates(results: Results, benchmark: Benchmark, locale: Locale) -> Iterator[str]:
    for stored in results.stored_rates:
        if stored.trial:
            readings = [stored.trial.pass_rate]
        else:
            # Tools differ in what they average, and any of the three is a fair summary.
            arm = benchmark.arms[stored.arm]
            trials = results.of(stored.arm)
            readings = [arm.pass_rate.mean, arm.pooled.pass_rate, Stats.of(t.pass_rate for t in trials).mean]
        if not any(true is None or abs(true - stored.rate) <= ROUNDING for true in readings):
            rates = {"stored": locale.number(stored.rate, ".4g"), "true": locale.number(readings[0], ".4g")}
            yield locale("notes.stored_rate", file=stored.file, arm=locale.arm(stored.arm), **rates)


def _grading(results: Results, locale: Locale) -> Iterator[str]:
    if unverified := sum(grade.unverified for trial in results.trials for grade in trial.grades):
        yield locale("notes.unverified", count=unverified)
    for arm in results.arms:
        trials = results.of(arm)
        if count := sum(_mentions_the_skill(trial.answer or "") for trial in trials):
            yield locale("notes.giveaway", count=count, total=len(trials), arm=locale.arm(arm))
    if unseen := [path for trial in results.trials for path in trial.unseen]:
        yield locale("notes.unseen", count=len(unseen), example=unseen[0])
    evidence = (
        grade.evidence for trial in results.trials for grade in trial.grades if grade.basis == "check"
    )
    if count := sum(IN_ANOTHER_CASE in each for each in evidence):
        yield locale("notes.capitals", count=count)
    grades = {(trial.case, grade.id): grade for trial in results.trials for grade in trial.grades}.values()
    if count := sum(not grade.blind for grade in grades):
        yield locale("notes.not_blind", count=count)
    if count := sum(not grade.counted for grade in grades):
        yield locale("notes.not_counted", count=count)
    if len(results.metadata.served_graders) > 1:
        yield locale("notes.mixed_graders", versions=", ".join(results.metadata.served_graders))


def _mentions_the_skill(answer: str) -> bool:
    # The first test is far quicker than the pattern.
    return "skill" in answer.lower() and bool(MENTION_OF_SKILL.search(answer))


def _judging(results: Results, benchmark: Benchmark, locale: Locale) -> Iterator[str]:
    comparison = benchmark.comparison
    if comparison.unjudged:
        error = cause(next(c.error for c in results.comparisons if not c.orders), results.metadata, locale)
        yield locale("notes.unjudged", count=comparison.unjudged, total=len(results.comparisons), error=error)
    if comparison.judged and not any(comparison.mean_scores.values()):
        yield locale("notes.all_zero")
    if any(len(c.orders) == 1 for c in results.comparisons):
        yield locale("notes.one_order")
    if 3 * comparison.order_decided > comparison.judged:
        yield locale("notes.order_decided", count=comparison.order_decided, total=comparison.judged)


def _history(results: Results, history: Sequence[PastBenchmark], locale: Locale) -> Iterator[str]:
    now = results.metadata
    before = last_alike(now, history)
    if history and not history[-1].has_verdict:
        yield locale("notes.incomplete_before", iteration=history[-1].metadata.iteration)
    elif history and not before:
        what = ", ".join(locale(f"unlike.{difference}") for difference in unlike(now, history[-1].metadata))
        yield locale("notes.not_comparable", iteration=history[-1].metadata.iteration, what=what)
    if before and now.served_models and before.metadata.served_models not in ((), now.served_models):
        old = ", ".join(before.metadata.served_models)
        new = ", ".join(now.served_models)
        yield locale("notes.new_version", iteration=before.metadata.iteration, old=old, new=new)
