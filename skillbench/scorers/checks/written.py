"""Checks on which files the model wrote, as opposed to those that it was given."""

import asyncio

from skillbench.core.check import Check, Finding
from skillbench.core.exhibit import Exhibit
from skillbench.core.tools import ToolLevel
from skillbench.scorers.checks.file import MAX_EVIDENCE_CHARACTERS, matches_glob
from skillbench.scorers.checks.text import TextCheck


class WrittenFileCheck(Check):
    """The model did, or did not, write a file that matches a glob."""

    names = ("file_written",)

    glob: str
    written: bool = True

    @property
    def needs(self) -> ToolLevel:
        return "files"

    def describe(self) -> str:
        return f"{'A' if self.written else 'No'} file {self.glob} is written"

    async def run(self, exhibit: Exhibit) -> Finding:
        glob = self.glob.split("/")
        names = [name for name in _written(exhibit) if matches_glob(name.split("/"), glob)]
        evidence = ", ".join(names) or f"no written file matches {self.glob}"
        return Finding(bool(names) == self.written, evidence[:MAX_EVIDENCE_CHARACTERS])


class WrittenNamesCheck(Check):
    """A search of the paths of the written files, one to a line."""

    names = ("written_names",)

    search: TextCheck

    @property
    def needs(self) -> ToolLevel:
        return "files"

    def describe(self) -> str:
        return f"The list of written files {self.search.predicate}"

    async def run(self, exhibit: Exhibit) -> Finding:
        return await asyncio.to_thread(self.search.search, "\n".join(_written(exhibit)))


def _written(exhibit: Exhibit) -> list[str]:
    return sorted([*(name for name, _ in exhibit.files), *(image.name for image in exhibit.images)])
