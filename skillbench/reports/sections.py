"""The sections of a benchmark's report, and of a sweep's."""

from skillbench.locales import Locale
from skillbench.reports import markdown, sentences, tables
from skillbench.reports.blocks import Block, Bullets, Section
from skillbench.reports.extras import extras
from skillbench.reports.history import changes_section, trend_section
from skillbench.reports.observations import observations
from skillbench.reports.recommendation import CEILING, recommendation
from skillbench.reports.report import Report, ReportEntry
from skillbench.reports.summary import summary


def render(report: Report) -> str:
    """Return a whole report in Markdown, as report.md holds it."""
    return markdown.document(of_report(report))


def of_report(report: Report) -> list[Section]:
    """Return the full report of one benchmark, or the summary of several."""
    return _of_entry(report.entries[0], report.locale) if len(report.entries) == 1 else summary(report)


def _of_entry(entry: ReportEntry, locale: Locale) -> list[Section]:
    def section(key: str, *blocks: Block) -> Section:
        return Section(locale(f"report.{key}"), blocks if any(blocks) else [locale("report.none")])

    benchmark = entry.benchmark
    at_ceiling = [
        case.label
        for case in benchmark.cases
        if all((score or 0) >= CEILING for score in case.scores.values())
    ]
    opening: list[Block] = [
        sentences.outlook(benchmark, locale),
        sentences.setup(benchmark, locale),
        Bullets(benchmark.notes),
    ]
    return [
        Section(sentences.title(benchmark, locale), [sentences.verdict(benchmark, locale), *opening]),
        section(
            "scores",
            tables.scores(benchmark, locale),
            sentences.lift(benchmark.lift, locale),
            sentences.corrected_lift(benchmark, locale),
            f"{sentences.comparison(benchmark, locale)} {sentences.judge_bias(benchmark, locale)}".strip(),
            sentences.change(benchmark, locale),
            sentences.agreement(entry.feedback, entry.results, locale),
        ),
        *changes_section(benchmark, locale),
        *extras(benchmark, locale),
        section(
            "cost",
            tables.cost(benchmark, locale),
            sentences.cost_basis(benchmark, locale),
            sentences.real_use(benchmark, locale),
            sentences.billed(benchmark, locale),
        ),
        section("cases", tables.cases(benchmark, locale)),
        section("helps", tables.clear_gains(benchmark, locale)),
        section("ceiling", Bullets(at_ceiling)),
        section("gaps", tables.failing_assertions(benchmark, locale)),
        observations(entry, locale),
        *trend_section(benchmark, locale),
        section("recommendation", recommendation(benchmark, locale)),
    ]
