"""Cases in a table, as a spreadsheet saves it: a row for each case, under the keys of our own format."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from skillbench.core.case import Query
from skillbench.loading.documents import TABLE_SUFFIXES
from skillbench.loading.findings import Findings
from skillbench.loading.formats.assertion_items import DENIAL
from skillbench.loading.formats.base import CaseEntry, EvalFormat, Source
from skillbench.loading.formats.native import read_case, with_something_to_grade
from skillbench.loading.formats.queries import queries_in
from skillbench.loading.formats.tables import read_table
from skillbench.loading.listings import paths_named
from skillbench.loading.project import EVALS_FOLDERS

FILE_NAMES = ("evals", "eval", "cases", "prompts", "*.prompts")
LISTS = {
    "assertions": "assertions|assertion|expectations?|checks?|criteria|criterion|must|required_behaviou?rs?"
    "|expected_behaviou?rs",
    "must_not": "must_not|forbidden_behaviou?rs?",
    "must_contain": "must_contain",
    "must_not_contain": "must_not_contain",
    "required_patterns": "required_patterns?",
    "forbidden_patterns": "forbidden_patterns?",
    "expected_sections": "expected_sections?",
    "files": "files?",
    "turns": "turns?",
}
"""The keys that hold lists, each with a pattern for the headings of its columns."""
PHRASE_LISTS = ("must_contain", "must_not_contain")
NAME_LISTS = ("expected_sections", "files")
RENAMED = {"expected": "expected_output", "expected_answer": "expected_output"}
BULLET = re.compile(r"^[-*•] +")


class SpreadsheetFormat(EvalFormat):
    """`evals/evals.csv`."""

    def find(self, folder: Path) -> list[Path]:
        names = [name + suffix for name in FILE_NAMES for suffix in TABLE_SUFFIXES]
        return [
            *paths_named(folder, EVALS_FOLDERS, names),
            *paths_named(folder, ["."], ["evals.csv", "eval.csv"]),
        ]

    def recognises(self, source: Source) -> bool:
        return source.path.suffix.lower() in TABLE_SUFFIXES

    def cases(self, source: Source, findings: Findings) -> list[CaseEntry]:
        entries = (read_case(row, here) for row, here in _rows(source, findings))
        return with_something_to_grade(list(filter(None, entries)))

    def queries(self, source: Source, findings: Findings, skill: str = "") -> list[Query]:
        rows = _rows(source, findings)
        return [query for row, here in rows for query in queries_in(row, source.path, here, skill)]


def _rows(source: Source, findings: Findings) -> Iterator[tuple[dict[str, object], Findings]]:
    for line, cells in read_table(source.path):
        here = findings.at(f"line {line}")
        texts: dict[str, str] = {}
        lists: dict[str, list[str]] = defaultdict(list)
        for heading, cell in cells:
            if key := _list_key(heading):
                if key in PHRASE_LISTS and re.search(r"\w[;；|] ?\w", cell):
                    mend = "If it is a list, put each item on its own line, or in a column of its own."
                    here.warn(f"The `;` or `|` in `{heading}` is taken as part of one phrase.", mend)
                for item in _items(cell, key, heading):
                    # "Do not boil it" already says what must be true, and must not be denied again.
                    is_denied = key == "must_not" and DENIAL.match(item)
                    lists["assertions" if is_denied else key].append(item)
            elif texts.setdefault(RENAMED.get(heading, heading), cell) != cell:
                here.error(f"Two columns are called `{heading}`.", "Rename one.")
        yield {**texts, **lists}, here


def _list_key(heading: str) -> str | None:
    """Return the list that a column adds to. `assertion_1` and `assertion_2` both add to `assertions`."""
    return next((key for key, names in LISTS.items() if re.fullmatch(rf"({names})_?\d*", heading)), None)


def _items(cell: str, key: str, heading: str) -> list[str]:
    """Split a cell at its lines. Names and behaviours are often written on one line, with marks between."""
    if key in NAME_LISTS:
        lines = re.split("[\n;；|]", cell)
    else:
        lines = cell.split("|" if re.search("behaviou?rs", heading) and "\n" not in cell else "\n")
    return list(filter(None, (BULLET.sub("", line.strip()) for line in lines)))
