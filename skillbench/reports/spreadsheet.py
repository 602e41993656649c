"""CSV, with a row for each record."""

import csv
import io
from collections.abc import Iterable, Mapping

from skillbench.reports.blocks import CONTROLS


def spreadsheet(records: Iterable[Mapping[str, object]]) -> str:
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
