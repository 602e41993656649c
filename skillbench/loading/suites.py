"""Finds a skill's evals, and reads them into a suite of cases or into trigger queries."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from skillbench.core.assertion import Assertion
from skillbench.core.case import Case, Query, Suite
from skillbench.core.errors import InputError, Problem
from skillbench.core.skill import Skill
from skillbench.loading.documents import SUFFIXES
from skillbench.loading.findings import Findings
from skillbench.loading.formats import FORMATS, format_of
from skillbench.loading.formats.base import CaseEntry, Source
from skillbench.loading.formats.native import EXAMPLE
from skillbench.loading.formats.queries import FORM, TRIGGER_FILE
from skillbench.loading.input_files import InputFiles
from skillbench.loading.mocks import attach_mocks
from skillbench.loading.names import Namer, slugify
from skillbench.loading.project import EVALS_FOLDERS, confine, portable_name, project_root, real

NO_EVALS = Problem(
    "There are no evals.", f"Write evals/evals.json as {EXAMPLE}, or name a file with --evals."
)


def find_evals(folder: Path) -> Path | None:
    """Return the file or folder that holds the evals of the skill in a folder."""
    return next(iter(_all_evals(folder)), None)


def find_trigger_files(folder: Path) -> list[Path]:
    """Return the files of trigger queries that lie beside a skill's evals."""
    found = []
    for home in (*EVALS_FOLDERS, "."):
        for suffix in SUFFIXES:
            paths = sorted((folder / home).glob(f"*{suffix}"))
            found += [path for path in paths if TRIGGER_FILE.search(path.stem) and path.is_file()]
    return found


def read_suite(skill: Skill, evals: Path | None = None) -> Suite:
    """Read the given evals, or else the skill's own."""
    findings = Findings(evals or skill.folder)
    with findings.collecting():
        source = Source(_choose_evals(skill, evals, findings))
        findings = replace(findings, file=source.path)
        eval_format = format_of(source)
        entries = _named(list(eval_format.cases(source, findings)))
        entries = attach_mocks(entries, source.path, skill, findings)
        files = InputFiles(skill, real(source.path.parent) / source.path.name)
        cases, trigger_cases = _split(entries, files)
        if not cases and not findings.errors:
            findings.error(_why_no_cases(source, trigger_cases), f"Write {EXAMPLE}.")
        # A fault among the trigger queries changes no benchmark, so here it is only a warning.
        queries = tuple(eval_format.queries(source, replace(findings, errors=findings.warnings)))
    warnings = findings.conclude()
    return Suite(source.path, tuple(cases), queries, warnings, tuple(trigger_cases))


def read_queries(skill: Skill, evals: Path | None = None) -> tuple[Query, ...]:
    """Read the trigger queries in the given file, or else in the skill's evals and the files beside them."""
    findings = Findings(evals or skill.folder)
    queries: list[Query] = []
    with findings.collecting():
        place = evals or skill.folder
        paths = [*_all_evals(place), *find_trigger_files(place)] if place.is_dir() else [place]
        for path in paths:
            with findings.collecting():
                if not evals:
                    confine(path, project_root(skill.folder))
                source = Source(path)
                queries += format_of(source).queries(source, replace(findings, file=path))
    unique = dict.fromkeys(queries)
    for query in unique:
        if query.should_trigger and Query(query.prompt, should_trigger=False) in unique:
            findings.error(
                f"{query.prompt!r:.80} both should and should not trigger.", "Keep one of the two."
            )
    if not queries and not findings.errors:
        mend = f"{FORM} They go in evals/trigger-evals.json, which `skillbench init` can draft."
        findings.error("There are no trigger queries.", mend)
    findings.conclude()
    return tuple(unique)


def assertions_in(evals: Path) -> list[Assertion]:
    """Return the assertions that can be read from some evals. Their faults are left for `read_suite`."""
    assertions: list[Assertion] = []
    findings = Findings(evals)
    with findings.collecting():
        for path in _candidates(evals)[:1]:
            source = Source(path)
            for entry in format_of(source).cases(source, findings):
                assertions += entry.case.assertions
    return assertions


def _all_evals(folder: Path) -> list[Path]:
    return list(dict.fromkeys(path for eval_format in FORMATS for path in eval_format.find(folder)))


def _candidates(place: Path) -> list[Path]:
    """Return the evals that a path stands for: the path itself, or the evals in that folder."""
    if not place.is_dir() or any(each.recognises(Source(place)) for each in FORMATS):
        return [place]
    return _all_evals(place)


def _choose_evals(skill: Skill, evals: Path | None, findings: Findings) -> Path:
    found = _candidates(evals) if evals else _all_evals(skill.folder)
    if not found:
        raise InputError(NO_EVALS)
    path, *others = found
    for other in others:
        findings.warn(f"{other} is not read, since {path.name} comes first.", "Choose it with --evals.")
    if not evals:
        confine(path, project_root(skill.folder))
    if real(path).is_relative_to(skill.folder):
        name = portable_name(real(path).relative_to(skill.folder))
        if name in skill.references or name in skill.resources:
            mend = "Move them to evals/, or read the skill `without` them."
            raise InputError(Problem("The evals would be sent as part of the skill.", mend, path))
    return path


def _named(entries: Sequence[CaseEntry]) -> list[CaseEntry]:
    """Give each case an id and a slug that are unique in the suite."""
    ids = Namer(reserved={str(entry.case.id) for entry in entries})
    slugs = Namer()
    named = []
    for position, entry in enumerate(entries, 1):
        name = ids.identify(str(entry.case.id), position, entry.findings)
        # An id that is a number stays a number.
        case_id = next((each for each in (entry.case.id, position) if str(each) == name), name)
        slug = slugs.make(slugify(entry.case.slug) or slugify(name) or str(position))
        named.append(replace(entry, case=replace(entry.case, id=case_id, slug=slug)))
    return named


def _split(entries: Sequence[CaseEntry], files: InputFiles) -> tuple[list[Case], list[Case]]:
    """Return the cases to run, with their files, and the cases that only test triggering."""
    cases: list[Case] = []
    trigger_cases: list[Case] = []
    for entry in entries:
        if entry.should_trigger is False:
            entry.findings.warn(
                "With `should_trigger: false`, a case tests only triggering, and is not graded."
            )
            trigger_cases.append(entry.case)
        else:
            cases.append(replace(files.attach(entry), place=entry.findings.place))
    all_are_queries = all(entry.should_trigger is not None for entry in entries)
    if all_are_queries and not any(case.assertions for case in cases):
        return [], cases + trigger_cases
    return cases, trigger_cases


def _why_no_cases(source: Source, trigger_cases: Sequence[Case]) -> str:
    if trigger_cases:
        return "There are no cases to grade, only trigger queries, which are for `skillbench triggers`."
    if isinstance(source.document, dict):
        return f"There are no cases; the keys found are: {', '.join(map(str, source.document))}."
    return "There are no cases."
