"""Reads a git repository as it was at one commit, without touching the user's files or index."""

import os
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from skillbench.core.errors import InputError, Problem
from skillbench.loading.project import real

SUBMODULE_MODE = "160000"
FETCH_HISTORY = "In CI, fetch the whole history first (fetch-depth: 0)."


@dataclass(frozen=True)
class Commit:
    """One commit of a repository, together with the commits at which it pins its submodules.

    Its methods take and return real, absolute paths in the working tree.
    """

    root: Path
    sha: str

    @classmethod
    def named(cls, ref: str, path: Path) -> "Commit":
        """Look up `ref` in the repository that holds `path`.

        For a path in a submodule, that is the repository which pins it, unless the command runs
        inside the submodule. The submodule's own `main` says nothing about where the pin used to be.
        """
        root = _root_of(path)
        while not real(Path()).is_relative_to(root) and (outer := _superproject(root)):
            root = outer
        try:
            return cls(root, _git(root, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}"))
        except InputError as error:
            mend = f"Check its spelling. {FETCH_HISTORY}"
            raise InputError(Problem(f"git knows no revision {ref!r}.", mend)) from error

    def fork_point(self) -> "Commit":
        """Return the commit at which the current branch left this one."""
        try:
            return Commit(self.root, _git(self.root, "merge-base", self.sha, "HEAD"))
        except InputError as error:
            message = f"This clone has no history that {self.sha:.12} and the current branch have in common."
            raise InputError(Problem(message, FETCH_HISTORY)) from error

    def files_named(self, name: str) -> Iterator[Path]:
        """Yield every file that had this name."""
        yield from (self.root / file for file in self._files if file.rpartition("/")[2] == name)
        for submodule in self._submodules:
            if submodule._is_fetched:
                yield from submodule.files_named(name)

    def differs(self, folder: Path) -> bool:
        """Return whether any file in a folder has been edited, added or removed since."""
        for submodule in self._submodules:
            if folder.is_relative_to(submodule.root):
                return not submodule._is_fetched or submodule.differs(folder)
        edited = _git(self.root, "diff", "--name-only", self.sha, "--", folder)
        return bool(edited or _git(self.root, "ls-files", "--others", "--exclude-standard", "--", folder))

    def unseen_submodules(self) -> Iterator[Path]:
        """Yield the submodules that have changed since, and whose files are not in the working tree."""
        changes = _git(
            self.root, "diff", "--raw", "-z", "--no-renames", "--ignore-submodules=dirty", self.sha
        )
        fields = changes.split("\0")
        for header, name in zip(fields[::2], fields[1::2], strict=False):
            modes = header.lstrip(":").split()[:2]
            if SUBMODULE_MODE in modes and not any((self.root / name).glob("*")):
                yield self.root / name
        for submodule in self._submodules:
            if submodule._is_fetched:
                yield from submodule.unseen_submodules()

    def require(self, path: Path) -> None:
        """Raise `InputError` if part of a path was in a submodule's commit that this clone lacks."""
        for submodule in self._submodules_at([path]):
            is_left_empty = submodule.root.is_dir() and not any(submodule.root.iterdir())
            if submodule._is_fetched:
                submodule.require(path)
            elif not is_left_empty:
                message = f"This clone lacks the submodule's earlier commit, {submodule.sha:.12}."
                raise InputError(Problem(message, "Fetch the submodule's full history.", submodule.root))

    @contextmanager
    def checkout(self, paths: Sequence[Path]) -> Iterator[Path]:
        """Write some files and folders into a temporary copy of the repository, and yield its root."""
        with TemporaryDirectory() as temporary:
            copy = real(Path(temporary)) / self.root.name
            self._write(paths, copy)
            if any(path.is_symlink() for path in copy.rglob("*")):  # A link may lead anywhere in the tree.
                self._write([self.root], copy)
            yield copy

    def _write(self, paths: Sequence[Path], copy: Path) -> None:
        # With an index of its own, git leaves the user's index alone and runs no hook.
        index = copy / ".git" / "index"
        index.parent.mkdir(parents=True, exist_ok=True)
        prefixes = tuple(f"{path.as_posix()}/" for path in paths)
        root = self.root.as_posix()
        names = "".join(f"{name}\0" for name in self._files if f"{root}/{name}/".startswith(prefixes))
        _git(self.root, "read-tree", self.sha, index=index)
        arguments = ("checkout-index", "--force", f"--prefix={copy.as_posix()}/", "-z", "--stdin")
        _git(self.root, *arguments, index=index, stdin=names)
        for submodule in self._submodules_at(paths):
            if submodule._is_fetched:
                submodule._write(paths, copy / submodule.root.relative_to(self.root))

    def _submodules_at(self, paths: Sequence[Path]) -> list["Commit"]:
        return [each for each in self._submodules if any(overlap(each.root, path) for path in paths)]

    @cached_property
    def _entries(self) -> list[list[str]]:
        """The mode, type, object and name of everything in the commit."""
        lines = _git(self.root, "ls-tree", "-r", "-z", self.sha).split("\0")
        columns = (line.split("\t", 1) for line in lines if line)
        return [[*header.split(), name] for header, name in columns]

    @cached_property
    def _files(self) -> list[str]:
        return [name for mode, _, _, name in self._entries if mode != SUBMODULE_MODE]

    @cached_property
    def _submodules(self) -> list["Commit"]:
        return [
            Commit(self.root / name, sha) for mode, _, sha, name in self._entries if mode == SUBMODULE_MODE
        ]

    @cached_property
    def _is_fetched(self) -> bool:
        if not (self.root / ".git").exists():
            return False
        return _git(self.root, "cat-file", "--batch-check=%(objecttype)", stdin=self.sha) == "commit"


def overlap(one: Path, other: Path) -> bool:
    """Return whether either path is, or holds, the other."""
    return one.is_relative_to(other) or other.is_relative_to(one)


def _root_of(path: Path) -> Path:
    # The path may be a file, or a folder that the change deletes.
    folder = next(each for each in (real(path), *real(path).parents) if each.is_dir())
    return real(Path(_git(folder, "rev-parse", "--show-toplevel")))


def _superproject(root: Path) -> Path | None:
    outer = _git(root, "rev-parse", "--show-superproject-working-tree")
    return real(Path(outer)) if outer else None


def _git(folder: Path, *arguments: str | Path, index: Path | None = None, stdin: str = "") -> str:
    command = ["git", "--literal-pathspecs", "-C", str(folder), *map(str, arguments)]
    environment = os.environ | ({"GIT_INDEX_FILE": str(index)} if index else {})
    try:
        done = subprocess.run(command, input=os.fsencode(stdin), env=environment, capture_output=True)
    except FileNotFoundError as error:
        raise InputError(Problem("git is not installed.", "Install it, or name a folder instead.")) from error
    if done.returncode:
        cause = os.fsdecode(done.stderr).strip().partition("\n")[0] or f"exit code {done.returncode}"
        raise InputError(Problem(f"git failed ({cause}).", "Use a full clone that holds the skill.", folder))
    return os.fsdecode(done.stdout).rstrip("\r\n")
