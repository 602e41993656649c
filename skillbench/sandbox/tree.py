"""Walk, measure and erase a folder that a model has worked in, which may hold anything."""

import errno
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
    """A file, a folder or a link that `walk` found."""

    name: str
    """Its path from the folder that is walked, with forward slashes."""
    mode: int
    size: int

    @property
    def is_file(self) -> bool:
        return stat.S_ISREG(self.mode)

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode)


def walk(folder: Path, skipped: Collection[str] = ()) -> Iterator[FolderEntry]:
    """Yield everything in a folder, breadth first, without following links.

    A folder is yielded before it is opened. One whose name is in `skipped` is not opened.
    """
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
            if entry.is_folder and child.name not in skipped:
                pending.append(f"{entry.name}/")


def _children(folder: Path) -> list[os.DirEntry[str]]:
    """Return a folder's entries by name, or none if it is gone or locked."""
    try:
        return sorted(os.scandir(folder), key=lambda child: child.name)
    except OSError as error:
        if error.errno in (errno.EMFILE, errno.ENFILE):
            raise  # The folder is not empty, and must not be graded as if it were.
        return []


def unlock(folder: Path) -> None:
    """Make everything in a folder readable again, as after a `chmod 000`.

    This is safe only while no command runs, since one could swap a file for a link.
    """
    folder.chmod(folder.stat().st_mode | stat.S_IRWXU)
    for entry in walk(folder):
        if not (entry.is_folder or entry.is_file):
            continue
        needed = stat.S_IRWXU if entry.is_folder else stat.S_IRUSR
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
    """Keeps a folder within its limits. If its input files already pass them, it may not grow."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._before = {entry.name: entry.size for entry in walk(folder)}
        self._bytes = max(limits.FOLDER_BYTES, sum(self._before.values()) + 1)
        self._entries = max(limits.FOLDER_ENTRIES, len(self._before))

    def has_room_for(self, size: int, entries: int) -> bool:
        """Whether this many more bytes and entries would fit."""
        fits = sum(self._before.values()) + size < self._bytes
        return fits and len(self._before) + entries <= self._entries

    def is_exceeded(self, folder: Path) -> bool:
        """Whether the folder, or one that is to be moved into it, is too large, too full or too deep."""
        size = 0
        for count, entry in enumerate(walk(folder), start=1):
            size += entry.size
            if size >= self._bytes or count > self._entries or entry.name.count("/") > limits.FOLDER_DEPTH:
                return True
        return False

    def roll_back(self) -> None:
        """Remove what is new and cut back what grew, so that no excess adds up over turns."""
        for entry in walk(self._folder):
            path = self._folder / entry.name
            with suppress(OSError):
                if entry.name not in self._before and entry.is_folder:
                    erase(path)
                elif entry.name not in self._before:
                    path.unlink()
                elif entry.size > self._before[entry.name]:
                    path.chmod(entry.mode | stat.S_IWUSR)
                    os.truncate(path, self._before[entry.name])
