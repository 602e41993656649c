"""The tables that the terminal and the Markdown reports share, as plain text cells."""

from collections.abc import Sequence

from skillbench.locales import UNKNOWN, Locale
from skillbench.reports import sentences
from skillbench.reports.blocks import Table
from skillbench.stats.benchmark import AssertionSummary, Benchmark
from skillbench.stats.sweep import Row

CLEAR_LIFT = 0.40


def columns(locale: Locale, *keys: str) -> list[str]:
    """Return the headings of some columns, in the locale's language."""
    return [locale(f"columns.{key}") for key in keys]


def scores(benchmark: Benchmark, locale: Locale) -> Table:
    """Tabulate each arm's pass rate, the lift and the value tier."""
    rows = [
        [locale.arm(label), locale.percent(arm.pass_rate.mean), f"{arm.pooled.passed}/{arm.pooled.total}"]
        for label, arm in benchmark.arms.items()
    ]
    rows.append(
        [
            locale("columns.lift"),
            locale.points(benchmark.lift.estimate),
            locale.points(benchmark.delta.pooled_pass_rate),
        ]
    )
    if benchmark.value_tier:
        rows.append([locale("columns.tier"), locale(f"tiers.{benchmark.value_tier}"), ""])
    return Table(columns(locale, "arm", "pass_rate", "pooled"), rows, (1, 2))


def cost(benchmark: Benchmark, locale: Locale) -> Table:
    """Tabulate each arm's cost, tokens and time, and what the skill adds to them."""
    rows = [
        [
            locale.arm(label),
            locale.usd(arm.estimated_cost_usd.total),
            locale.usd(arm.estimated_cost_usd.mean_per_eval),
            locale.number(arm.tokens.mean, ".0f"),
            locale.seconds(arm.time_seconds.mean),
        ]
        for label, arm in benchmark.arms.items()
    ]
    delta = benchmark.delta
    extra = [
        locale.usd(delta.estimated_cost_usd, "+"),
        locale.number(delta.tokens, "+.0f"),
        locale.seconds(delta.time_seconds),
    ]
    rows.append([locale("report.extra_cost"), "", *extra])
    return Table(columns(locale, "arm", "total_usd", "per_answer", "tokens", "time"), rows, (1, 2, 3, 4))


def cases(benchmark: Benchmark, locale: Locale) -> Table:
    """Tabulate each case's score in each arm."""
    rows = [
        [case.label, *map(locale.percent, case.scores.values()), locale.points(case.lift)]
        for case in benchmark.cases
    ]
    header = [locale("columns.case"), *map(locale.arm, benchmark.arms), locale("columns.lift")]
    return Table(header, rows, range(1, len(header)))


def clear_gains(benchmark: Benchmark, locale: Locale) -> Table:
    """Tabulate the cases in which the skill clearly helps, with the assertions that gained."""
    rows = []
    for case in sorted(benchmark.cases, key=lambda case: -(case.lift or 0)):
        if (case.lift or 0) >= CLEAR_LIFT:
            gained = [a.text for a in case.assertions if benchmark.gain(a) > 0]
            rows.append(
                [
                    case.label,
                    locale.points(case.lift),
                    locale("report.gained", assertions="; ".join(gained)),
                ]
            )
    return Table(columns(locale, "case", "lift", "why"), rows, (1,))


def failing_assertions(benchmark: Benchmark, locale: Locale) -> Table:
    """Tabulate the assertions that still fail in the arm under test, each with a suggested fix."""
    rows = [
        [
            case.label,
            f"{assertion.text} ({tally.failed}/{tally.total})",
            assertion.why_failed or "",
            _suggested_fix(benchmark, assertion, locale),
        ]
        for case in benchmark.cases
        for assertion in case.assertions
        if (tally := assertion.arms[benchmark.subject]).failed
    ]
    return Table(columns(locale, "case", "failed", "why", "fix"), rows)


def _suggested_fix(benchmark: Benchmark, assertion: AssertionSummary, locale: Locale) -> str:
    """Suggest what to do about an assertion that fails in the arm under test."""
    ours = assertion.arms[benchmark.subject].pass_rate or 0
    theirs = assertion.arms[benchmark.baseline].pass_rate or 0
    if theirs > ours:
        return locale("report.gap_regression")
    return locale("report.gap_flaky" if ours else "report.gap_never")


def matrix(rows: Sequence[Row], locale: Locale) -> Table:
    """Tabulate a sweep, with a row for each skill and model."""
    header = columns(
        locale, "skill", "model", "with", "without", "lift", "interval", "verdict", "per_answer", "time"
    )
    cells = [
        [
            row.skill,
            row.model or "",
            locale.percent(row.score),
            locale.percent(row.baseline_score),
            gain(row, locale),
            locale.bounds(row) if row.lift is not None else "",
            verdict(row, locale),
            locale.usd(row.usd_per_answer),
            locale.seconds(row.seconds_per_answer),
        ]
        for row in rows
    ]
    constant = [column for column in (0, 1) if len({row[column] for row in cells}) == 1]
    return Table(header, cells, (2, 3, 4, 5, 7, 8), spare=[*constant, 8, 3, 5])


def gain(row: Row, locale: Locale) -> str:
    """Return a row's lift in points or, where no case has assertions, its gain on the rubric."""
    if row.lift is None and row.rubric_gain is not None:
        return f"{locale.number(row.rubric_gain, '+.1f')}/{row.rubric_out_of}"
    return locale.points(row.lift)


def verdict(row: Row, locale: Locale) -> str:
    """Return a row's outcome in words, with the number of its cases if some were skipped."""
    words = locale(f"verdicts.{row.outcome}") if row.outcome else UNKNOWN
    coverage = sentences.coverage(row.cases, row.skipped_cases, locale)
    return locale("figures.qualified", verdict=words, coverage=coverage) if coverage else words
