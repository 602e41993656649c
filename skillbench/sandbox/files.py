"""The file tools. They run in our own process, so every path is checked here."""

import codecs
import os
import posixpath
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path, PurePosixPath

from skillbench.sandbox import limits
from skillbench.sandbox.outputs import in_trial_folder
from skillbench.sandbox.scratch import CLUTTER
from skillbench.sandbox.shell import SKILL, WORK
from skillbench.sandbox.tree import Quota, walk
from skillbench_prompts import render

Reader = Callable[[Path], str | None]
"""Gives the text of a regular file, or None if it has none."""


def tool_message(kind: str, **values: object) -> str:
    """Return one of the tools' messages to the model, from its template."""
    return render("tool_messages", kind=kind, **values)


class ToolError(Exception):
    """A tool call that cannot be carried out. Its message is written for the model."""

    def __init__(self, kind: str, **values: object) -> None:
        super().__init__(tool_message(kind, **values))


def plain_text(path: Path) -> str | None:
    """Return a file's text, or None if it is binary or too large. Undecodable bytes are replaced."""
    if path.stat().st_size > limits.READ_BYTES:
        return None
    data = path.read_bytes()
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = data.decode("utf-16" if is_utf16 else "utf-8-sig", errors="replace")
    return None if "\0" in text or text.startswith("%PDF-") else text.replace("\r\n", "\n")


@dataclass(frozen=True)
class Files:
    """Gives access to the trial's folder and the skill's, by the paths that they have in the shell."""

    folder: Path
    skill: Path | None
    reader: Reader

    def list(self, path: str) -> str:
        """Return a listing of a folder and its subfolders."""
        if not (folder := self._locate(path)).is_dir():
            raise ToolError("not_a_folder" if folder.exists() else "missing")
        entries = list(islice(walk(folder, CLUTTER), limits.SHOWN_ENTRIES + 1))
        shown = sorted(entries[: limits.SHOWN_ENTRIES], key=lambda entry: entry.name)
        return tool_message("listing", entries=shown, more=len(entries) > len(shown))

    def read(self, path: str, page: int) -> str:
        """Return one page of a file's text. Pages are numbered from 1."""
        if not (file := self._locate(path)).is_file():
            raise ToolError("not_a_file" if file.exists() else "missing")
        if file.stat().st_size > limits.READ_BYTES:
            raise ToolError("too_large", megabytes=limits.READ_BYTES // limits.MB)
        if (text := self.reader(file)) is None:
            raise ToolError("not_text")
        starts = range(0, len(text) or 1, limits.SHOWN_CHARACTERS)
        if not 1 <= page <= len(starts):
            raise ToolError("no_such_page", pages=len(starts))
        start = starts[page - 1]
        shown = text[start : start + limits.SHOWN_CHARACTERS]
        if len(starts) > 1:
            return f"{shown}\n{tool_message('page', page=page, pages=len(starts))}"
        return shown or tool_message("empty")

    def write(self, path: str, content: str) -> str:
        """Create or replace a text file, and return a confirmation."""
        file = self._locate(path, writing=True)
        if file.exists() and not file.is_file():
            raise ToolError("not_a_file")
        data = content.encode(errors="replace")
        growth = len(data) - (file.stat().st_size if file.exists() else 0)
        new_entries = sum(not each.exists() for each in (file, *file.parents))
        too_deep = len(file.relative_to(self.folder).parents) > limits.FOLDER_DEPTH
        if too_deep or not Quota(self.folder).has_room_for(growth, new_entries):
            raise ToolError("full")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data)
        return tool_message("written", size=len(data))

    def _locate(self, path: str, *, writing: bool = False) -> Path:
        """Return the real path for one that the model gave, or raise an error if it may not use it."""
        inside = PurePosixPath(posixpath.normpath(posixpath.join(WORK, path.replace("\\", "/"))))
        inside = PurePosixPath(WORK, in_trial_folder(str(inside)))
        if inside.is_relative_to(WORK):
            return _join_without_links(self.folder, inside.relative_to(WORK))
        if not (self.skill and inside.is_relative_to(SKILL)):
            raise ToolError("outside")
        if writing:
            raise ToolError("read_only")
        return _join_without_links(self.skill, inside.relative_to(SKILL))


def _join_without_links(place: Path, path: PurePosixPath) -> Path:
    """Join a path to a folder and refuse links, since one made in the sandbox points elsewhere here."""
    for name in path.parts:
        # Windows reads more into some names: a drive, a stream, a device such as NUL, or `..` with a space.
        if os.name == "nt" and (":" in name or name.endswith((" ", ".")) or Path(name).is_reserved()):
            raise ToolError("bad_name")
        place /= name
        if place.is_symlink():
            raise ToolError("link")
    return place
