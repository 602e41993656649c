"""A skill as it was at a git revision."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from skillbench.core.case import Case
from skillbench.core.errors import InputError, Problem
from skillbench.core.skill import Skill
from skillbench.loading.project import real
from skillbench.loading.skills import read_skill
from skillbench.loading.suites import find_evals, read_suite

PREFIX = "git:"


@dataclass(frozen=True)
class Revision:
    skill: Skill
    cases: tuple[Case, ...] | None
    """None if its evals were missing or could not be read."""


def read_revision(skill: Skill, ref: str, evals: Path | None = None) -> Revision | None:
    """None if the skill did not exist yet, or could not be read.

    `evals` is whatever holds its cases, if not in the usual place.
    """
    root = Path(_git(skill.folder, "rev-parse", "--show-toplevel"))
    if found := _read_at(skill.folder, skill, root, ref, evals):
        return found
    gone = (_read_at(folder, skill, root, ref, evals) for folder in vanished(root, ref))
    return next((old for old in gone if old and _was_moved(old, skill, evals)), None)


def _read_at(home: Path, skill: Skill, root: Path, ref: str, evals: Path | None) -> Revision | None:
    if evals and real(evals).is_relative_to(skill.folder):
        evals = home / real(evals).relative_to(skill.folder)
    inner_evals = real(evals).relative_to(root) if evals and real(evals).is_relative_to(root) else None
    # Its own folder is quick to get, and is enough unless its cases use files from elsewhere.
    for wanted in ((home.relative_to(root), inner_evals), (Path(),)):
        with _checkout(root, ref, *wanted) as copy:
            old_evals = copy / inner_evals if inner_evals else evals
            try:
                old = read_skill(copy / home.relative_to(root) / skill.filename, without=old_evals)
            except InputError:
                return None
            revision = Revision(replace(old, folder=skill.folder, warnings=()), None)
            if not old_evals and not find_evals(old.folder):
                break
            with suppress(InputError):
                return replace(revision, cases=read_suite(old, old_evals).cases)
    return revision


def vanished(tree: Path, ref: str) -> list[Path]:
    """The folders under `tree` that held a skill then, and hold none now."""
    names = _git(tree, "ls-tree", "-r", "-z", "--name-only", _commit(tree, ref)).split("\0")
    files = (tree / name for name in names if name.rpartition("/")[2] == "SKILL.md")
    return [file.parent for file in files if not file.exists()]


def _was_moved(old: Revision, skill: Skill, evals: Path | None) -> bool:
    """It kept its name or some of its cases. Evals given from outside would be the same for any skill."""
    prompts = set[str]()
    if not evals or real(evals).is_relative_to(skill.folder):
        with suppress(InputError):
            prompts = {case.prompt for case in read_suite(skill, evals).cases}
    return old.skill.name == skill.name or any(case.prompt in prompts for case in old.cases or ())


def fork_point(folder: Path, ref: str) -> str:
    """Where this branch left `ref`, so that what others changed there since is not taken for ours."""
    return _git(folder, "merge-base", _commit(folder, ref), "HEAD")


@contextmanager
def _checkout(root: Path, ref: str, *paths: Path | None) -> Iterator[Path]:
    """Through an index of its own, so that the user's is left alone and no hook runs."""
    with TemporaryDirectory() as temporary:
        copy, index = real(Path(temporary)) / root.name, str(Path(temporary) / ".index")
        (copy / ".git").mkdir(parents=True)
        _git(root, "read-tree", _commit(root, ref), index=index)
        wanted = [path.as_posix() for path in paths if path]
        files = _git(root, "--literal-pathspecs", "ls-files", "-z", "--", *wanted, index=index)
        out = ("checkout-index", "--force", f"--prefix={copy.as_posix()}/")
        _git(root, *out, "-z", "--stdin", index=index, stdin=files)
        if any(path.is_symlink() for path in copy.rglob("*")):  # It shares files with the rest of the tree.
            _git(root, *out, "--all", index=index)
        yield copy


def _commit(folder: Path, ref: str) -> str:
    try:
        return _git(folder, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
    except InputError as error:
        _git(folder, "rev-parse", "--git-dir")
        mend = "Check its spelling. In CI, fetch the history first (fetch-depth: 0)."
        raise InputError(Problem(f"git knows no revision {ref!r}.", mend)) from error


def _git(folder: Path, *arguments: str, index: str | None = None, stdin: str = "") -> str:
    environment = os.environ | ({"GIT_INDEX_FILE": index} if index else {})
    try:
        done = subprocess.run(
            ["git", "-C", folder, *arguments], input=os.fsencode(stdin), env=environment, capture_output=True
        )
    except FileNotFoundError as error:
        raise InputError(Problem("git is not installed.", "Install it, or name a folder instead.")) from error
    if done.returncode:
        said = os.fsdecode(done.stderr).strip().partition("\n")[0] or "there is no common history"
        raise InputError(Problem(f"git failed ({said}).", "Use a full clone that holds the skill.", folder))
    return os.fsdecode(done.stdout).rstrip("\r\n")
