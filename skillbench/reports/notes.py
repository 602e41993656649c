"""What a reader must know before trusting the figures."""

import re
from collections.abc import Iterator, Sequence

from skillbench.core.results import Metadata, Results
from skillbench.core.trial import State
from skillbench.locales import Locale
from skillbench.stats.benchmark import Benchmark, PastBenchmark, Stats
from skillbench.stats.comparability import last_alike, unlike
from skillbench.stats.lift import Completeness

ROUNDING = 0.0051
SELF_EXPLANATORY_STATES = ("not_run", "cut", "empty", "unverified", "missing")
"""The locale says all that there is to say about these, so their error, which is in English, is left out."""
GIVEAWAY = re.compile(
    r"SKILL\.md|\bthe skill (?:says|states)"
    r"|\b(?:as|per|according to|following|using|from) (?:the|this|my) (?:[\w-]+ )?skill\b",
    re.IGNORECASE,
)


def on(
    results: Results, benchmark: Benchmark, history: Sequence[PastBenchmark], locale: Locale
) -> Iterator[str]:
    if results.metadata.stopped:
        yield locale("notes.stopped", reason=results.metadata.stopped)
    yield from results.metadata.remarks
    yield from unscored(results, benchmark, locale)
    yield from _losses(results, locale)
    yield from _stored_rates(results, benchmark, locale)
    yield from _grading(results, locale)
    yield from _judging(results, benchmark, locale)
    yield from _history(results, history, locale)


def unscored(results: Results, benchmark: Benchmark, locale: Locale) -> Iterator[str]:
    """Say, for each arm and cause, how many trials and verdicts have no score."""
    for arm, counts in benchmark.completeness.items():
        label = locale.arm(arm)
        for state, count in counts.unscored.items():
            why = locale(f"states.{state}")
            if details := _details(results, arm, state, counts):
                why += f" ({details})"
            yield locale("notes.unscored", count=count, total=counts.planned, arm=label, why=why)
        if counts.unverified_verdicts:
            total = sum(len(trial.grades) + len(trial.unverified) for trial in results.of(arm))
            yield locale("notes.unscored_verdicts", count=counts.unverified_verdicts, total=total, arm=label)


def _details(results: Results, arm: str, state: State, counts: Completeness) -> str | None:
    """Return what the locale cannot say about a state: the provider's categories, or the first error."""
    if state == "blocked":
        return ", ".join(f"{category}: {count}" for category, count in counts.blocked.items())
    if state in SELF_EXPLANATORY_STATES:
        return None
    return next(trial.error for trial in results.of(arm) if trial.state == state)


def _losses(results: Results, locale: Locale) -> Iterator[str]:
    repeats = [
        [t.answer for t in results.of(arm, case.eval_name)] for arm in results.arms for case in results.cases
    ]
    if all(len(answers) > 1 and answers[0] and len(set(answers)) == 1 for answers in repeats):
        yield locale("notes.identical_runs")
    if 0 < (bare := sum(not case.assertions for case in results.cases)) < len(results.cases):
        yield locale("notes.no_assertions", count=bare, total=len(results.cases))
    if results.spend and results.spend.unpriced_calls:
        yield locale("notes.unpriced", count=results.spend.unpriced_calls)


def _stored_rates(results: Results, benchmark: Benchmark, locale: Locale) -> Iterator[str]:
    for stored in results.stored_rates:
        if stored.trial:
            readings = [stored.trial.pass_rate]
        else:
            # Tools differ in what they average, and any of the three is a fair summary.
            arm, trials = benchmark.arms[stored.arm], results.of(stored.arm)
            readings = [arm.pass_rate.mean, arm.pooled.pass_rate, Stats.of(t.pass_rate for t in trials).mean]
        if not any(true is None or abs(true - stored.rate) <= ROUNDING for true in readings):
            rates = {"stored": locale.number(stored.rate, ".4g"), "true": locale.number(readings[0], ".4g")}
            yield locale("notes.stored_rate", file=stored.file, arm=locale.arm(stored.arm), **rates)


def _grading(results: Results, locale: Locale) -> Iterator[str]:
    if unverified := sum(grade.unverified for trial in results.trials for grade in trial.grades):
        yield locale("notes.unverified", count=unverified)
    for arm in results.arms:
        trials = results.of(arm)
        if count := sum(_gives_itself_away(trial.answer or "") for trial in trials):
            yield locale("notes.giveaway", count=count, total=len(trials), arm=locale.arm(arm))
    if unseen := [path for trial in results.trials for path in trial.unseen]:
        yield locale("notes.unseen", count=len(unseen), example=unseen[0])
    grades = {(trial.case, grade.id): grade for trial in results.trials for grade in trial.grades}.values()
    if count := sum(not grade.blind for grade in grades):
        yield locale("notes.not_blind", count=count)
    if count := sum(not grade.counted for grade in grades):
        yield locale("notes.not_counted", count=count)
    if len(results.metadata.served_graders) > 1:
        yield locale("notes.mixed_graders", versions=", ".join(results.metadata.served_graders))


def _gives_itself_away(answer: str) -> bool:
    return "skill" in answer.lower() and bool(GIVEAWAY.search(answer))  # The first test is far quicker.


def _judging(results: Results, benchmark: Benchmark, locale: Locale) -> Iterator[str]:
    comparison = benchmark.comparison
    if comparison.unjudged:
        error = next(c.error for c in results.comparisons if not c.orders)
        yield locale("notes.unjudged", count=comparison.unjudged, total=len(results.comparisons), error=error)
    if comparison.judged and not any(comparison.mean_scores.values()):
        yield locale("notes.all_zero")
    if any(len(c.orders) == 1 for c in results.comparisons):
        yield locale("notes.one_order")
    if 3 * comparison.order_decided > comparison.judged:
        yield locale("notes.order_decided", count=comparison.order_decided, total=comparison.judged)


def _history(results: Results, history: Sequence[PastBenchmark], locale: Locale) -> Iterator[str]:
    now, before = results.metadata, last_alike(results.metadata, history)
    if history and not before:
        what = ", ".join(locale(f"unlike.{difference}") for difference in unlike(now, history[-1].metadata))
        yield locale("notes.not_comparable", iteration=history[-1].metadata.iteration, what=what)
    if before and now.served_models and before.metadata.served_models not in ((), now.served_models):
        old, new = (", ".join(each.served_models) for each in (before.metadata, now))
        yield locale("notes.new_version", iteration=before.metadata.iteration, old=old, new=new)
    first = next(
        (old for old in history if (old.metadata.epoch, old.metadata.arms) == (now.epoch, now.arms)), None
    )
    if first and _is_regraded(results, first.metadata):
        yield locale(
            "notes.regraded", iteration=first.metadata.iteration, lift=locale.points(first.lift.estimate)
        )


def _is_regraded(results: Results, first: Metadata) -> bool:
    """Whether old answers met new assertions. Where the cases changed too, only their grading tells."""
    now, old = results.metadata, [trial for trial in results.trials if trial.timing and trial.timing.reused]
    if not old or now.assertions_hash == first.assertions_hash:
        return False
    anew = any(trial.grader_timing and not trial.grader_timing.reused for trial in old)
    return now.cases_hash == first.cases_hash or (
        anew and (now.grader, now.rubric) == (first.grader, first.rubric)
    )
