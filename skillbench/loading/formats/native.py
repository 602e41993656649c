"""skillbench's own eval format: a list of cases in JSON, JSON Lines or YAML."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

from skillbench.core.case import Case, Query
from skillbench.core.errors import InputError, Problem
from skillbench.loading import limits
from skillbench.loading.findings import Findings
from skillbench.loading.formats.assertion_items import REWRITE
from skillbench.loading.formats.assertions import expected_text, read_assertions
from skillbench.loading.formats.base import CaseEntry, EvalFormat, Source, skills_named_in
from skillbench.loading.formats.dialects import KIND_KEYS, case_lists, is_single_case, lists_cases, respelt
from skillbench.loading.formats.draft import NOTHING_TO_GRADE
from skillbench.loading.formats.fields import CASE_LISTS, PROMPT_KEYS, CaseForm
from skillbench.loading.formats.opening import telling_tags
from skillbench.loading.formats.other_assertions import other_assertions
from skillbench.loading.formats.prompt_files import with_prompt_from_file
from skillbench.loading.formats.queries import is_query_list, queries_in
from skillbench.loading.formats.staging import Script, Unsupported, read_script, read_setup, read_user
from skillbench.loading.formats.unknown_keys import review_case_keys, review_file_keys, unread_input
from skillbench.loading.listings import paths_named
from skillbench.loading.project import EVALS_FOLDERS

FILE_NAMES = ("evals.json", "evals.yaml", "evals.yml", "behavior.jsonl", "evals.jsonl")
EXAMPLE = '{"evals": [{"prompt": "…", "assertions": ["…"]}]}'


class NativeFormat(EvalFormat):
    """`evals/evals.json`, with the other spellings of its keys that are in common use."""

    def find(self, folder: Path) -> Iterator[Path]:
        return filter(Path.is_file, paths_named(folder, (*EVALS_FOLDERS, "."), FILE_NAMES))

    def recognises(self, source: Source) -> bool:
        """Other tools also have `tasks` and `scenarios`, so a file of those is ours only if none takes it."""
        lists = case_lists(source.document)
        return is_single_case(source.document) or any(
            lists_cases(lists.get(key)) for key in ("", *CASE_LISTS)
        )

    def cases(self, source: Source, findings: Findings) -> Iterator[CaseEntry]:
        yield from with_something_to_grade(cases_in(source.document, findings))

    def queries(self, source: Source, findings: Findings, skill: str = "") -> list[Query]:
        return queries_in(source.document, source.path, findings, skill)


def cases_in(document: object, findings: Findings) -> list[CaseEntry]:
    """Read the cases of one parsed file."""
    return [entry for item, here in _items(document, findings) if (entry := read_case(item, here))]


def with_something_to_grade(entries: list[CaseEntry]) -> list[CaseEntry]:
    """Return the cases of a suite, and record an error if every one of its checks is left out."""
    are_queries = all(entry.should_trigger is not None for entry in entries)
    if not are_queries and not any(entry.case.assertions for entry in entries):
        for entry in entries:
            for kind in entry.case.unchecked:
                message = f"`{kind}` looks like a check, but is not a form that is read."
                entry.findings.error(f"{message} The suite has nothing else to grade.", REWRITE)
    return entries


def _items(document: object, findings: Findings) -> list[tuple[object, Findings]]:
    """Return everything that should be a case, each with its place in the file."""
    if is_single_case(document):
        return [(document, findings)]
    if isinstance(document, dict):
        read = (*case_lists(document), "disabled_evals")
        rest = {key: value for key, value in document.items() if key not in read}
        review_file_keys(
            {key: value for key, value in rest.items() if not is_query_list(key, value)}, findings
        )
    found: list[tuple[object, Findings]] = []
    for key, items in case_lists(document).items():
        if not isinstance(items, list):
            findings.at(key).error(f"Expected a list of cases, but found {items!r:.60}.", f"Write {EXAMPLE}.")
        elif len(found) + len(items) > limits.CASES:
            raise InputError(Problem(f"The file is over the limit of {limits.CASES:,} cases.", "Split it."))
        else:
            found += [(item, findings.at(key, index)) for index, item in enumerate(items)]
    return found


def read_case(item: object, findings: Findings) -> CaseEntry | None:
    """Read one case, or return None once its faults are among the findings."""
    item = with_prompt_from_file(respelt(item), findings)
    if _tests_empty_input(item):
        findings.warn("The case tests an empty prompt, which no model takes, so it is not run.")
        return None
    if isinstance(item, dict) and item.get("should_trigger") is False:
        findings = replace(findings, errors=findings.warnings)  # It is not graded, so no score can suffer.
    if not (form := CaseForm.read(item, findings)):
        return None
    should_trigger = form.should_trigger
    if should_trigger is None and isinstance(item, dict) and "expected_skill" in item:
        should_trigger = item["expected_skill"] is not None
    try:
        script = read_script(form, findings)
        setup = read_setup(form, findings)
        skip = unread_input(form.unknown, findings.file)
    except Unsupported as reason:
        script, setup, skip = Script((), []), (), str(reason)
    unchecked: list[str] = []
    others = other_assertions(form.unknown, findings, unchecked)
    assertions = read_assertions(form, findings, script, list(chain(*others.values())), unchecked)
    if should_trigger is not False:
        unknown = {key: value for key, value in form.unknown.items() if key not in others}
        unchecked += review_case_keys(unknown, assertions, findings)
    if unchecked and not assertions:
        skip = skip or NOTHING_TO_GRADE
    case = Case(
        id="" if form.id is None else form.id,
        slug=form.name or "",
        prompt=f"{form.context}\n\n{form.prompt}" if form.context else form.prompt,
        assertions=assertions,
        expected_output="" if any(each.implied for each in assertions) else expected_text(form),
        category=form.category,
        tools=None if form.tools is None else bool(form.tools),
        required_tools=tuple(form.tools) if isinstance(form.tools, list) else (),
        criteria="\n".join(form.usefulness_criteria),
        turns=script.messages,
        user=read_user(form, findings),
        setup=setup,
        skip=skip,
        unchecked=tuple(dict.fromkeys(unchecked)),
    )
    skills = skills_named_in(form.unknown)
    return CaseEntry(case, findings, form.files, should_trigger, form.references, skills, _labels(form))


def _tests_empty_input(case: object) -> bool:
    """Return whether a case's prompt is blank on purpose, as its labels tell."""
    if not isinstance(case, dict):
        return False
    prompts = [case[key] for key in PROMPT_KEYS if key in case]
    is_blank = bool(prompts) and all(isinstance(each, str) and not each.strip() for each in prompts)
    labels = str([case.get(key) for key in ("id", "name", "tags", *KIND_KEYS)]).lower()
    return is_blank and ("empty" in labels or case.get("should_trigger") is False)


def _labels(case: CaseForm) -> tuple[str, ...]:
    tags = case.unknown.get("tags")
    kinds = [value for key, value in case.unknown.items() if re.fullmatch("(.*_)?(kind|type)|stage", key)]
    phrases = telling_tags(tags) if isinstance(tags, list) else []
    return tuple(label for label in (*kinds, *phrases) if isinstance(label, str))
