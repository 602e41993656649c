"""Find a skill's evals, and read them into a suite or into trigger queries."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from skillbench.core.case import Case, Query, Suite
from skillbench.core.errors import InputError, Problem
from skillbench.core.skill import Skill
from skillbench.loading import limits
from skillbench.loading.documents import SUFFIXES, read_document
from skillbench.loading.findings import Findings
from skillbench.loading.formats.assertions import read_assertions
from skillbench.loading.formats.fields import CASE_LISTS, CaseForm
from skillbench.loading.formats.queries import FORM, TRIGGER_FILE, is_single_case, queries_in
from skillbench.loading.formats.unknown_keys import review_case_keys, review_file_keys
from skillbench.loading.input_files import InputFiles
from skillbench.loading.names import Namer, slugify
from skillbench.loading.project import confine, portable_name, project_root, real
from skillbench.loading.skills import EVALS_FOLDERS

EVALS_NAMES = (*(f"evals{suffix}" for suffix in SUFFIXES), "behavior.jsonl")
EXAMPLE = '{"evals": [{"prompt": "…", "assertions": ["…"]}]}'
NO_EVALS = Problem(
    "There are no evals.", f"Write evals/evals.json as {EXAMPLE}, or name a file with --evals."
)


def find_evals(folder: Path) -> Path | None:
    """The evals file of the skill in a folder."""
    return next(_evals_files(folder), None)


def find_trigger_files(folder: Path) -> list[Path]:
    """The files of trigger queries that lie beside a skill's evals."""
    return [path for path in _documents(folder) if TRIGGER_FILE.search(path.stem)]


def _evals_files(folder: Path) -> Iterator[Path]:
    return (path for path in _documents(folder) if path.name in EVALS_NAMES)


def _documents(folder: Path) -> Iterator[Path]:
    for home in (*EVALS_FOLDERS, "."):
        files = [path for path in _listing(folder / home) if path.suffix in SUFFIXES and path.is_file()]
        yield from sorted(files, key=lambda path: (SUFFIXES.index(path.suffix), path.name))


def _listing(folder: Path) -> list[Path]:
    return list(folder.iterdir()) if folder.is_dir() else []


def read_suite(skill: Skill, evals: Path | None = None) -> Suite:
    """Read the given evals file, or the skill's own."""
    findings = Findings(evals or skill.folder)
    with findings.collecting():
        path = _choose_file(skill, evals, findings)
        findings = replace(findings, file=path)
        document = read_document(path)
        cases, trigger_cases = _read_cases(
            document, InputFiles(skill, real(path.parent) / path.name), findings
        )
        if not cases and not findings.errors:
            findings.error(_why_no_cases(document, trigger_cases), f"Write {EXAMPLE}.")
        # A fault among the trigger queries changes no benchmark, so it does not stop one.
        queries = queries_in(document, path, replace(findings, errors=findings.warnings))
    warnings = findings.conclude()
    return Suite(path, tuple(cases), tuple(queries), warnings, tuple(trigger_cases))


def read_queries(skill: Skill, evals: Path | None = None) -> tuple[Query, ...]:
    """The trigger queries in the given file, or else in the skill's evals and the files beside them."""
    findings = Findings(evals or skill.folder)
    queries: list[Query] = []
    with findings.collecting():
        folder = evals or skill.folder
        paths = [*_evals_files(folder), *find_trigger_files(folder)] if folder.is_dir() else [folder]
        for path in paths:
            with findings.collecting():
                if not evals:
                    confine(path, project_root(skill.folder))
                queries += queries_in(read_document(path), path, replace(findings, file=path))
    unique = dict.fromkeys(queries)
    for query in unique:
        if query.should_trigger and Query(query.prompt, should_trigger=False) in unique:
            findings.error(
                f"{query.prompt!r:.80} both should and should not trigger.", "Keep one of the two."
            )
    if not queries and not findings.errors:
        findings.error(
            "There are no trigger queries.",
            f"{FORM} They go in evals/trigger-evals.json, which `skillbench init` can draft.",
        )
    findings.conclude()
    return tuple(unique)


def _choose_file(skill: Skill, evals: Path | None, findings: Findings) -> Path:
    found = [evals] if evals and not evals.is_dir() else list(_evals_files(evals or skill.folder))
    if not found:
        mend = f"Write evals/evals.json as {EXAMPLE}, or name a file with --evals."
        raise InputError(Problem("There are no evals.", mend))
    path, *others = found
    for other in others:
        findings.warn(f"{other} is not read, since {path.name} comes first.", "Choose it with --evals.")
    if not evals:
        confine(path, project_root(skill.folder))
    if real(path).is_relative_to(skill.folder):
        name = portable_name(real(path).relative_to(skill.folder))
        if name in skill.references or name in skill.resources:
            mend = "Move it to evals/, or read the skill `without` it."
            raise InputError(Problem("The evals would be sent as part of the skill.", mend, path))
    return path


def _entries(document: object, findings: Findings) -> list[tuple[object, Findings]]:
    """Each thing that should be a case, with its place."""
    if is_single_case(document):
        return [(document, findings)]
    lists = {"": document}
    if isinstance(document, dict):
        review_file_keys(document, findings)
        lists = {key: value for key, value in document.items() if key in CASE_LISTS and value is not None}
    entries: list[tuple[object, Findings]] = []
    for key, items in lists.items():
        if not isinstance(items, list):
            findings.at(key).error(f"Expected a list of cases, but found {items!r:.60}.", f"Write {EXAMPLE}.")
        elif len(entries) + len(items) > limits.CASES:
            raise InputError(Problem(f"Over the limit of {limits.CASES:,} cases.", "Split the file."))
        else:
            entries += [(item, findings.at(key, index)) for index, item in enumerate(items)]
    return entries


def _read_cases(document: object, files: InputFiles, findings: Findings) -> tuple[list[Case], list[Case]]:
    """The cases to run, and those on which the skill should stay closed."""
    read = [(CaseForm.read(entry, here), here) for entry, here in _entries(document, findings)]
    forms = [(form, here) for form, here in read if form]
    ids, slugs = Namer(reserved={str(form.id) for form, _ in forms}), Namer()
    cases, trigger_cases = list[Case](), list[Case]()
    for position, (form, here) in enumerate(forms, 1):
        name = ids.identify("" if form.id is None else str(form.id), position, here)
        case_id = next((each for each in (form.id, position) if each is not None and str(each) == name), name)
        slug = slugs.make(slugify(form.name or "") or slugify(name) or str(position))
        if form.should_trigger is False:
            here.warn("With `should_trigger: false`, a case tests only triggering, and is not graded.")
        (trigger_cases if form.should_trigger is False else cases).append(
            _case(form, case_id, slug, files, here)
        )
    if all(form.should_trigger is not None for form, _ in forms) and not any(
        case.assertions for case in cases
    ):
        return [], cases + trigger_cases  # A trigger set, and not a suite.
    return cases, trigger_cases


def _case(form: CaseForm, case_id: int | str, slug: str, files: InputFiles, findings: Findings) -> Case:
    prompt = f"{form.context}\n\n{form.prompt}" if form.context else form.prompt
    assertions = read_assertions(form, findings)
    tools = None if form.tools is None else bool(form.tools)
    case = Case(
        case_id, slug, prompt, assertions, (), form.category, tools, "\n".join(form.usefulness_criteria)
    )
    if form.should_trigger is False:
        return case
    review_case_keys(form.unknown, assertions, findings)
    sent, withheld = files.of(form, prompt, findings)
    return replace(case, files=sent, withheld=withheld, place=findings.place)


def _why_no_cases(document: object, trigger_cases: list[Case]) -> str:
    if trigger_cases:
        return "There are no cases to grade, only trigger queries, which are for `skillbench triggers`."
    keys = f"; the keys found are: {', '.join(map(str, document))}" if isinstance(document, dict) else ""
    return f"There are no cases{keys}."
