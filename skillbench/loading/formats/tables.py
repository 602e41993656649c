"""Reads CSV and TSV files, as people and spreadsheets save them."""

import csv
import io
import re
from pathlib import Path

from skillbench.core.errors import InputError, Problem
from skillbench.loading import limits
from skillbench.loading.documents import read_bytes, require_text
from skillbench.loading.formats.dialects import is_single_case

DELIMITERS = ",;\t|"
MAX_TITLE_LINES = 20

Row = tuple[int, list[tuple[str, str]]]
"""The line on which a row starts, and the heading and the text of each cell that is not empty."""


def read_table(path: Path) -> list[Row]:
    """Return the rows under the header, which is the first line that names a column of prompts."""
    text = require_text(read_bytes(path, limits.EVALS_BYTES), path)
    lines = io.StringIO(text).readlines()
    start, delimiter = _find_header(lines, path)
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True, strict=True)
    rows: list[Row] = []
    line = start + 1
    try:
        headings = list(map(_heading, next(reader)))
        line = start + reader.line_num + 1
        for cells in reader:
            if any(cell.strip() for cell in cells[len(headings) :]):
                raise csv.Error("the row has more cells than the header")
            filled = [
                (heading, cell.strip())
                for heading, cell in zip(headings, cells, strict=False)
                if cell.strip()
            ]
            if filled and list(map(_heading, cells)) != headings:
                rows.append((line, filled))
            line = start + reader.line_num + 1
    except csv.Error as error:
        mend = f'Put "quotes" around a cell that holds {delimiter!r} or a line break. Double those inside.'
        raise InputError(Problem(f"Not valid CSV: {error}.", mend, path, f"line {line}")) from None
    if len(rows) > limits.CASES:
        raise InputError(Problem(f"The file is over the limit of {limits.CASES:,} rows.", "Split it.", path))
    return rows


def _find_header(lines: list[str], path: Path) -> tuple[int, str]:
    """Return the number of lines above the header, and the delimiter that it uses."""
    for number, line in enumerate(lines[:MAX_TITLE_LINES]):
        for delimiter in sorted(DELIMITERS, key=line.count, reverse=True):
            if any(is_single_case({_heading(cell): None}) for cell in line.split(delimiter)):
                return number, delimiter
    mend = "Start the file with a header, such as: id,prompt,assertions"
    raise InputError(Problem("No column is called `prompt`.", mend, path))


def _heading(cell: str) -> str:
    return re.sub(r"[\s-]+", "_", cell.strip().strip('"').lower())
