"""The short summary of a run, for the page of a CI job or a comment on a pull request."""

from skillbench.reports import sentences, tables
from skillbench.reports.blocks import Bullets, Section
from skillbench.reports.extras import extras
from skillbench.reports.report import Report
from skillbench.reports.sentences import verdict
from skillbench.stats.sweep import row


def summary(report: Report) -> list[Section]:
    """Short enough for a CI job's page or a comment on a pull request."""
    locale, benchmarks = report.locale, report.benchmarks
    if not benchmarks:
        return [Section("skillbench", [locale("terminal.unchanged")])]
    opening = report.sweep.findings if report.sweep else [verdict(benchmarks[0], locale)]
    notes = Bullets(sentences.notes_of_all(benchmarks))
    return [
        Section(
            locale("sweep.title") if report.sweep else "skillbench",
            [*opening, tables.matrix(list(map(row, benchmarks)), locale)],
        ),
        *(
            Section(f"{extra.title}: {sentences.name(benchmark)}", extra.blocks)
            for benchmark in benchmarks
            for extra in extras(benchmark, locale)
        ),
        *([Section(locale("report.notes"), [notes])] if notes else []),
    ]
