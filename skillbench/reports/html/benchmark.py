"""The Benchmark view of one entry, and the overview of a sweep."""

from skillbench.analysis.benchmark import Benchmark, Precedent, Unscored
from skillbench.analysis.lift import Lift
from skillbench.analysis.notes import unlike
from skillbench.reports import sections, sentences, tables
from skillbench.reports.html import charts
from skillbench.reports.html.charts import Whisker
from skillbench.reports.html.outputs import worst_first
from skillbench.reports.html.shell import fill
from skillbench.reports.observations import observations
from skillbench.reports.report import Entry, Report
from skillbench.results import State
from skillbench.words import Words


def view(entry: Entry, words: Words) -> str:
    benchmark = entry.benchmark
    return fill(
        "benchmark",
        words,
        benchmark=benchmark,
        sentences=sentences,
        charts=charts,
        verdict=sections.verdict(benchmark, words),
        intervals=_intervals(benchmark.lift, words),
        observations=observations(entry, words),
        extras=sections.extras(benchmark, words),
        cases=worst_first(benchmark),
        trend=_trend(entry, words),
        cost=tables.cost(benchmark, words),
        unscored=_by_cause(benchmark),
    )


def overview(report: Report) -> str:
    if not (sweep := report.sweep):
        return ""
    return fill(
        "overview",
        report.words,
        sweep=sweep,
        scale=charts.scale_of_lifts(sweep.rows),
        scatter=charts.scatter(sweep.rows),
        gates=[
            f"{sentences.name(each)}: {sentences.gate_verdict(each.gate, report.words)}"
            for each in report.benchmarks
            if each.gate and each.gate.status != "passed"
        ],
        notes=sentences.notes_of_all(report.benchmarks),
    )


def _intervals(lift: Lift, words: Words) -> list[Whisker]:
    if lift.estimate is None:
        return []
    questions = {"page.on_these_cases": lift, "page.beyond_these_cases": lift.beyond_these_cases}
    return [Whisker(words(key), lift.estimate, b.low, b.high, b.verdict) for key, b in questions.items()]


def _trend(entry: Entry, words: Words) -> list[Whisker]:
    if not entry.history:
        return []
    whiskers = []
    for each in (*entry.history, Precedent(metadata=entry.benchmark.metadata, lift=entry.benchmark.lift)):
        label, lift = words("report.iteration", iteration=each.metadata.iteration), each.lift
        what = ", ".join(words(f"unlike.{key}") for key in unlike(each.metadata, entry.benchmark.metadata))
        remark = what and words("page.unlike", what=what)
        whiskers.append(Whisker(label, lift.estimate, lift.low, lift.high, lift.verdict, remark))
    return whiskers


def _by_cause(benchmark: Benchmark) -> dict[tuple[State, str | None], list[Unscored]]:
    """An outage gives hundreds of trials the same error, which is worth reading once."""
    causes: dict[tuple[State, str | None], list[Unscored]] = {}
    for trial in benchmark.unscored:
        causes.setdefault((trial.state, trial.error), []).append(trial)
    return causes
