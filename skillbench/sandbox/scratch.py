"""Lays out the folder in which a trial works, and finds what the trial changed there."""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from skillbench.core.encoding import on_disk
from skillbench.sandbox.tree import FolderEntry, erase, unlock, walk
from skillbench_providers.agents.session import make_private_folder

TMP_FILES = ".sandbox-tmp"
"""The subfolder of a trial's folder that holds the files of /tmp between commands. No command sees it."""
CLUTTER = frozenset(
    {TMP_FILES, ".git", ".venv", "venv", "node_modules", "__pycache__"}
    | {".cache", ".mypy_cache", ".pytest_cache", ".ruff_cache"}
)
"""The folders that tools fill for their own use, which do not count as the output of a task."""


@contextmanager
def temporary_folder(previous: Path | None = None) -> Iterator[Path]:
    """Make an empty folder, at the path of the `previous` one if that is free, and remove it afterwards.

    A command can find out the path, so the path must not name the case or the arm.
    """
    # A command can open up its own folder to other users, but not the private one around it.
    private = make_private_folder(previous and previous.parent)
    try:
        (private / "folder").mkdir()
        yield private / "folder"
    finally:
        erase(private)


def lay_out(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write a case's input files into a folder."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, data in files.items():
        _write(folder / on_disk(name), data)


@contextmanager
def staged(skill_files: Mapping[str, bytes]) -> Iterator[Path | None]:
    """Put the files of a skill, if there are any, in a temporary folder."""
    if not skill_files:
        yield None
        return
    with temporary_folder() as folder:
        stage_skill(skill_files, folder)
        yield folder


def stage_skill(skill_files: Mapping[str, bytes], folder: Path) -> None:
    """Write a skill from memory. Its real folder is never shown, since the evals are there."""
    for name, data in skill_files.items():
        _write(folder / on_disk(name), data, executable=name.startswith("scripts/"))


def _write(path: Path, data: bytes, *, executable: bool = False) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    if executable or data.startswith(b"#!"):
        path.chmod(0o755)


def produced(folder: Path, files: Mapping[str, bytes]) -> dict[str, Path]:
    """Find the regular files that are new or changed."""
    given = {on_disk(name): data for name, data in files.items()}

    def is_untouched(entry: FolderEntry) -> bool:
        data = given.get(entry.name)
        return data is not None and len(data) == entry.size and data == (folder / entry.name).read_bytes()

    unlock(folder)
    made = (entry for entry in walk(folder, CLUTTER) if entry.is_file and not is_untouched(entry))
    return dict(sorted((_storable(entry.name), folder / entry.name) for entry in made))


def _storable(name: str) -> str:
    """Escape the bytes of a name that are not UTF-8, which Linux allows and JSON does not."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace").replace("\\", "%")


def removed(folder: Path, files: Mapping[str, bytes]) -> list[str]:
    """List the input files that are gone, or are no longer regular files."""
    left = {entry.name for entry in walk(folder) if entry.is_file}
    return sorted(name for name in files if PurePosixPath(on_disk(name)).as_posix() not in left)


def copy_folder(folder: Path, target: Path) -> None:
    """Copy folders, regular files, and links as links. A FIFO would block the copy for ever."""
    target.mkdir(parents=True, exist_ok=True)
    for entry in walk(folder):
        source = folder / entry.name
        copy = target / entry.name
        if entry.is_folder:
            copy.mkdir()
        elif entry.is_file:
            shutil.copyfile(source, copy)
            copy.chmod(entry.mode & 0o777)
            status = source.stat()
            os.utime(copy, ns=(status.st_atime_ns, status.st_mtime_ns))
        elif source.is_symlink():
            copy.symlink_to(source.readlink())


def listing(folder: Path) -> list[tuple[FolderEntry, int]]:
    """List everything in a folder with the time of its last change, to tell whether anything has changed."""
    return [(entry, (folder / entry.name).lstat().st_ctime_ns) for entry in walk(folder)]
