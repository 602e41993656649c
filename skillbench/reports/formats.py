"""Every format of a report: a function from `Report` to text."""

from collections.abc import Callable

from skillbench import viewer
from skillbench.core.encoding import as_json
from skillbench.reports import junit, markdown, sections
from skillbench.reports.report import Report
from skillbench.reports.spreadsheet import spreadsheet
from skillbench.reports.summary import summary
from skillbench.stats.sweep import row

FORMATS: dict[str, Callable[[Report], str]] = {
    "md": lambda report: markdown.document(sections.of_report(report)),
    "summary": lambda report: markdown.document(summary(report)),
    "html": viewer.render,
    "json": lambda report: as_json(report.document).decode() + "\n",
    "csv": lambda report: spreadsheet(row(benchmark).model_dump() for benchmark in report.benchmarks),
    "junit": junit.render,
}
