"""Checks on the files that a trial left."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import Self

from skillbench.core.check import Check, CheckError, CheckSpec, Finding
from skillbench.core.encoding import on_disk
from skillbench.core.errors import InputError, Problem
from skillbench.core.exhibit import Exhibit
from skillbench.core.spelling import Spelling
from skillbench.core.tools import ToolLevel
from skillbench.sandbox.documents import text_of
from skillbench.sandbox.outputs import in_trial_folder
from skillbench.sandbox.scratch import TMP_FILES
from skillbench.sandbox.tree import walk
from skillbench.scorers.checks.text import TextCheck, is_text_search
from skillbench.scorers.checks.vocabulary import meaning_of, subject_of

MAX_EVIDENCE_CHARACTERS = 500


class FileCheck(Check):
    """Checks that a file or folder that matches a glob is, or is not, in the trial's folder."""

    glob: str
    folder: bool = False
    present: bool = True
    content: TextCheck | None = None
    """What the file must hold."""

    @classmethod
    def is_named(cls, type_name: str) -> bool:
        return _asks_for_existence(type_name) or is_text_search(subject_of(type_name) - {"file"})

    @classmethod
    def parse(cls, spec: CheckSpec) -> Self | None:
        if spec.extras:
            return None
        meaning = meaning_of(spec.type_name)
        if _asks_for_existence(spec.type_name):
            match list(spec.operands.items()):
                case [(key, [glob])] if key in ("path", "value") or (key == "pattern" and "glob" in meaning):
                    return cls(
                        glob=inside_trial(glob), folder="folder" in meaning, present="not" not in meaning
                    )
            return None
        search = {key: values for key, values in spec.operands.items() if key != "path"}
        match spec.operands.get("path"), TextCheck.parse(replace(spec, operands=search)):
            case [glob], TextCheck() as content:
                return cls(glob=inside_trial(glob), content=content)
        return None

    @property
    def needs(self) -> ToolLevel:
        return "files"

    def is_guard(self, input_paths: Sequence[str]) -> bool:
        return not self.present or (not self.content and self.glob in input_paths)

    def describe(self) -> str:
        if self.content:
            return f"The file {self.glob} {self.content.predicate}"
        return f"{'A' if self.present else 'No'} {self._noun} {self.glob} exists"

    async def run(self, exhibit: Exhibit) -> Finding:
        if not exhibit.folder:
            raise CheckError("A check on files needs a trial with tools.")
        try:
            passed, evidence = await asyncio.to_thread(self._inspect, exhibit.folder)
        except (OSError, ValueError) as error:
            raise CheckError(f"The check could not run: {error}") from error
        return Finding(passed, evidence[:MAX_EVIDENCE_CHARACTERS].encode(errors="replace").decode())

    @property
    def _noun(self) -> str:
        return "folder" if self.folder else "file"

    def _inspect(self, folder: Path) -> Finding:
        left = (entry for entry in walk(folder, [TMP_FILES]) if entry.name != TMP_FILES)
        entries = (entry for entry in left if (entry.is_folder if self.folder else entry.is_file))
        glob = on_disk(self.glob).split("/")
        names = [entry.name for entry in entries if matches_glob(entry.name.split("/"), glob)]
        if not names:
            return Finding(not self.present, f"no {self._noun} matches {self.glob}")
        if not self.content:
            return Finding(self.present, ", ".join(names))
        # One file that has the text settles the check, whether the text is wanted or forbidden.
        deciding_result = self.content.need != "none"
        for name in names:
            text = text_of(folder / name, labelled=False)
            passed, evidence = (
                (False, "cannot be read as text") if text is None else self.content.search(text)
            )
            if passed == deciding_result:
                break
        return Finding(passed, f"{name}: {evidence}")

    @property
    def stored_name(self) -> str:
        return "FileCheck"

    def stored_fields(self) -> dict[str, object]:
        content = self.content and Spelling(self.content.stored_name, **self.content.stored_fields())
        return {
            "kind": "file",
            "glob": self.glob,
            "folder": self.folder,
            "present": self.present,
            "content": content,
        }


def _asks_for_existence(type_name: str) -> bool:
    subject = subject_of(type_name)
    is_glob = subject - {"file", "regex", "exists"} == {"glob"}
    return is_glob or subject in ({"file", "exists"}, {"folder", "exists"})


def inside_trial(glob: str) -> str:
    """Return a glob with forward slashes, or raise `InputError` if it leaves the trial's folder."""
    path = PurePosixPath(in_trial_folder(glob.replace("\\", "/")))
    if path.is_absolute() or ".." in path.parts or not path.parts:
        raise InputError(Problem(f"{glob!r} is not inside the trial's folder.", "Use a relative path."))
    return path.as_posix()


def matches_glob(path: list[str], glob: list[str]) -> bool:
    """Match a path by its parts. Unlike `Path.glob`, this follows no link, and matches `[id].tsx` itself."""
    if not glob or not path:
        return not glob and not path
    if glob[0] == "**":
        return len(glob) == 1 or matches_glob(path, glob[1:]) or matches_glob(path[1:], glob)
    return (path[0] == glob[0] or fnmatchcase(path[0], glob[0])) and matches_glob(path[1:], glob[1:])
