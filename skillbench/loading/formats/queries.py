"""Read trigger queries out of a document."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from skillbench.core.case import Query
from skillbench.loading.findings import Findings
from skillbench.loading.formats.base import skill_name_in, skills_named_in
from skillbench.loading.formats.dialects import case_lists, is_single_case, respelt
from skillbench.loading.formats.fields import PROMPT_KEYS, QueryForm
from skillbench.loading.formats.unknown_keys import meant
from skillbench.loading.project import real

TRIGGER_FILE = re.compile(r"trigger|queries", re.IGNORECASE)
SIDES = {
    "should_trigger": True,
    "should_not_trigger": False,
    "should_trigger_prompts": True,
    "should_not_trigger_prompts": False,
    "positive_triggers": True,
    "negative_triggers": False,
}
QUERY_LISTS = (*SIDES, "queries", "trigger_evals")
SIDE_FILES = {"trigger-positive": True, "trigger-negative": False}
ASSERTION_LISTS = {"assertions", "expectations", "checks", "expected_behavior", "expected_output"}
FORM = 'Write [{"query": "…", "should_trigger": true}].'


@dataclass(frozen=True)
class QueryEntry:
    """A query as its file holds it."""

    query: Query
    other_fields: dict[str, object]
    """Such as an `id` or a `note`, which the editor keeps."""


@dataclass(frozen=True)
class QueryFile:
    """The queries of one file."""

    path: Path
    entries: list[QueryEntry]
    other_fields: dict[str, object]
    """What a file of queries holds beside its lists, such as `skill_name`."""


def queries_in(document: object, path: Path, findings: Findings, skill: str = "") -> list[Query]:
    """Return the trigger queries in a document, and add its faults to `findings`."""
    return [entry.query for entry in query_file(document, path, findings, skill).entries]


def query_file(document: object, path: Path, findings: Findings, skill: str = "") -> QueryFile:
    """Return the trigger queries in a document, with the fields that skillbench itself does not use."""
    side = SIDE_FILES.get(path.stem.lower().replace("_", "-"))
    only_queries = bool(TRIGGER_FILE.search(path.stem))
    skill = skill or _skill_of(document, path)
    entries = list(_queries(document, findings, side, skill, only_queries=only_queries))
    others = {}
    if only_queries and isinstance(document, dict) and not is_single_case(document):
        lists = (*case_lists(document), "prompts")
        others = {
            str(key): value
            for key, value in document.items()
            if key not in lists and not is_query_list(key, value)
        }
    return QueryFile(path, entries, others)


def is_query_list(key: object, value: object) -> bool:
    """Return whether a key of a file holds trigger queries, by its name or by the keys of all its items."""
    if key in QUERY_LISTS:
        return True
    if not isinstance(value, list) or not re.search("^[^_]*(trigger|activation|routing)|queries$", str(key)):
        return False
    return all(isinstance(item, dict) and "should_trigger" in item for item in map(respelt, value))


def _queries(
    data: object, findings: Findings, side: bool | None, skill: str, *, only_queries: bool
) -> Iterator[QueryEntry]:
    """Yield the queries in a part of a document.

    `side` is the value of `should_trigger` that the file's name or the enclosing key implies, if any.
    Unless `only_queries`, the data may also hold graded cases, which are skipped.
    """
    if isinstance(data, list):
        for index, entry in enumerate(data):
            yield from _query(entry, findings.at(index), side, skill, only_queries=only_queries)
    elif not isinstance(data, dict):
        if data is not None:
            findings.error(f"Expected a list of queries, but found {data!r:.60}.", FORM)
    elif is_single_case(data):
        yield from _query(data, findings, side, skill, only_queries=only_queries)
    else:
        for key, value in data.items():
            if is_query_list(key, value):
                yield from _queries(value, findings.at(key), SIDES.get(key, side), skill, only_queries=True)
            elif key in case_lists(data) or (key == "prompts" and isinstance(value, list)):
                yield from _queries(value, findings.at(key), side, skill, only_queries=only_queries)
            elif isinstance(value, list) and _looks_like_queries(str(key), value, only_queries=only_queries):
                findings.error(f"`{key}` seems to hold queries, but is not a known key.", FORM)


def _query(
    entry: object, findings: Findings, side: bool | None, skill: str, *, only_queries: bool
) -> Iterator[QueryEntry]:
    """Yield the query that one entry holds, or nothing if it is a graded case or is invalid."""
    entry = respelt(entry)
    if isinstance(entry, str) and side is not None:
        entry = {"query": entry}
    if isinstance(entry, dict) and side is not None:
        entry = {"should_trigger": side} | entry
    if isinstance(entry, dict) and (entry := _for_skill(entry, skill)) is None:
        return
    keys = [str(key) for key, value in entry.items() if value is not None] if isinstance(entry, dict) else []
    is_marked = any(meant(key, frozenset(SIDES)) for key in keys)
    if (only_queries or is_marked) and (form := QueryForm.read(entry, findings)):
        fields = entry if isinstance(entry, dict) else {}
        prompt_key = next(
            (key for key in ("query", *PROMPT_KEYS, "text") if fields.get(key) == form.query), None
        )
        others = {
            str(key): value for key, value in fields.items() if key not in (prompt_key, "should_trigger")
        }
        yield QueryEntry(Query(form.query, form.should_trigger), others)


def _for_skill(entry: dict[str, object], skill: str) -> dict[str, object] | None:
    """Return an entry with what it expects of this skill, or None if it is only about other skills."""
    names = skills_named_in(entry)
    is_for_others = bool(skill and names) and skill not in names
    if entry.get("should_trigger") is False or "expected_skill" not in entry:
        return None if is_for_others else entry
    # A query that should open another skill, or none, should leave this one closed.
    expected = skills_named_in({"expected_skill": entry["expected_skill"]})
    if expected and not skill:
        return entry
    if skill not in expected:
        if expected and not ASSERTION_LISTS.isdisjoint(entry):
            return None  # A graded case may name the parts of this skill, to which it leads.
        return entry | {"should_trigger": False}
    return {"should_trigger": True} | entry


def _skill_of(document: object, path: Path) -> str:
    """Return the name of the skill that a file says it is for, or else of the one that it lies in."""
    holders = (skill_name_in(folder) for folder in real(path).parents if (folder / "SKILL.md").is_file())
    return next(chain(skills_named_in(document), holders), "")


def _looks_like_queries(key: str, items: list[object], *, only_queries: bool) -> bool:
    """Return whether a list under an unknown key was probably meant to hold queries."""
    if key.startswith(("_", "disabled")) or not items:
        return False
    has_telling_name = re.search("trigger|quer|positive|negative|^should", key)
    return bool(has_telling_name) or (only_queries and any(map(is_single_case, items)))
