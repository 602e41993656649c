"""Render the Benchmark view of one skill on one model, and the overview of a sweep."""

from skillbench.core.transcript import State
from skillbench.locales import Locale
from skillbench.reports import sentences, tables
from skillbench.reports.extras import extras
from skillbench.reports.observations import observations
from skillbench.reports.report import Report, ReportEntry
from skillbench.stats.benchmark import Benchmark, PastBenchmark, Unscored
from skillbench.stats.comparability import unlike
from skillbench.stats.lift import Lift
from skillbench.viewer import charts
from skillbench.viewer.charts import LiftRow
from skillbench.viewer.outputs import worst_first
from skillbench.viewer.page import render_template


def view(entry: ReportEntry, locale: Locale) -> str:
    """Return the HTML of one entry's Benchmark view."""
    benchmark = entry.benchmark
    return render_template(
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
    """Return the HTML of a sweep's overview, or an empty string if the report is not of a sweep."""
    if not (sweep := report.sweep):
        return ""
    return render_template(
        "overview",
        report.locale,
        sweep=sweep,
        sentences=sentences,
        scale=charts.scale_of_lifts(sweep.rows),
        scatter=charts.scatter(sweep.rows),
        gates=[
            f"{sentences.name(each)}: {sentences.gate_verdict(each.gate, report.locale)}"
            for each in report.benchmarks
            if each.gate and each.gate.status != "passed"
        ],
        notes=sentences.notes_of_all(report.benchmarks),
    )


def _intervals(lift: Lift, locale: Locale) -> list[LiftRow]:
    """Return a chart row for the lift on these cases, and one for the lift beyond them."""
    if lift.estimate is None:
        return []
    questions = {"page.on_these_cases": lift, "page.beyond_these_cases": lift.beyond_these_cases}
    return [LiftRow(locale(key), lift.estimate, b.low, b.high, b.verdict) for key, b in questions.items()]


def _trend(entry: ReportEntry, locale: Locale) -> list[LiftRow]:
    """Return a chart row for each iteration, with a remark on those that were measured differently."""
    if not entry.history:
        return []
    rows = []
    for each in (*entry.history, PastBenchmark(metadata=entry.benchmark.metadata, lift=entry.benchmark.lift)):
        label = locale("report.iteration", iteration=each.metadata.iteration)
        lift = each.lift
        what = ", ".join(locale(f"unlike.{key}") for key in unlike(each.metadata, entry.benchmark.metadata))
        remark = locale("page.unlike", what=what) if what else ""
        rows.append(LiftRow(label, lift.estimate, lift.low, lift.high, lift.verdict, remark))
    return rows


def _by_cause(benchmark: Benchmark) -> dict[tuple[State, str | None], list[Unscored]]:
    """Group the unscored trials by cause, since an outage gives hundreds of them the same error."""
    causes: dict[tuple[State, str | None], list[Unscored]] = {}
    for trial in benchmark.unscored:
        causes.setdefault((trial.state, trial.error), []).append(trial)
    return causes
