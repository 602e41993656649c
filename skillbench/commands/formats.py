"""The formats of a report. To add one, write a function from `Report` to text and list it here."""

from collections.abc import Callable

from skillbench import viewer
from skillbench.core.encoding import as_json
from skillbench.reports import junit, markdown, sections, spreadsheet
from skillbench.reports.report import Report
from skillbench.reports.summary import summary

FORMATS: dict[str, Callable[[Report], str]] = {
    "md": sections.render,
    "summary": lambda report: markdown.document(summary(report)),
    "html": viewer.render,
    "json": lambda report: as_json(report.document).decode() + "\n",
    "csv": spreadsheet.render,
    "junit": junit.render,
}
