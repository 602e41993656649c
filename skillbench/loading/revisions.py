"""Reads a skill and its cases as they were at a git revision."""

import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from skillbench.core.case import Case, Query
from skillbench.core.errors import InputError, Problem
from skillbench.core.skill import Skill
from skillbench.loading.discovery import Layout
from skillbench.loading.documents import as_text
from skillbench.loading.git import Commit
from skillbench.loading.leaks import LeakCheck
from skillbench.loading.plugins import read_skill_or_plugin
from skillbench.loading.project import EVALS_FOLDERS, PROSE, real
from skillbench.loading.reading import reading
from skillbench.loading.skills import search
from skillbench.loading.suites import find_evals, queries_of, read_suite

PREFIX = "git:"


@dataclass(frozen=True)
class Revision:
    """An earlier version of a skill."""

    skill: Skill
    folder: Path
    """Where the skill was at the time."""
    has_evals: bool
    cases: tuple[Case, ...] | None = None
    """None if its evals were missing or cannot be read."""
    queries: Mapping[str, tuple[Query, ...]] = field(default_factory=dict)
    """The trigger queries of each of `skill.parts`."""


class UnreadableRevision(InputError):
    """The skill existed at a revision, but that version cannot be read."""


@reading()
def read_revision(skill: Skill, ref: str, evals: Path | None = None) -> Revision | None:
    """Read a skill as it was at `ref`, even if it has moved since. Return None if it did not exist yet.

    `evals` is the file or folder that holds its cases, if they are not in the usual place.
    """
    commit = Commit.named(ref, skill.folder)
    if revision := _read_at(commit, skill.folder, skill, evals):
        return revision
    for file in commit.files_named("SKILL.md"):
        if file.exists():
            continue
        try:
            candidate = _read_at(commit, file.parent, skill, evals)
        except UnreadableRevision:
            if file.parent.name == skill.folder.name:
                raise
            continue
        if candidate and _is_same_skill(candidate, skill, evals):
            return candidate
    return None


def readable_queries(skill: Skill) -> dict[str, tuple[Query, ...]]:
    """Return the trigger queries of each of `skill.parts`, leaving out any that cannot be read."""
    queries = {}
    for home, part in skill.parts.items():
        with suppress(InputError):
            queries[home] = queries_of(part)
    return queries


def lost_skills(commit: Commit, tree: Path, present: Collection[Path]) -> list[Path]:
    """Return the folders in which a search of `tree` found a skill at a commit, and finds none now."""
    folders = {file.parent for file in commit.files_named("SKILL.md") if file.is_relative_to(tree)}
    if not (candidates := folders.difference(present)):
        return []
    # Some may be fixtures or copies, which only a search of the old tree can tell.
    with commit.checkout([tree]) as copy:
        found = search(copy / tree.relative_to(commit.root))
        return sorted(candidates.intersection(commit.root / each.relative_to(copy) for each in found))


def _read_at(commit: Commit, folder: Path, skill: Skill, evals: Path | None) -> Revision | None:
    """Read the version of `skill` that was in `folder`."""
    old_evals = real(evals) if evals else None
    if old_evals and old_evals.is_relative_to(skill.folder):
        old_evals = folder / old_evals.relative_to(skill.folder)
    # Its links, suite, fixtures, mocks and trigger queries may have been anywhere in the repository.
    with _whole_checkout(commit) as copy, _naming_the_revision(commit, copy):
        commit.require(folder)
        file = folder if skill.members else folder / skill.filename
        revision = _read_copy(copy, commit.root, file, old_evals)
    if not revision:
        return None
    # It will answer today's cases, whose assertions its own evals may not have had.
    old = revision.skill if skill.members else LeakCheck(skill.folder, evals).screen(revision.skill)
    return replace(revision, skill=replace(old, folder=skill.folder, warnings=(), evals=skill.evals))


@contextmanager
def _whole_checkout(commit: Commit) -> Iterator[Path]:
    """Yield a copy of the whole repository at a commit, which all the skills of a reading share."""
    with reading() as current:
        yield current.once(commit, lambda: current.cleanup.enter_context(commit.checkout([commit.root])))


def _read_copy(copy: Path, root: Path, file: Path, evals: Path | None) -> Revision | None:
    """Read a skill or a plugin from a copy of the repository at `root`."""
    copied_file = copy / file.relative_to(root)
    if not os.path.lexists(copied_file):
        return None
    if evals and evals.is_relative_to(root):
        evals = copy / evals.relative_to(root)
    _replace_bad_bytes(copied_file if copied_file.is_dir() else copied_file.parent)
    skill = read_skill_or_plugin(copied_file, without=evals)
    revision = Revision(
        skill, file if skill.members else file.parent, has_evals=bool(evals or find_evals(skill.folder))
    )
    revision = replace(revision, queries=readable_queries(skill))
    with suppress(InputError):
        return replace(revision, cases=read_suite(skill, evals).cases)
    return revision


def _replace_bad_bytes(folder: Path) -> None:
    """Make the documents of a checked-out skill valid UTF-8, since nobody can edit an old commit."""
    for path in folder.rglob("*"):
        top = path.relative_to(folder).parts[0]
        is_document = path.suffix.lower() in PROSE and top not in ("scripts", *EVALS_FOLDERS)
        if is_document and path.is_file() and not path.is_symlink():
            data = path.read_bytes()
            if as_text(data) is None:
                path.write_bytes(data.decode(errors="replace").encode())


@contextmanager
def _naming_the_revision(commit: Commit, copy: Path) -> Iterator[None]:
    """Report what the block raises as a fault of the commit, without the temporary folder's name."""
    try:
        yield
    except InputError as error:
        cause = str(replace(error.problems[0], mend="")).replace(f"{copy}{os.sep}", "")
        message = f"The skill cannot be read as it was at {commit.sha:.12}: {cause}"
        raise UnreadableRevision(Problem(message, "Measure it against another baseline.")) from error


def _is_same_skill(old: Revision, skill: Skill, evals: Path | None) -> bool:
    """Return whether a skill kept the name, the description or some of the prompts of one that has gone."""
    if old.skill.name == skill.name or (skill.description and old.skill.description == skill.description):
        return True
    if evals and not real(evals).is_relative_to(skill.folder):
        return False  # Evals from outside the skill would be the same for any skill.
    with suppress(InputError):
        prompts = {case.prompt for case in read_suite(skill, evals).cases}
        return any(case.prompt in prompts for case in old.cases or ())
    return False


def had_evals(commit: Commit, folder: Path) -> bool:
    """Return whether a skill had evals at a commit, of its own or those of its plugin."""
    with _whole_checkout(commit) as copy, suppress(InputError):
        old = copy / folder.relative_to(commit.root)
        return old.is_dir() and bool(find_evals(old) or Layout.around(old).plugin_of(old))
    return False
