"""Writes records as CSV."""

import csv
import io
from collections.abc import Iterable, Mapping

from skillbench.reports.blocks import CONTROLS
from skillbench.reports.report import Report
from skillbench.stats.sweep import row


def render(report: Report) -> str:
    """Return a report as CSV, with a row for each skill and model."""
    return spreadsheet(row(benchmark).model_dump() for benchmark in report.benchmarks)


def spreadsheet(records: Iterable[Mapping[str, object]]) -> str:
    """Return CSV with a row for each record. A nested mapping becomes several columns."""
    rows = [_flat(record) for record in records]
    output = io.StringIO()
    writer = csv.DictWriter(output, list(rows[0]) if rows else [], lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return output.getvalue()


def _flat(record: Mapping[str, object], prefix: str = "") -> dict[str, object]:
    cells: dict[str, object] = {}
    for name, value in record.items():
        if isinstance(value, Mapping):
            cells |= _flat(value, f"{prefix}{name}_")
        else:
            cells[prefix + name] = _text(value) if isinstance(value, str) else value
    return cells


def _text(value: str) -> str:
    line = CONTROLS.sub(" ", value)
    # A spreadsheet would run such a text as a formula.
    return f"'{line}" if line.lstrip().startswith(("=", "+", "-", "@")) else line
