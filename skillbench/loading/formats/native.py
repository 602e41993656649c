"""skillbench's own eval format: a list of cases in JSON, JSON Lines or YAML."""

from collections.abc import Iterator
from pathlib import Path

from skillbench.core.case import Case, Query
from skillbench.core.errors import InputError, Problem
from skillbench.loading import limits
from skillbench.loading.findings import Findings
from skillbench.loading.formats.assertions import REWRITE, expected_text, read_assertions
from skillbench.loading.formats.base import CaseEntry, EvalFormat, Source, skills_named_in
from skillbench.loading.formats.draft import NOTHING_TO_GRADE
from skillbench.loading.formats.fields import CASE_LISTS, CaseForm
from skillbench.loading.formats.queries import is_single_case, queries_in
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
        document = source.document
        lists = _case_lists(document).values()
        items = (item for each in lists if isinstance(each, list) for item in each)
        return is_single_case(document) or any(map(is_single_case, items))

    def cases(self, source: Source, findings: Findings) -> Iterator[CaseEntry]:
        yield from with_something_to_grade(cases_in(source.document, findings))

    def queries(self, source: Source, findings: Findings, skill: str = "") -> list[Query]:
        return queries_in(source.document, source.path, findings, skill)


def cases_in(document: object, findings: Findings) -> list[CaseEntry]:
    """Read the cases of one parsed file."""
    return [entry for item, here in _items(document, findings) if (entry := read_case(item, here))]


def with_something_to_grade(entries: list[CaseEntry]) -> list[CaseEntry]:
    """Return the cases of a suite, and record an error if every one of its checks is left out."""
    if not any(entry.case.assertions for entry in entries):
        for entry in entries:
            for kind in entry.case.unchecked:
                message = f"`{kind}` looks like a check, but is not a form that is read."
                entry.findings.error(f"{message} The suite has nothing else to grade.", REWRITE)
    return entries


def _case_lists(document: object) -> dict[str, object]:
    """Return what should be lists of cases, by their keys. A document that is itself a list has no key."""
    if not isinstance(document, dict):
        return {"": document}
    return {key: value for key, value in document.items() if key in CASE_LISTS and value is not None}


def _items(document: object, findings: Findings) -> list[tuple[object, Findings]]:
    """Return everything that should be a case, each with its place in the file."""
    if is_single_case(document):
        return [(document, findings)]
    if isinstance(document, dict):
        review_file_keys(document, findings)
    found: list[tuple[object, Findings]] = []
    for key, items in _case_lists(document).items():
        if not isinstance(items, list):
            findings.at(key).error(f"Expected a list of cases, but found {items!r:.60}.", f"Write {EXAMPLE}.")
        elif len(found) + len(items) > limits.CASES:
            raise InputError(Problem(f"The file is over the limit of {limits.CASES:,} cases.", "Split it."))
        else:
            found += [(item, findings.at(key, index)) for index, item in enumerate(items)]
    return found


def read_case(item: object, findings: Findings) -> CaseEntry | None:
    """Read one case, or return None once its faults are among the findings."""
    if not (form := CaseForm.read(item, findings)):
        return None
    expects_no_skill = isinstance(item, dict) and item.get("expected_skill", "absent") is None
    should_trigger = False if expects_no_skill and form.should_trigger is None else form.should_trigger
    try:
        script = read_script(form, findings)
        setup = read_setup(form, findings)
        skip = unread_input(form.unknown)
    except Unsupported as reason:
        script, setup, skip = Script((), []), (), str(reason)
    unchecked: list[str] = []
    assertions = read_assertions(form, findings, script, unchecked)
    if should_trigger is not False:
        unchecked += review_case_keys(form.unknown, assertions, findings)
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
    return CaseEntry(
        case, findings, form.files, should_trigger, form.references, skills_named_in(form.unknown)
    )
