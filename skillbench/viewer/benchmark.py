"""The Benchmark view of one entry, and the overview of a sweep."""

from skillbench.core.trial import State
from skillbench.locales import Locale
from skillbench.reports import sentences, tables
from skillbench.reports.extras import extras
from skillbench.reports.observations import observations
from skillbench.reports.report import Report, ReportEntry
from skillbench.stats.benchmark import Benchmark, PastBenchmark, Unscored
from skillbench.stats.comparability import unlike
from skillbench.stats.lift import Lift
from skillbench.viewer import charts
from skillbench.viewer.charts import Whisker
from skillbench.viewer.outputs import worst_first
from skillbench.viewer.page import fill


def view(entry: ReportEntry, locale: Locale) -> str:
    benchmark = entry.benchmark
    return fill(
        "benchmark",
        locale,
        benchmark=benchmark,
        sentences=sentences,
        charts=charts,
        verdict=sentences.verdict(benchmark, locale),
        intervals=_intervals(benchmark.lift, locale),
        observations=observations(entry, locale),
        extras=extras(benchmark, locale),
        cases=worst_first(benchmark),
        trend=_trend(entry, locale),
        cost=tables.cost(benchmark, locale),
        unscored=_by_cause(benchmark),
    )


def overview(report: Report) -> str:
    if not (sweep := report.sweep):
        return ""
    return fill(
        "overview",
        report.locale,
        sweep=sweep,
        scale=charts.scale_of_lifts(sweep.rows),
        scatter=charts.scatter(sweep.rows),
        gates=[
            f"{sentences.name(each)}: {sentences.gate_verdict(each.gate, report.locale)}"
            for each in report.benchmarks
            if each.gate and each.gate.status != "passed"
        ],
        notes=sentences.notes_of_all(report.benchmarks),
    )


def _intervals(lift: Lift, locale: Locale) -> list[Whisker]:
    if lift.estimate is None:
        return []
    questions = {"page.on_these_cases": lift, "page.beyond_these_cases": lift.beyond_these_cases}
    return [Whisker(locale(key), lift.estimate, b.low, b.high, b.verdict) for key, b in questions.items()]


def _trend(entry: ReportEntry, locale: Locale) -> list[Whisker]:
    if not entry.history:
        return []
    whiskers = []
    for each in (*entry.history, PastBenchmark(metadata=entry.benchmark.metadata, lift=entry.benchmark.lift)):
        label, lift = locale("report.iteration", iteration=each.metadata.iteration), each.lift
        what = ", ".join(locale(f"unlike.{key}") for key in unlike(each.metadata, entry.benchmark.metadata))
        remark = what and locale("page.unlike", what=what)
        whiskers.append(Whisker(label, lift.estimate, lift.low, lift.high, lift.verdict, remark))
    return whiskers


def _by_cause(benchmark: Benchmark) -> dict[tuple[State, str | None], list[Unscored]]:
    """An outage gives hundreds of trials the same error, which is worth reading once."""
    causes: dict[tuple[State, str | None], list[Unscored]] = {}
    for trial in benchmark.unscored:
        causes.setdefault((trial.state, trial.error), []).append(trial)
    return causes
