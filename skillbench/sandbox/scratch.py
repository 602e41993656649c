"""A trial's own folder: what goes in, and what came out."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from skillbench.core.case import InputFile
from skillbench.core.skill import Skill
from skillbench.sandbox.tree import FolderEntry, erase, unlock, walk

CLUTTER = frozenset(
    {".git", ".venv", "venv", "node_modules", "__pycache__"}
    | {".cache", ".mypy_cache", ".pytest_cache", ".ruff_cache"}
)
"""Folders that tools fill, and that nobody means by the result of a task."""


@contextmanager
def temporary_folder() -> Iterator[Path]:
    """An empty folder whose path, which a command can find out, tells nothing of the case or the arm."""
    # A command can open up its own folder to other users, but not the private one around it.
    private = Path(tempfile.mkdtemp()).resolve()
    try:
        (private / "folder").mkdir()
        yield private / "folder"
    finally:
        erase(private)


def lay_out(folder: Path, files: Sequence[InputFile]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for file in files:
        _write(folder / file.path, file.data)


def stage_skill(skill: Skill, folder: Path) -> None:
    """Write the skill from memory. Its real folder is never shown, since the evals are there."""
    for name, text in {"SKILL.md": skill.text, **skill.references}.items():
        _write(folder / name, text.encode())
    for name, data in skill.resources.items():
        _write(folder / name, data, executable=name.startswith("scripts/"))


def _write(path: Path, data: bytes, *, executable: bool = False) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    if executable or data.startswith(b"#!"):
        path.chmod(0o755)


def produced(folder: Path, files: Sequence[InputFile]) -> dict[str, Path]:
    """The regular files that are new or changed."""
    given = {file.path: file.data for file in files}

    def is_untouched(entry: FolderEntry) -> bool:
        data = given.get(entry.name)
        return data is not None and len(data) == entry.size and data == (folder / entry.name).read_bytes()

    unlock(folder)
    made = (entry for entry in walk(folder, CLUTTER) if entry.is_file and not is_untouched(entry))
    return dict(sorted((_storable(entry.name), folder / entry.name) for entry in made))


def _storable(name: str) -> str:
    """Linux allows bytes in a name that are not UTF-8, and JSON does not."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace").replace("\\", "%")


def removed(folder: Path, files: Sequence[InputFile]) -> list[str]:
    """The input files that are gone, or are no longer regular files."""
    left = {entry.name for entry in walk(folder) if entry.is_file}
    return sorted(file.path for file in files if PurePosixPath(file.path).as_posix() not in left)


def copy_folder(folder: Path, target: Path) -> None:
    """Copy folders, regular files, and links as links. A FIFO would block the copy for ever."""
    target.mkdir(parents=True, exist_ok=True)
    for entry in walk(folder):
        source, copy = folder / entry.name, target / entry.name
        if entry.is_folder:
            copy.mkdir()
        elif entry.is_file:
            shutil.copyfile(source, copy)
            copy.chmod(entry.mode & 0o777)
        elif source.is_symlink():
            copy.symlink_to(source.readlink())
