"""Render the Benchmark view of one skill on one model, and the overview of a sweep."""

from skillbench.core.transcript import State
from skillbench.locales import Locale
from skillbench.reports import history, sentences, stamps, tables
from skillbench.reports import overview as opening
from skillbench.reports.causes import cause
from skillbench.reports.extras import extras
from skillbench.reports.observations import observations
from skillbench.reports.recommendation import recommendation
from skillbench.reports.report import Report, ReportEntry
from skillbench.reports.summary import unmeasured_section
from skillbench.stats.benchmark import Benchmark, Unscored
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
        recommendation=recommendation(benchmark, locale),
        intervals=_intervals(benchmark, locale),
        observations=observations(entry, locale),
        extras=extras(benchmark, locale),
        cases=worst_first(benchmark),
        history=history,
        cause=cause,
        trend=_trend(benchmark, locale),
        cost=tables.cost(benchmark, locale),
        unscored=_by_cause(benchmark),
    )


def overview(report: Report) -> str:
    """Return the HTML of a sweep's overview, or an empty string if the report is not of a sweep."""
    if not (sweep := report.sweep):
        return ""
    locale = report.locale
    stops = opening.stops(report.benchmarks, locale)
    gates = [
        f"{sentences.name(each)}: {sentences.gate_verdict(each.gate, locale)}"
        for each in report.benchmarks
        if each.gate and each.gate.status != "passed"
    ]
    return render_template(
        "overview",
        locale,
        sweep=sweep,
        opening=opening,
        tables=tables,
        provenance=stamps.provenance(report.benchmarks, locale),
        alerts=[*stops, *gates],
        scale=charts.scale_of_lifts(sweep.rows),
        scatter=charts.scatter(sweep.models),
        changes={
            number: f"{sentences.name(each)}: {history.changes_summary(each, locale)}"
            for number, each in enumerate(report.benchmarks, 1)
            if each.changes
        },
        unmeasured=unmeasured_section(report),
        notes=sentences.notes_of_all(report.benchmarks, without=stops),
    )


def _intervals(benchmark: Benchmark, locale: Locale) -> list[LiftRow]:
    """Return a chart row for the lift on these cases, the lift beyond them, and any corrected lift."""
    lift = benchmark.lift
    if lift.estimate is None:
        return []
    questions = {"page.on_these_cases": lift, "page.beyond_these_cases": lift.beyond_these_cases}
    rows = [LiftRow(locale(key), lift.estimate, b.low, b.high, b.verdict) for key, b in questions.items()]
    if corrected := benchmark.corrected_lift:
        label = locale("corrected.title")
        rows.append(LiftRow(label, corrected.estimate, corrected.low, corrected.high, corrected.verdict))
    return rows


def _trend(benchmark: Benchmark, locale: Locale) -> list[LiftRow]:
    """Return a chart row for each iteration, with the model's version and how its measuring differed."""
    rows = []
    for point in benchmark.trend:
        lift = point.lift
        remark = "; ".join(filter(None, [*point.stamp.served_models, history.differences(point, locale)]))
        label = stamps.iteration(point.stamp, locale)
        rows.append(LiftRow(label, lift.estimate, lift.low, lift.high, lift.verdict, remark))
    return rows


def _by_cause(benchmark: Benchmark) -> dict[tuple[State, str | None], list[Unscored]]:
    """Group the unscored trials by cause, since an outage gives hundreds of them the same error."""
    causes: dict[tuple[State, str | None], list[Unscored]] = {}
    for trial in benchmark.unscored:
        causes.setdefault((trial.state, trial.error), []).append(trial)
    return causes
