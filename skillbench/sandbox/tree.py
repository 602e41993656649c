"""Walk, measure and erase a folder that a model has worked in, and so may hold anything."""

import os
import shutil
import stat
from collections import deque
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

from skillbench.sandbox import limits


@dataclass(frozen=True)
class FolderEntry:
    name: str
    """Relative, with forward slashes."""
    mode: int
    size: int

    @property
    def is_file(self) -> bool:
        return stat.S_ISREG(self.mode)

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode)


def walk(folder: Path, unopened: Collection[str] = ()) -> Iterator[FolderEntry]:
    """Breadth first and never through a link. A folder is yielded before it is opened."""
    pending = deque([""])
    while pending:
        parent = pending.popleft()
        for child in _children(folder / parent):
            try:
                status = child.stat(follow_symlinks=False)
            except OSError:  # A running command has just removed it.
                continue
            is_file = stat.S_ISREG(status.st_mode)
            entry = FolderEntry(parent + child.name, status.st_mode, status.st_size if is_file else 0)
            yield entry
            if entry.is_folder and child.name not in unopened:
                pending.append(f"{entry.name}/")


def _children(folder: Path) -> list[os.DirEntry[str]]:
    try:
        return sorted(os.scandir(folder), key=lambda child: child.name)
    except OSError:
        return []


def unlock(folder: Path) -> None:
    """Undo a `chmod 000`. Only safe while no command runs, since one could swap a file for a link."""
    folder.chmod(folder.stat().st_mode | stat.S_IRWXU)
    for entry in walk(folder):
        needed = stat.S_IRWXU if entry.is_folder else stat.S_IRUSR if entry.is_file else 0
        if needed & ~entry.mode:
            with suppress(OSError):
                (folder / entry.name).chmod(entry.mode | needed)


def erase(folder: Path) -> None:
    """Remove a folder. It is flattened first, because `rmtree` fails on one that is deep or locked."""
    pending = [folder]
    with suppress(OSError):
        folder.chmod(stat.S_IRWXU)
    while pending:
        for child in _children(pending.pop()):
            if child.is_dir(follow_symlinks=False):
                with suppress(OSError):
                    Path(child).chmod(stat.S_IRWXU)
                    pending.append(Path(child).rename(folder / uuid4().hex))
    shutil.rmtree(folder, ignore_errors=True)


class Quota:
    """Holds a folder to its limits. One that begins over them, with large input files, may not grow."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._before = {entry.name: entry.size for entry in walk(folder)}
        self._bytes = max(limits.FOLDER_BYTES, sum(self._before.values()) + 1)
        self._entries = max(limits.FOLDER_ENTRIES, len(self._before))

    def has_room_for(self, size: int, entries: int) -> bool:
        fits = sum(self._before.values()) + size < self._bytes
        return fits and len(self._before) + entries <= self._entries

    def is_exceeded(self) -> bool:
        size = 0
        for count, entry in enumerate(walk(self._folder), start=1):
            size += entry.size
            if size >= self._bytes or count > self._entries or entry.name.count("/") > limits.FOLDER_DEPTH:
                return True
        return False

    def take_back(self) -> None:
        """Remove what is new, and cut what grew back to its size, so that no excess adds up over turns."""
        for entry in walk(self._folder):
            path = self._folder / entry.name
            with suppress(OSError):
                if entry.name not in self._before:
                    erase(path) if entry.is_folder else path.unlink()
                elif entry.size > self._before[entry.name]:
                    path.chmod(entry.mode | stat.S_IWUSR)
                    os.truncate(path, self._before[entry.name])
