"""Walks a project once, and lists its skills and everything that looks like evals."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from skillbench.loading.candidates import Candidate
from skillbench.loading.documents import SUFFIXES, TABLE_SUFFIXES
from skillbench.loading.formats import FORMATS
from skillbench.loading.formats.base import name_in_frontmatter
from skillbench.loading.project import (
    MANIFEST,
    RESULTS,
    holds_no_skills,
    is_cache,
    is_workspace,
    parents_within,
    portable_name,
    real,
)
from skillbench.loading.reading import once
from skillbench.loading.traces import EVALS_FOLDER, traces_of_evals

EVALS_WORD = re.compile(
    r"(?<![a-z])(eval(uation)?s?|tests?|testing|scenarios?|triggers?|benchmarks?|promptfooconfig)(?![a-z])",
    re.IGNORECASE,
)
TOP_BUNDLES = ("skills", ".claude/skills", ".agents/skills")
AFFIXES = re.compile(
    r"^(evals?|tests?)[-_]"
    r"|([-_.](evals?|tests?|cases|scenarios|triggers?|queries|workspace))*(\.(jsonl?|ya?ml|csv))?$"
)
BESIDE_EVALS = re.compile(
    r"(test[-_])?files|samples|inputs?|outputs?|mocks|assets|schemas?|[jt]sconfig.*"
    r"|_?templates?|.*\.schema\.\w+"
    r"|(.*[-_.])?(results?|runs|reports?|grading|transcripts?|recordings|cassettes|baselines?|snapshots?)([-_.].*)?",
    re.IGNORECASE,
)
"""The folders and files that lie among evals, and may well quote them, but are not evals."""


@dataclass(frozen=True)
class Survey:
    """What one walk of a project found."""

    root: Path
    skills: dict[Path, set[str]]
    """The folder of each skill, and the names that it goes by."""
    candidates: list[Candidate]

    def has_skill(self, name: str) -> bool:
        """Return whether any skill goes by a name."""
        return any(name.lower() in names for names in self.skills.values())

    def members_of(self, folder: Path) -> list[Path]:
        """Return the skills of a plugin, or of any other folder that is not itself a skill."""
        if folder in self.skills:
            return []
        return once(("members", self.root, folder), lambda: self._shipped_below(folder))

    def _shipped_below(self, folder: Path) -> list[Path]:
        below = self.skills_below.get(folder, [])
        if (folder / MANIFEST).is_file():
            below = [skill for skill in below if not _is_in_inner_plugin(skill, folder)] or below
        # The skills in .claude, examples and the like help to develop a project, or copy what it ships.
        shipped = [skill for skill in below if not _is_aside(skill.relative_to(folder))] or below
        by_name = {skill.name: skill for skill in sorted(shipped, key=lambda each: -len(each.parts))}
        return sorted(by_name.values())

    def called(self, names: Sequence[str], evals: Path) -> list[Path]:
        """Return the skills with one of some names.

        Of namesakes, one whose folder has the name wins, and then the one whose path is most like the evals'.
        """
        skills = [skill for skill, own in self.skills.items() if own.intersection(names)]
        likeness = {
            skill: (skill.name.lower() in names, len({*skill.parts} & {*evals.parts})) for skill in skills
        }
        return [skill for skill in skills if likeness[skill] == max(likeness.values())]

    @cached_property
    def skills_below(self) -> dict[Path, list[Path]]:
        """The skills under each folder that has any."""
        below = defaultdict(list)
        for skill in self.skills:
            for folder in skill.parents:
                below[folder].append(skill)
        return below

    @cached_property
    def holders(self) -> set[Path]:
        """The skills, and the folders above them."""
        return {*self.skills, *self.skills_below}


class _Folder(NamedTuple):
    path: Path
    relative: Path
    subfolders: list[str]
    files: list[str]
    workspaces: list[Path]
    """The subfolders that hold results, and so are not walked."""


def survey(root: Path) -> Survey:
    """Walk a project. Only the files whose paths speak of evals are opened."""
    folders = list(_folders(root))
    marked = {folder.path for folder in folders if "SKILL.md" in folder.files}
    skills = {folder: _names_of(folder) for folder in sorted(marked) if _stands_alone(folder, marked, root)}
    names = set().union(*skills.values())
    searched = list(_searched(folders, taken=names.union(*(folder.parts for folder in skills))))

    homes: dict[Path, tuple[Path, ...]] = {}
    for folder in searched:
        if any(map(EVALS_WORD.search, (folder.path.name, *folder.subfolders, *folder.files))):
            for path in usual_places(folder.path):
                homes[path] = (*homes.get(path, ()), folder.path)
    candidates = [Candidate(path, folders) for path, folders in homes.items()]

    files = [folder.path / name for folder in searched for name in folder.files if _is_telling(folder, name)]
    above_skills = marked.union(*(folder.parents for folder in marked))
    others = [
        *(file for file in files if file.suffix.lower() in (*SUFFIXES, *TABLE_SUFFIXES)),
        *(each.path for each in searched if each.path not in above_skills and _may_hold_cases(each, names)),
        *(path for folder in searched for each in folder.workspaces for path in _evals_among_results(each)),
    ]
    unusual = (Candidate(path) for path in dict.fromkeys(others) if path not in homes)
    candidates += [each for each in unusual if each.looks_like_evals]
    traces = traces_of_evals(root, files, skills, [each.path for each in candidates])
    return Survey(root, skills, [*candidates, *map(Candidate, traces)])


def _searched(folders: Iterable[_Folder], taken: set[str]) -> Iterator[_Folder]:
    """Leave out the folders and files that only lie beside evals, unless their names are `taken` by skills.

    A skill may be called `weekly-report`, and so may the folder or the file of its evals.
    """

    def is_beside_evals(name: str) -> bool:
        return bool(BESIDE_EVALS.fullmatch(name)) and plain_name(name) not in taken

    for folder in folders:
        steps = folder.relative.parts
        if not any(map(is_beside_evals, steps)) and steps[:2] != (".github", "workflows"):
            yield folder._replace(files=[name for name in folder.files if not is_beside_evals(name)])


def _is_telling(folder: _Folder, name: str) -> bool:
    """Return whether a file's path speaks of evals, or it lies beside a SKILL.md, where any name will do."""
    is_in_skill = "SKILL.md" in folder.files and name.lower().endswith(SUFFIXES)
    return not name.startswith(".") and (is_in_skill or bool(EVALS_WORD.search(f"{folder.relative}/{name}")))


def _may_hold_cases(folder: _Folder, skills: set[str]) -> bool:
    """Return whether a folder, such as `personal-evals` or `evals/tea`, may have a folder for each case."""
    is_among_evals = any(
        EVALS_FOLDER.fullmatch(step) or step.lower().startswith("evals-")
        for step in folder.relative.parts[-2:]
    )
    return bool(folder.subfolders) and (is_among_evals or plain_name(folder.path.name) in skills)


def _evals_among_results(workspace: Path) -> Iterator[Path]:
    """Yield the evals at the top of a workspace. Its iterations and its copies of skills are not searched.

    A folder of evals that merely holds some results too may have more files, and a subfolder for each skill.
    """
    children = [] if workspace.name.endswith("-workspace") else sorted(workspace.iterdir())
    if EVALS_FOLDER.fullmatch(workspace.name):
        yield from (
            each
            for each in children
            if each.suffix in SUFFIXES and not each.is_symlink() and not BESIDE_EVALS.fullmatch(each.name)
        )
    for folder in (workspace, *filter(Path.is_dir, children)):
        is_aside = RESULTS.fullmatch(folder.name) or folder.name == "fixtures" or folder.is_symlink()
        if not is_aside and not (folder / "SKILL.md").exists():
            yield from usual_places(folder)


def plain_name(name: str) -> str:
    """Return the name of a file or folder without what marks it as evals: `tea` for `tea.eval.yaml`."""
    return AFFIXES.sub("", name.lower())


def _stands_alone(skill: Path, marked: set[Path], root: Path) -> bool:
    """Return whether a skill is not merely a part of another."""
    return all(
        any(map(skill.is_relative_to, bundled_in(holder, is_top=holder == root)))
        for holder in marked.intersection(skill.parents)
    )


def bundled_in(skill: Path, *, is_top: bool) -> list[Path]:
    """Return the folders in which a skill keeps skills that stand on their own.

    A skill at the top of a search is all that is meant, unless the evals are with the skills below it.
    """
    if not is_top:
        return [skill / "skills"]
    bundles = [] if usual_places(skill) else [skill / name for name in TOP_BUNDLES]
    return [each for each in bundles if any(usual_places(file.parent) for file in each.glob("*/SKILL.md"))]


def _names_of(skill: Path) -> set[str]:
    """Return the name of a skill's folder, and the name in its frontmatter."""
    names = {portable_name(Path(skill.name)), name_in_frontmatter(skill)}
    return {name.lower() for name in names if name}


def usual_places(folder: Path) -> list[Path]:
    """Return the evals that a folder holds in the usual place of any format, best first."""
    paths = (path for eval_format in FORMATS for path in eval_format.find(folder))
    return once(("usual places", folder), lambda: list(dict.fromkeys(paths)))


def _folders(root: Path) -> Iterator[_Folder]:
    """Yield each folder of a project, with the names of its subfolders and of its files, in order."""
    for top, subfolders, names in os.walk(root):
        folder = Path(top)
        left_out = [folder / name for name in sorted(subfolders) if not _is_part_of_project(folder / name)]
        subfolders[:] = sorted({*subfolders} - {each.name for each in left_out})
        workspaces = [each for each in left_out if _is_own_workspace(each)]
        files = sorted(name for name in names if _stays_inside(folder / name, root))
        yield _Folder(folder, folder.relative_to(root), subfolders, files, workspaces)


def _is_part_of_project(folder: Path) -> bool:
    with suppress(OSError):
        return not holds_no_skills(folder) and not (folder / ".git").exists()
    return False


def _is_own_workspace(folder: Path) -> bool:
    with suppress(OSError):
        is_foreign = folder.name == "fixtures" or is_cache(folder) or (folder / ".git").exists()
        return not is_foreign and is_workspace(folder)
    return False


def _stays_inside(file: Path, root: Path) -> bool:
    return file.suffix not in SUFFIXES or not file.is_symlink() or real(file).is_relative_to(root)


def _is_in_inner_plugin(skill: Path, plugin: Path) -> bool:
    return any((each / MANIFEST).is_file() for each in parents_within(skill, plugin) if each != plugin)


def _is_aside(path: Path) -> bool:
    if not {"evals", "eval"}.isdisjoint(path.parts[:-1]):
        return True  # It is the input of a case.
    return any(
        part.startswith(".") or re.fullmatch(r"examples?|tests?|test_?data", part) for part in path.parts
    )
