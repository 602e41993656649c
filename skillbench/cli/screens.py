"""Chooses what the terminal shows of each result. It is brief, since the report has the rest."""

from pathlib import Path

from skillbench.locales import Locale
from skillbench.reports import sentences, tables
from skillbench.reports.blocks import Block, Bullets, Section, Strong, Table
from skillbench.reports.extras import extras
from skillbench.reports.history import brief_history
from skillbench.reports.recommendation import advice_when_incomplete
from skillbench.reports.report import Report, ReportEntry
from skillbench.reports.summary import summary, unmeasured_section
from skillbench.runtime.outcome import CommandResult, Outcome
from skillbench_providers.spend import Spend


def outcome(outcome: Outcome) -> list[Section]:
    """Return the sections that end `run` and `import`: the results, the spend and the files."""
    locale = outcome.report.locale
    advice = advice_when_incomplete(outcome.benchmarks)
    remarks = [
        locale("terminal.broken", count=outcome.broken_calls) if outcome.broken_calls else "",
        "" if outcome.complete else locale(f"recommendation.{advice}"),
    ]
    return [
        *report(outcome.report),
        _closing(outcome.spend, outcome.folder and outcome.folder / "report.md", locale, *remarks),
    ]


def conclusion(result: CommandResult) -> list[Section]:
    """Return the sections that end any other command: its own, and then its spend and its files."""
    sections = list(result.sections)
    if result.spend.calls or result.report:
        sections.append(_closing(result.spend, result.report, result.locale))
    return sections


def _closing(spend: Spend, report: Path | None, locale: Locale, *remarks: str) -> Section:
    """Return the last section, which says what was spent and where the reports are."""
    return Section(
        "",
        [
            sentences.spent(spend, locale),
            *remarks,
            f"{locale('terminal.report')}: {report}" if report else "",
            f"{locale('terminal.page')}: {report.with_suffix('.html')}" if report else "",
        ],
    )


def report(report: Report) -> list[Section]:
    """Return one benchmark in brief, or the summary of several."""
    if len(report.entries) != 1:
        return [section for section in summary(report) if not section.folded]
    return [*_brief(report.entries[0], report.locale), *unmeasured_section(report)]


def _brief(entry: ReportEntry, locale: Locale) -> list[Section]:
    benchmark = entry.benchmark
    rows = [
        [
            locale.arm(label),
            locale.percent(arm.pass_rate.mean),
            locale.usd(arm.estimated_cost_usd.mean_per_eval),
            locale.number(arm.tokens.mean, ".0f"),
            locale.seconds(arm.time_seconds.mean),
        ]
        for label, arm in benchmark.arms.items()
    ]
    lift = sentences.lift(benchmark.lift, locale)
    brief: list[Block] = [
        Table(["", *tables.columns(locale, "pass_rate", "per_answer", "tokens", "time")], rows, (1, 2, 3, 4)),
        Strong(lift) if lift and benchmark.lift.verdict != "incomplete" else "",
        sentences.corrected_lift(benchmark, locale),
        sentences.verdict(benchmark, locale),
        sentences.outlook(benchmark, locale),
        sentences.comparison(benchmark, locale),
        sentences.change(benchmark, locale),
        sentences.agreement(entry.feedback, entry.results, locale),
        Bullets(benchmark.notes),
    ]
    title = sentences.title(benchmark, locale)
    sections = [Section(title, [sentences.setup(benchmark, locale), *brief]), *extras(benchmark, locale)]
    if any(changes := brief_history(benchmark, locale)):
        sections.append(Section(locale("changes.title"), changes))
    return sections
