"""Read trigger queries out of a document."""

import re
from collections.abc import Iterator
from pathlib import Path

from skillbench.core.case import Query
from skillbench.loading.findings import Findings
from skillbench.loading.formats.fields import CASE_LISTS, PROMPT_KEYS, QueryForm
from skillbench.loading.formats.unknown_keys import meant

TRIGGER_FILE = re.compile(r"trigger|queries", re.IGNORECASE)
SIDES = {"should_trigger": True, "should_not_trigger": False}
SIDE_FILES = {"trigger-positive": True, "trigger-negative": False}
FORM = 'Write [{"query": "…", "should_trigger": true}].'


def queries_in(document: object, path: Path, findings: Findings) -> list[Query]:
    side = SIDE_FILES.get(path.stem.lower().replace("_", "-"))
    return list(_queries(document, findings, side, only_queries=bool(TRIGGER_FILE.search(path.stem))))


def _queries(data: object, findings: Findings, side: bool | None, *, only_queries: bool) -> Iterator[Query]:
    """`side` is the answer that the place implies. Unless `only_queries`, graded cases are among them."""
    if isinstance(data, list):
        for index, entry in enumerate(data):
            yield from _query(entry, findings.at(index), side, only_queries=only_queries)
    elif not isinstance(data, dict):
        if data is not None:
            findings.error(f"Expected a list of queries, but found {data!r:.60}.", FORM)
    elif is_single_case(data):
        yield from _query(data, findings, side, only_queries=only_queries)
    else:
        for key, value in data.items():
            if key in (*SIDES, "queries", "trigger_evals"):
                yield from _queries(value, findings.at(key), SIDES.get(key, side), only_queries=True)
            elif key in CASE_LISTS:
                yield from _queries(value, findings.at(key), side, only_queries=only_queries)
            elif isinstance(value, list) and _looks_like_queries(str(key), value, only_queries=only_queries):
                findings.error(f"`{key}` seems to hold queries, but is not a known key.", FORM)


def _query(entry: object, findings: Findings, side: bool | None, *, only_queries: bool) -> Iterator[Query]:
    if isinstance(entry, str) and side is not None:
        entry = {"query": entry}
    if isinstance(entry, dict) and side is not None:
        entry = {"should_trigger": side} | entry
    keys = [str(key) for key, value in entry.items() if value is not None] if isinstance(entry, dict) else []
    is_marked = any(meant(key, frozenset(SIDES)) for key in keys)
    if (only_queries or is_marked) and (form := QueryForm.read(entry, findings)):
        yield Query(form.query, form.should_trigger)


def _looks_like_queries(key: str, items: list[object], *, only_queries: bool) -> bool:
    if key.startswith(("_", "disabled")) or not items:
        return False
    named_so = re.search("trigger|quer|positive|negative|^should", key)
    return bool(named_so) or (only_queries and any(map(is_single_case, items)))


def is_single_case(document: object) -> bool:
    return (
        isinstance(document, dict)
        and any(key in document for key in PROMPT_KEYS)
        and not any(key in document for key in CASE_LISTS)
    )
