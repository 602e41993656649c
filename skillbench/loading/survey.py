"""Walks a project once, and lists its skills and everything that looks like evals."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from skillbench.core.errors import InputError
from skillbench.loading import limits
from skillbench.loading.documents import SUFFIXES, as_text, read_bytes
from skillbench.loading.findings import Findings
from skillbench.loading.formats import FORMATS, read_cases
from skillbench.loading.formats.base import CaseEntry, Source, skills_named_in
from skillbench.loading.formats.queries import TRIGGER_FILE
from skillbench.loading.frontmatter import read_frontmatter
from skillbench.loading.project import EVALS_FILE, holds_no_skills, portable_name, real
from skillbench.loading.reading import once

EVALS_WORD = re.compile(r"(?<![a-z])(eval(uation)?s?|tests?|testing|scenarios?|triggers?)(?![a-z])", re.I)
AFFIXES = re.compile(
    r"^(evals?|tests?)[-_]|([-_.](evals?|tests?|cases|triggers?|queries))*(\.(jsonl?|ya?ml|csv))?$"
)
BESIDE_EVALS = re.compile(
    r"files|inputs?|outputs?|mocks|assets|references?|templates?|schemas?|workflows|.*\.schema\.json"
    r"|(.*[-_.])?(results?|runs|reports?|grading|transcripts?|baselines?|snapshots?)([-_.].*)?",
    re.IGNORECASE,
)
"""The folders and files that lie among evals, and may well quote them, but are not evals."""


@dataclass(frozen=True)
class Candidate:
    """A file or a folder that looks like evals."""

    path: Path
    homes: tuple[Path, ...] = ()
    """The folders for which this is the usual place of some format, as `x` is for `x/evals/evals.json`."""

    @cached_property
    def is_recognised(self) -> bool:
        """Whether it has the name or the content that one of the formats expects."""
        with suppress(InputError, OSError):
            return bool(self.homes) or any(each.recognises(self._source) for each in FORMATS)
        return False

    @cached_property
    def lists_prompts(self) -> bool:
        """Whether it has a list of prompts under any key, as the suite of an unknown tool would."""
        with suppress(InputError, OSError):
            document = self._source.document
            lists = (
                [each for each in document.values() if isinstance(each, list)]
                if isinstance(document, dict)
                else []
            )
            return any(isinstance(item, dict) and "prompt" in item for each in lists for item in each)
        return False

    @cached_property
    def holds_only_queries(self) -> bool:
        if TRIGGER_FILE.search(self.path.stem) and self.path.is_file():
            return True
        return bool(self._entries) and all(
            entry.should_trigger is not None and not entry.case.assertions for entry in self._entries
        )

    @cached_property
    def skills(self) -> set[str]:
        """The names of the skills that it, or any of its cases, says it is for."""
        names = {name for entry in self._entries for name in entry.skills}
        with suppress(InputError, OSError):
            return names or set(skills_named_in(self._source.document))
        return names

    @property
    def is_shared(self) -> bool:
        """Whether its cases are for different skills."""
        return len(self.skills) > 1

    @cached_property
    def _source(self) -> Source:
        return Source(self.path)

    @cached_property
    def _entries(self) -> list[CaseEntry]:
        with suppress(InputError, OSError):  # Its faults are reported when it is read for a skill.
            return read_cases(self._source, Findings(self.path))
        return []


@dataclass(frozen=True)
class Survey:
    """What one walk of a project found."""

    root: Path
    skills: dict[Path, set[str]]
    """The folder of each skill, and the names that it goes by."""
    candidates: list[Candidate]


def survey(root: Path) -> Survey:
    """Walk a project. Only the files whose paths speak of evals are opened."""
    folders = list(_folders(root))
    marked = {folder for folder, _, files in folders if "SKILL.md" in files}
    skills = {folder: _names_of(folder) for folder in sorted(marked) if _stands_alone(folder, marked, root)}
    # A skill may be called `weekly-report`, and so may the folder or the file of its evals.
    names = set().union(*skills.values())
    taken = names.union(*(folder.parts for folder in skills))

    def is_beside_evals(name: str) -> bool:
        return bool(BESIDE_EVALS.fullmatch(name)) and plain_name(name) not in taken

    homes: dict[Path, tuple[Path, ...]] = {}
    others: list[Path] = []
    for folder, subfolders, files in folders:
        relative = folder.relative_to(root)
        if any(map(is_beside_evals, relative.parts)):
            continue
        if any(map(EVALS_WORD.search, (folder.name, *subfolders, *files))):
            for path in usual_places(folder):
                homes[path] = (*homes.get(path, ()), folder)
        others += [
            folder / name for name in files if _may_be_evals(relative, name) and not is_beside_evals(name)
        ]
    candidates = [Candidate(path, folders) for path, folders in homes.items()]
    candidates += [
        candidate
        for candidate in (Candidate(path) for path in others if path not in homes)
        if EVALS_FILE.fullmatch(candidate.path.name) or candidate.is_recognised or candidate.lists_prompts
    ]
    # Evals that are written as code leave only a folder that is named after their skill.
    explained = {step for each in candidates for step in (each.path, *each.path.parents)}
    candidates += [
        Candidate(folder)
        for folder, _, files in folders
        if files and folder.name in names and "evals" in folder.relative_to(root).parts[:-1]
        if folder not in explained and {*marked, *homes}.isdisjoint((folder, *folder.parents))
    ]
    return Survey(root, skills, candidates)


def plain_name(name: str) -> str:
    """Return the name of a file or folder without what marks it as evals: `tea` for `tea.eval.yaml`."""
    return AFFIXES.sub("", name.lower())


def _stands_alone(skill: Path, marked: set[Path], root: Path) -> bool:
    """Return whether a skill is not merely part of another. A bundle keeps those that it has in `skills/`."""
    holders = marked.intersection(skill.parents)
    return all(holder != root and skill.is_relative_to(holder / "skills") for holder in holders)


def _names_of(skill: Path) -> set[str]:
    """Return the name of a skill's folder, and the name in its frontmatter."""
    names = {portable_name(Path(skill.name))}
    with suppress(InputError, OSError):
        file = skill / "SKILL.md"
        text = as_text(read_bytes(file, limits.SKILL_FILE_BYTES)) or ""
        names.add(read_frontmatter(text, file).get("name", ""))
    return {name.lower() for name in names if name}


def usual_places(folder: Path) -> list[Path]:
    """Return the evals that a folder holds in the usual place of any format, best first."""
    paths = (path for eval_format in FORMATS for path in eval_format.find(folder))
    return once(("usual places", folder), lambda: list(dict.fromkeys(paths)))


def _folders(root: Path) -> Iterator[tuple[Path, list[str], list[str]]]:
    """Yield each folder of a project, with the names of its subfolders and of its files, in order."""
    for top, subfolders, names in os.walk(root):
        folder = Path(top)
        subfolders[:] = sorted(name for name in subfolders if _is_part_of_project(folder / name))
        yield folder, subfolders, sorted(name for name in names if _stays_inside(folder / name, root))


def _is_part_of_project(folder: Path) -> bool:
    with suppress(OSError):
        return not holds_no_skills(folder) and not (folder / ".git").exists()
    return False


def _stays_inside(file: Path, root: Path) -> bool:
    return file.suffix not in SUFFIXES or not file.is_symlink() or real(file).is_relative_to(root)


def _may_be_evals(folder: Path, name: str) -> bool:
    is_data = name.lower().endswith((*SUFFIXES, ".csv")) and not name.startswith(".")
    return is_data and bool(EVALS_WORD.search(f"{folder}/{name}"))
