"""Every format of a report: a function from `Report` to text."""

from collections.abc import Callable

from pydantic_core import to_json

from skillbench.analysis.sweep import row
from skillbench.reports import html, junit, markdown, sections
from skillbench.reports.report import Report
from skillbench.reports.spreadsheet import spreadsheet

FORMATS: dict[str, Callable[[Report], str]] = {
    "md": lambda report: markdown.document(sections.of_report(report)),
    "summary": lambda report: markdown.document(sections.summary(report)),
    "html": html.render,
    "json": lambda report: to_json(report.document, indent=2).decode() + "\n",
    "csv": lambda report: spreadsheet(row(benchmark).model_dump() for benchmark in report.benchmarks),
    "junit": junit.render,
}
