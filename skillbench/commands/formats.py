"""The formats of a report. To add one, write a function from `Report` to text and list it in `FORMATS`.

`--help` reads the names from here, so a format's module is imported only when the format is used.
"""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from skillbench.reports.report import Report

Renderer = Callable[["Report"], str]


def _lazy(name: str) -> Renderer:
    """Return a renderer that imports `module:function` and calls it."""

    def render(report: "Report") -> str:
        renderer: Renderer = resolve_name(name)
        return renderer(report)

    return render


def _summary(report: "Report") -> str:
    from skillbench.reports import markdown
    from skillbench.reports.summary import summary

    return markdown.document(summary(report))


def _json(report: "Report") -> str:
    from skillbench.core.encoding import as_json

    return as_json(report.document).decode() + "\n"


FORMATS: dict[str, Renderer] = {
    "md": _lazy("skillbench.reports.sections:render"),
    "summary": _summary,
    "html": _lazy("skillbench.viewer:render"),
    "json": _json,
    "csv": _lazy("skillbench.reports.spreadsheet:render"),
    "junit": _lazy("skillbench.reports.junit:render"),
}
