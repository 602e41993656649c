"""Finds a skill's evals, and reads them into a suite of cases or into trigger queries."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from skillbench.core.assertion import Assertion
from skillbench.core.case import Case, Query, Suite
from skillbench.core.errors import InputError, Problem
from skillbench.core.skill import Skill
from skillbench.loading.candidates import Candidate
from skillbench.loading.discovery import Layout, own_suites, suites_at
from skillbench.loading.documents import SUFFIXES
from skillbench.loading.findings import Findings, listed
from skillbench.loading.formats import format_of, read_cases
from skillbench.loading.formats.base import CaseEntry, Source
from skillbench.loading.formats.native import EXAMPLE
from skillbench.loading.formats.plugin_eval import PluginEvalFormat
from skillbench.loading.formats.queries import FORM, TRIGGER_FILE
from skillbench.loading.input_files import InputFiles
from skillbench.loading.listings import paths_named
from skillbench.loading.mocks import attach_mocks
from skillbench.loading.names import SLUG_LENGTH, Namer, slugify
from skillbench.loading.project import (
    EVALS_FOLDERS,
    SETTINGS_FILE,
    confine,
    portable_name,
    real,
)
from skillbench.loading.reading import reading
from skillbench.loading.routing import why_not_graded
from skillbench.loading.survey import plain_name, usual_places
from skillbench.loading.ungradable import without_ungradable

NO_EVALS = Problem(
    "There are no evals.", f"Write evals/evals.json as {EXAMPLE}, or name a file with --evals."
)
PLACEHOLDER = re.compile(
    r"\$?\{\{?[A-Z][A-Z_]{2,}\}\}?|<[A-Z]+_[A-Z_]+>|<(FIXTURES?|OUTPUTS?|[Ff]ixtures?|sandbox|vault|workspace)>(?=/)|\b__[A-Z][A-Z_]+__\b"
    r"|\b(FIXTURE|WORKSPACE|RUN)_(ROOT|DIR)\b|\$\(cat \S+\)|‹[^›>\n]+[›>]"
    r"|\A(\([a-z]+ [^)\n]+\)|\[[a-z]+ [^\]\n]+\](?!\())"  # A stage direction, as in "[after the review] yes".
)
CODE_SPAN = re.compile(r"```.*?```|`[^`\n]* [^`\n]*`", re.DOTALL)
ONLY_QUERIES = "There are no cases to grade, only trigger queries, which are for `skillbench triggers`."
NO_QUERIES = Problem(
    "There are no trigger queries.",
    f"{FORM} They go in evals/trigger-evals.json, which `skillbench init` can draft.",
)


def find_evals(folder: Path) -> Path | None:
    """Return the file or folder that holds the evals of a skill or a plugin, wherever in its project."""
    return next(iter(Layout.around(folder).suites_of(real(folder))), None)


def unusual_evals(folder: Path) -> Path | None:
    """Return a skill's evals if they are not in the usual place, where their name alone withholds them."""
    evals = find_evals(folder)
    return None if evals in usual_places(folder) else evals


def query_sources(folder: Path) -> list[Path]:
    """Return all the files and folders that may hold a skill's trigger queries."""
    suites = [*usual_places(folder), *filter(None, [find_evals(folder)])]
    plugin = Layout.around(folder).plugin_of(real(folder))
    shared = plugin and find_evals(plugin)
    # Of the suites that serve a whole plugin, only these say which of its skills a prompt should open.
    if shared and PluginEvalFormat().recognises(Source.shared(shared)):
        suites.append(shared)
    return list(dict.fromkeys([*suites, *find_trigger_files(folder)]))


def find_trigger_files(folder: Path) -> list[Path]:
    """Return the files of trigger queries that are written for a skill."""
    return list(
        dict.fromkeys([*_trigger_files_in(folder), *Layout.around(folder).query_files_of(real(folder))])
    )


@reading()
def read_suite(skill: Skill, evals: Path | None = None) -> Suite:
    """Read the given evals, or else the skill's own."""
    findings = Findings(evals or skill.folder)
    with findings.collecting():
        source = Source.shared(_choose_evals(skill, evals, findings))
        findings = replace(findings, file=source.path)
        eval_format = format_of(source)
        entries = _named(_cases_for(skill, source.path, read_cases(source, findings)))
        entries = attach_mocks(entries, source.path, skill, findings)
        files = InputFiles(skill, real(source.path.parent) / source.path.name)
        cases, trigger_cases = _split(entries, files)
        if not cases and not findings.errors:
            findings.error(_why_no_cases(source, trigger_cases), f"Write {EXAMPLE}.")
        # A fault among the trigger queries changes no benchmark, so here it is only a warning.
        queries = tuple(eval_format.queries(source, replace(findings, errors=findings.warnings), skill.name))
    warnings = findings.conclude()
    return Suite(source.path, tuple(cases), queries, warnings, tuple(trigger_cases))


def read_queries(skill: Skill, evals: Path | None = None) -> tuple[Query, ...]:
    """Read the trigger queries in the given file, or else those of the skill. Having none is an error."""
    if not (queries := queries_of(skill, evals)):
        raise InputError(replace(NO_QUERIES, file=evals or skill.folder))
    return queries


@reading()
def queries_of(skill: Skill, evals: Path | None = None) -> tuple[Query, ...]:
    """Read any trigger queries in the given file, or else in the skill's evals and the files beside them."""
    findings = Findings(evals or skill.folder)
    queries: list[Query] = []
    with findings.collecting():
        for path in _query_sources_at(evals) if evals else query_sources(skill.folder):
            with findings.collecting():
                if not evals:
                    confine(path, Layout.around(skill.folder).survey.root)
                source = Source.shared(path)
                queries += format_of(source).queries(source, replace(findings, file=path), skill.name)
    unique = dict.fromkeys(queries)
    for query in unique:
        if query.should_trigger and Query(query.prompt, should_trigger=False) in unique:
            findings.error(
                f"{query.prompt!r:.80} both should and should not trigger.", "Keep one of the two."
            )
    findings.conclude()
    return tuple(unique)


def readable_cases(evals: Path) -> list[CaseEntry]:
    """Return the cases in some evals that can be read. Faults are left for `read_suite`."""
    findings = Findings(evals)
    with findings.collecting():
        if suites := suites_at(evals):
            return read_cases(Source.shared(suites[0]), findings)
    return []


def assertions_in(evals: Path) -> list[list[Assertion]]:
    """Return all the assertions in some evals, and those for each skill."""
    assertions = defaultdict[tuple[str, ...], list[Assertion]](list)
    for entry in readable_cases(evals):
        for group in {(), entry.skills}:
            assertions[group] += entry.case.assertions
    return list(assertions.values())


def _trigger_files_in(folder: Path) -> list[Path]:
    paths = paths_named(folder, (*EVALS_FOLDERS, "."), (f"*{suffix}" for suffix in SUFFIXES))
    return [path for path in paths if TRIGGER_FILE.search(path.stem) and path.is_file()]


def _query_sources_at(evals: Path) -> list[Path]:
    """Return the files and folders that may hold trigger queries, at a path that the user named."""
    return [*usual_places(evals), *_trigger_files_in(evals)] if evals.is_dir() else [evals]


def _suite_and_rivals(skill: Skill) -> list[Path]:
    """Return a skill's suite, and then any others in its usual places. A tie is an error."""
    found = Layout.around(skill.folder).suites_of(skill.folder)
    if len(found) > 1:
        message = f"Any of these could be its evals: {listed(list(map(str, found)))}."
        mend = f"Choose one with --evals, or with `evals` in {SETTINGS_FILE}."
        if len({path.parent for path in found}) == 1:
            mend += " If they are parts of one suite, move them into a folder called cases."
        raise InputError(Problem(message, mend, skill.folder))
    own = own_suites(skill.folder)
    if found and found != own[:1]:
        return found
    return own or usual_places(skill.folder)  # Reading a file of queries says why it is no suite.


def _cases_for(skill: Skill, evals: Path, entries: list[CaseEntry]) -> list[CaseEntry]:
    """Keep the cases that name a skill, if a file outside it holds the cases of several."""
    names = {skill.name.lower(), skill.folder.name.lower()}
    is_shared = len({entry.skills for entry in entries if entry.skills}) > 1
    if not is_shared:
        return entries
    if real(evals).is_relative_to(skill.folder):
        return _with_others_as_triggers(entries, names)
    keeps_unnamed = not names.isdisjoint(map(plain_name, real(evals).parts[-3:]))
    layout = Layout.around(skill.folder)
    kept = []
    for entry in entries:
        if names.intersection(map(str.lower, entry.skills)) or (keeps_unnamed and not entry.skills):
            kept.append(entry)
        elif entry.skills and not any(map(layout.survey.has_skill, entry.skills)):
            mend = "Mend the name, or remove the case."
            entry.findings.warn("The case names no skill of this project, so it is not run.", mend)
        elif not entry.skills:
            entry.findings.warn(
                "The case names no skill, as others here do, so it is not run.", "Add `skill`."
            )
    if not kept:
        raise InputError(Problem(f"No case is for {skill.name}.", "Name it in a case's `skill`.", evals))
    return kept


def _with_others_as_triggers(entries: list[CaseEntry], names: set[str]) -> list[CaseEntry]:
    """Mark the cases of a skill's own suite that should open only other skills.

    If most do, those others are rather parts of this skill, to which it leads.
    """
    opening = [entry for entry in entries if entry.should_trigger and entry.skills]
    others = [entry for entry in opening if names.isdisjoint(map(str.lower, entry.skills))]
    if 2 * len(others) > len(opening):
        return entries
    return [replace(entry, should_trigger=False) if entry in others else entry for entry in entries]


def _choose_evals(skill: Skill, evals: Path | None, findings: Findings) -> Path:
    found = suites_at(evals) if evals else _suite_and_rivals(skill)
    if not found:
        has_queries = not evals and find_trigger_files(skill.folder)
        raise InputError(replace(NO_EVALS, message=ONLY_QUERIES) if has_queries else NO_EVALS)
    path, *others = found
    for other in others:
        findings.warn(f"{other} is not read, since {path} comes first.", "Choose it with --evals.")
    if not evals:
        confine(path, Layout.around(skill.folder).survey.root)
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
        title = entry.case.slug if len(entry.case.slug) > SLUG_LENGTH else None
        named.append(replace(entry, case=replace(entry.case, id=case_id, slug=slug, title=title)))
    return named


def _split(entries: Sequence[CaseEntry], files: InputFiles) -> tuple[list[Case], list[Case]]:
    """Return the cases to run, with their files, and the cases that only test triggering."""
    cases: list[Case] = []
    trigger_cases: list[Case] = []
    for entry in entries:
        if warning := why_not_graded(entry, files.skill.commands):
            entry.findings.warn(*warning)
            trigger_cases.append(entry.case)
        else:
            if hole := PLACEHOLDER.search(CODE_SPAN.sub("", entry.case.prompt)):
                entry.findings.warn(
                    f"The prompt is sent with {hole[0]} in it.",
                    "If that is a placeholder or a note, replace it.",
                )
            graded = without_ungradable(entry, files.skill.commands)
            cases.append(replace(files.attach(graded), place=entry.findings.place))
    all_are_queries = all(entry.should_trigger is not None for entry in entries)
    if all_are_queries and not any(case.assertions for case in cases):
        return [], cases + trigger_cases
    return cases, trigger_cases


def _why_no_cases(source: Source, trigger_cases: Sequence[Case]) -> str:
    if trigger_cases:
        return ONLY_QUERIES
    if isinstance(source.document, dict):
        return f"There are no cases; the keys found are: {', '.join(map(str, source.document))}."
    return "There are no cases."


def refuse_one_suite_for_many(evals: Path, skills: Sequence[Path]) -> None:
    """Raise `InputError` if `--evals` would give the same cases to several skills."""
    if len(skills) > 1 and not any(Candidate(path).is_shared for path in suites_at(evals)[:1]):
        mend = f"Name one skill, give each case a `skill`, or set `evals` to a pattern in {SETTINGS_FILE}."
        raise InputError(Problem(f"One file cannot be the --evals of {len(skills)} skills.", mend, evals))
