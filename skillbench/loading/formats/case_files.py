"""A suite that is spread over the files of one folder."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from skillbench.core.case import Query
from skillbench.core.errors import InputError, Problem
from skillbench.loading import limits
from skillbench.loading.documents import SUFFIXES
from skillbench.loading.findings import Findings
from skillbench.loading.formats.base import CaseEntry, CopiedFile, EvalFormat, Source, skills_named_in
from skillbench.loading.formats.dialects import holds_cases, is_set_aside, is_single_case
from skillbench.loading.formats.draft import EvalYamlFormat
from skillbench.loading.formats.native import FILE_NAMES, NativeFormat, cases_in, with_something_to_grade
from skillbench.loading.formats.node import EVAL_YAML_NAMES, vally_files
from skillbench.loading.formats.queries import TRIGGER_FILE
from skillbench.loading.listings import paths_named

MIN_TOPICS = 3
NUMBERED = re.compile(r"(part[-_]?)?\d{1,3}([-_][a-z].*)?", re.IGNORECASE)
FOLDER_OF_CASES = re.compile(r"cases|scenarios|tasks", re.IGNORECASE)
CASE_FILE = re.compile(r"(eval|case|scenario|test|task)\.(json|ya?ml)")
"""The name of a case's file, in a suite that has a folder for each case."""
VERSION = re.compile(r"[-_. ](v\d+|old|new|copy|backup|bak|draft)$", re.IGNORECASE)


@dataclass(frozen=True)
class CaseFilesFormat(EvalFormat):
    """A folder with a file or a folder for each case, or a file for each part of a suite."""

    format_of: Callable[[Source], EvalFormat]
    """Tells the format of one of the files."""

    def find(self, folder: Path) -> list[Path]:
        return []  # Such a folder has no usual name, so discovery finds it by its files.

    def recognises(self, source: Source) -> bool:
        folder = source.path
        if not folder.is_dir() or (folder / "SKILL.md").exists():
            return False
        if paths_named(folder, ["."], FILE_NAMES):
            return False
        if len(vally_files(folder)) > 1:
            return True
        if paths_named(folder, ["."], EVAL_YAML_NAMES):
            return False
        parts = self.parts_of(source)
        return len(parts) > 1 and _are_plainly_parts(parts) and not self._have_rivals(parts)

    def cases(self, source: Source, findings: Findings) -> list[CaseEntry]:
        parts = self.parts_of(source)
        entries = [
            entry for part in parts for entry in self._cases_of(part, replace(findings, file=part.path))
        ]
        if len(entries) > limits.CASES:
            raise InputError(Problem(f"The suite is over the limit of {limits.CASES:,} cases.", "Split it."))
        inputs = {Path(item).name for entry in entries for item in entry.files if isinstance(item, str)}
        for file in _data_files(source):
            if file not in parts and file.path.name not in inputs:
                _report_stray(file, findings)
        is_native = all(isinstance(self.format_of(part), NativeFormat) for part in parts)
        return with_something_to_grade(entries) if is_native else entries

    def queries(self, source: Source, findings: Findings, skill: str = "") -> Iterator[Query]:
        for part in self.parts_of(source):
            yield from self.format_of(part).queries(part, replace(findings, file=part.path), skill)

    def parts_of(self, folder: Source) -> list[Source]:
        """Return the files in a folder that hold cases."""
        parts = []
        for file in _data_files(folder):
            with suppress(InputError, OSError):  # These are reported when the suite is read.
                folder.follow(file.path.relative_to(folder.path).as_posix())  # This refuses a link out.
                is_translated = isinstance(self.format_of(file), EvalYamlFormat)
                is_list = file.path.parent == folder.path and (holds_cases(file.document) or is_translated)
                if is_list or is_single_case(file.document):
                    parts.append(file)
        return parts

    def _entries_in(self, part: Source, findings: Findings) -> list[CaseEntry]:
        eval_format = self.format_of(part)
        if isinstance(eval_format, NativeFormat):  # One part may well have nothing to grade.
            return cases_in(part.document, findings)
        return list(eval_format.cases(part, findings))

    def _cases_of(self, part: Source, findings: Findings) -> Iterator[CaseEntry]:
        """Yield a file's cases. One with no id goes by the file's name, which outlasts its position."""
        for position, entry in enumerate(self._entries_in(part, findings), 1):
            name = _name_of(part) if is_single_case(part.document) else f"{_name_of(part)}-{position}"
            case = replace(entry.case, id=name) if entry.case.id == "" else entry.case
            files = [_beside(part, item) for item in entry.files]
            yield replace(
                entry, case=case, files=files, skills=entry.skills or skills_named_in(part.document)
            )

    def _have_rivals(self, parts: list[Source]) -> bool:
        """Return whether two files seem to be versions of each other, by their names or a task in common."""
        seen: set[object] = set()
        for part in parts:
            marks = {VERSION.sub("", _name_of(part)), *self._tasks_in(part)}
            if not seen.isdisjoint(marks):
                return True
            seen |= marks
        return False

    def _tasks_in(self, part: Source) -> Iterator[tuple[object, ...]]:
        """Yield what tells a file's cases from others. The ids of lists are no guide: each starts at 1."""
        findings = Findings(part.path)
        with findings.collecting():  # The faults are reported when the suite is read.
            for entry in self._entries_in(part, findings):
                if is_single_case(part.document) and entry.case.id != "":
                    yield entry.skills, entry.case.id
                else:
                    yield entry.skills, entry.case.prompt, entry.case.turns, repr(entry.files)


def _data_files(folder: Source) -> list[Source]:
    paths = sorted(paths_named(folder.path, ["."], (f"[!._]*{suffix}" for suffix in SUFFIXES)))
    paths += sorted(path for path in folder.path.glob("[!._]*/*.*") if CASE_FILE.fullmatch(path.name))
    return [Source.shared(path) for path in paths if path.is_file() and not TRIGGER_FILE.search(path.stem)]


def _name_of(part: Source) -> str:
    return (
        part.path.parent.name if CASE_FILE.fullmatch(part.path.name) else part.path.stem.removesuffix(".eval")
    )


def _beside(part: Source, item: object) -> object:
    """Take a listed path from the case's own folder, if it has one and the path is there."""
    if isinstance(item, str) and CASE_FILE.fullmatch(part.path.name) and (part.path.parent / item).exists():
        return CopiedFile(part.follow(item).path, item)
    return item


def _are_plainly_parts(parts: list[Source]) -> bool:
    return (
        all(is_single_case(part.document) for part in parts)
        or all(NUMBERED.fullmatch(part.path.stem) for part in parts)
        or bool(FOLDER_OF_CASES.fullmatch(parts[0].path.parent.name))
        or _are_topics(parts)
    )


def _are_topics(parts: list[Source]) -> bool:
    """Return whether a folder of evals has a list for each of several topics. Two may well be rivals."""
    names = [part.path.stem for part in parts]
    has_main_file = any(name.lower() in ("evals", "eval", "cases") for name in names)
    is_of_one_kind = len({part.path.suffix for part in parts}) == 1 and not any(map(is_set_aside, names))
    is_among_evals = parts[0].path.parent.name in ("evals", "eval")
    return len(parts) >= MIN_TOPICS and is_among_evals and is_of_one_kind and not has_main_file


def _report_stray(file: Source, findings: Findings) -> None:
    """Name a file that lies among the cases and is not read. One that cannot be parsed is an error."""
    with findings.collecting():
        document = Source(file.path.parent).follow(file.path.name).document
        if isinstance(document, dict) and not {"assertions", "expectations"}.isdisjoint(document):
            replace(findings, file=file.path).error(
                "The case has no `prompt`.", "Add it, or mend its spelling."
            )
        else:
            mend = "If it is not meant to hold any, put `_` before its name."
            replace(findings, file=file.path).warn("The file holds no cases, and is not read.", mend)
