"""The sections on what changed since the last comparable iteration, and on the trend over all of them."""

from collections.abc import Sequence

from skillbench.locales import Locale
from skillbench.reports import stamps
from skillbench.reports.blocks import CONTROLS, Block, Diff, Section, Table
from skillbench.reports.tables import columns
from skillbench.stats.benchmark import Benchmark, TrendPoint
from skillbench.stats.changes import CaseChange

MAX_DIFF_LINES = 300
BRIEF_ROWS = 8
"""How many changes, and how many iterations of a trend, the terminal and a CI summary list."""


def changes_section(benchmark: Benchmark, locale: Locale) -> list[Section]:
    """Return a section with every move and the skill's diff, or no section if nothing is comparable."""
    if not benchmark.changes_since:
        return []
    blocks: list[Block] = [
        changes_summary(benchmark, locale),
        _cases_table(benchmark.changes, benchmark, locale),
        assertions_table(benchmark, locale),
        *edits(benchmark, locale),
    ]
    return [Section(locale("changes.title"), blocks)]


def trend_section(benchmark: Benchmark, locale: Locale) -> list[Section]:
    """Return a section with the lift of each iteration, or no section for the first iteration."""
    rows = [
        [
            stamps.iteration(point.stamp, locale),
            ", ".join(point.stamp.served_models),
            locale.points(point.lift.estimate),
            locale.bounds(point.lift) if point.lift.estimate is not None else "",
            locale(f"verdicts.{point.lift.verdict}"),
            differences(point, locale),
        ]
        for point in benchmark.trend
    ]
    header = columns(locale, "iteration", "version", "lift", "interval", "verdict", "caveats")
    return [Section(locale("changes.trend"), [Table(header, rows, (2, 3))])] if rows else []


def brief_history(benchmark: Benchmark, locale: Locale) -> list[Block]:
    """Return the largest moves and the end of the trend, for the terminal and for a CI summary."""
    changes = benchmark.changes
    hidden = len(changes) - BRIEF_ROWS
    return [
        changes_summary(benchmark, locale),
        _cases_table(changes[:BRIEF_ROWS], benchmark, locale),
        locale("observations.more", count=hidden) if hidden > 0 else "",
        _trend_line(benchmark.trend[-BRIEF_ROWS:], locale),
    ]


def changes_summary(benchmark: Benchmark, locale: Locale) -> str:
    """Say how many cases fell and rose, and how many of those moves are beyond noise."""
    if not benchmark.changes_since:
        return ""
    since = stamps.iteration(benchmark.changes_since, locale)
    if not (changes := benchmark.changes):
        return locale("changes.none", since=since)
    fell = sum(change.now < change.before for change in changes)
    clear = sum(change.beyond_noise for change in changes)
    summary = locale("changes.summary", since=since, fell=fell, rose=len(changes) - fell, clear=clear)
    return summary if clear else f"{summary} {locale('changes.more_runs')}"


def move(change: CaseChange, locale: Locale) -> str:
    """Say which way a case moved, and whether that is beyond noise."""
    direction = locale("changes.fell" if change.now < change.before else "changes.rose")
    certainty = locale("changes.beyond_noise" if change.beyond_noise else "changes.maybe_noise")
    return f"{direction}, {certainty}"


def assertions_table(benchmark: Benchmark, locale: Locale) -> Table:
    """Tabulate the assertions that moved, and mark those whose move is beyond noise."""
    labels = benchmark.labels
    rows = [
        [
            labels[change.case],
            change.text,
            locale.percent(change.before),
            locale.percent(change.now),
            move(change, locale) if change.beyond_noise else "",
        ]
        for change in benchmark.assertion_changes
    ]
    return Table([*columns(locale, "case", "assertion", "before", "now"), ""], rows, (2, 3))


def edits(benchmark: Benchmark, locale: Locale) -> list[Block]:
    """Return the skill's diff, with a sentence before it, and one after it if it was cut."""
    lines = benchmark.skill_diff.splitlines()
    hidden = len(lines) - MAX_DIFF_LINES
    return [
        locale("changes.edits") if lines else "",
        Diff("\n".join(CONTROLS.sub(" ", line) for line in lines[:MAX_DIFF_LINES])),
        locale("changes.more_lines", count=hidden) if hidden > 0 else "",
    ]


def differences(point: TrendPoint, locale: Locale) -> str:
    """Say how an iteration was measured differently from the latest."""
    what = ", ".join(locale(f"unlike.{key}") for key in point.unlike)
    return locale("changes.unlike", what=what) if what else ""


def _cases_table(changes: Sequence[CaseChange], benchmark: Benchmark, locale: Locale) -> Table:
    labels = benchmark.labels
    rows = [
        [labels[each.case], locale.percent(each.before), locale.percent(each.now), move(each, locale)]
        for each in changes
    ]
    return Table(columns(locale, "case", "before", "now", "move"), rows, (1, 2))


def _trend_line(points: Sequence[TrendPoint], locale: Locale) -> str:
    """Put a trend on one line. The model's version is named only if it is not the same throughout."""
    has_several_versions = len({point.stamp.served_models for point in points} - {()}) > 1

    def step(point: TrendPoint) -> str:
        is_incomplete = point.lift.verdict == "incomplete"
        figure = locale("verdicts.incomplete") if is_incomplete else locale.points(point.lift.estimate)
        facts = [
            stamps.commit(point.stamp, locale) or locale("report.iteration", iteration=point.stamp.iteration),
            *(point.stamp.served_models if has_several_versions else ()),
            differences(point, locale),
        ]
        return f"{figure} ({'; '.join(filter(None, facts))})"

    return locale("changes.trend_line", steps=" → ".join(map(step, points))) if points else ""
