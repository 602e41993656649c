"""Checks on which files the model made, as opposed to those that it was given."""

import asyncio
from collections.abc import Sequence

from skillbench.core.check import Check, Finding
from skillbench.core.exhibit import Exhibit
from skillbench.core.tools import ToolLevel
from skillbench.scorers.checks.file import MAX_EVIDENCE_CHARACTERS, matches_glob
from skillbench.scorers.checks.text import TextCheck


class WrittenFileCheck(Check):
    """The model did, or did not, make a new file that matches a glob."""

    names = ("file_written",)

    glob: str
    written: bool = True

    @property
    def needs(self) -> ToolLevel:
        return "files"

    def describe(self) -> str:
        return f"{'A' if self.written else 'No'} new file {self.glob} is written"

    def is_guard(self, input_paths: Sequence[str]) -> bool:
        return not self.written

    async def run(self, exhibit: Exhibit) -> Finding:
        glob = self.glob.split("/")
        names = [name for name in _new_files(exhibit) if matches_glob(name.split("/"), glob)]
        evidence = ", ".join(names) or f"no new file matches {self.glob}"
        return Finding(bool(names) == self.written, evidence[:MAX_EVIDENCE_CHARACTERS])


class WrittenNamesCheck(Check):
    """A search of the paths of the new files, one to a line."""

    names = ("written_names",)

    search: TextCheck

    @property
    def needs(self) -> ToolLevel:
        return "files"

    def describe(self) -> str:
        return f"The list of new files {self.search.predicate}"

    async def run(self, exhibit: Exhibit) -> Finding:
        return await asyncio.to_thread(self.search.search, "\n".join(_new_files(exhibit)))


class UnchangedCheck(Check):
    """The model left the folder as it found it."""

    names = ("unchanged",)

    @property
    def needs(self) -> ToolLevel:
        return "files"

    def describe(self) -> str:
        return "No file is written, changed or deleted"

    def is_guard(self, input_paths: Sequence[str]) -> bool:
        return True

    async def run(self, exhibit: Exhibit) -> Finding:
        names = sorted({*_written(exhibit), *exhibit.removed})
        return Finding(not names, (", ".join(names) or "no file was touched")[:MAX_EVIDENCE_CHARACTERS])


def _written(exhibit: Exhibit) -> set[str]:
    return {*(name for name, _ in exhibit.files), *(image.name for image in exhibit.images)}


def _new_files(exhibit: Exhibit) -> list[str]:
    return sorted(_written(exhibit) - exhibit.inputs)
