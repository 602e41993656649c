"""The interface of an eval format."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

from skillbench.core.case import Case, Query
from skillbench.core.errors import InputError
from skillbench.loading import limits
from skillbench.loading.documents import TABLE_SUFFIXES, as_text, read_bytes, read_document
from skillbench.loading.findings import Findings
from skillbench.loading.frontmatter import read_frontmatter
from skillbench.loading.project import confine, local_path, project_root
from skillbench.loading.reading import once

SKILL_KEYS = (
    "skill",
    "skill_name",
    "skills",
    "target_skill",
    "target_skills",
    "expected_skill",
    "skill_url",
    "skill_path",
)


@dataclass(frozen=True)
class Source:
    """A file or a folder that may hold evals."""

    path: Path

    @classmethod
    def shared(cls, path: Path) -> "Source":
        """Return the source at a path, which a reading parses once for all the skills that use it."""
        return once(("source", path), lambda: cls(path))

    @cached_property
    def document(self) -> object:
        """The file's JSON, JSON Lines or YAML, parsed once for all formats. None for a folder or a table."""
        is_table = self.path.suffix.lower() in TABLE_SUFFIXES
        return None if self.path.is_dir() or is_table else read_document(self.path)

    def follow(self, name: str) -> "Source":
        """Return a file or folder that this one refers to, unless it is a secret or outside the project."""
        folder = self.path if self.path.is_dir() else self.path.parent
        return Source.shared(confine(folder / local_path(name), project_root(folder)))


@dataclass(frozen=True)
class CopiedFile:
    """A file or a folder that a format has found, and the path at which a trial gets it."""

    source: Path
    destination: str


@dataclass(frozen=True)
class CaseEntry:
    """A case as a format reads it. The suite then makes its id and slug unique, and loads its files."""

    case: Case
    """Its `id` and `slug` are the id and the name that the author wrote, or empty."""
    findings: Findings
    """Where the case is written."""
    files: Sequence[object] = ()
    """Each is a path, `{"path": …, "content": …}` or a `CopiedFile`."""
    should_trigger: bool | None = None
    """False if the case only tests that the skill stays closed."""
    references: Sequence[object] = ()
    """The files that only the grader sees, written as `files` are."""
    skills: tuple[str, ...] = ()
    """The skills that it says it is for. One file may hold the cases of several."""
    labels: tuple[str, ...] = ()
    """Its kind and its tags, as the author wrote them."""


class EvalFormat(ABC):
    """One way of writing evals. To add one, subclass this and list it in `FORMATS`."""

    @abstractmethod
    def find(self, folder: Path) -> Iterable[Path]:
        """Yield the files or folders in which this format keeps the evals of a skill's folder, best first."""

    @abstractmethod
    def recognises(self, source: Source) -> bool:
        """Return whether a file or folder is in this format. Several tools use the same file names."""

    @abstractmethod
    def cases(self, source: Source, findings: Findings) -> Iterable[CaseEntry]:
        """Translate the cases. Faults go into `findings`, so that the user sees them all at once."""

    def queries(self, source: Source, findings: Findings, skill: str = "") -> Iterable[Query]:
        """Translate the trigger queries, if the format has any. `skill` is the name of the one to test."""
        return ()


def skills_named_in(fields: object) -> tuple[str, ...]:
    """Return the names of the skills that a case or a file says it is for, without any plugin or path."""
    if not isinstance(fields, dict):
        return ()
    value: object = next(filter(None, map(fields.get, SKILL_KEYS)), [])
    written = [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, str)]
    names = (PurePosixPath(each.removesuffix("SKILL.md")).name.rpartition(":")[2] for each in written)
    return tuple(filter(None, names))


def skill_name_in(folder: Path) -> str:
    """Return the name of the skill in a folder. A clone's folder is often called something else."""
    return name_in_frontmatter(folder) or folder.name


def name_in_frontmatter(folder: Path) -> str:
    """Return the name that a folder's SKILL.md gives, or "" if it gives none or cannot be read."""
    file = folder / "SKILL.md"
    with suppress(InputError, OSError):
        text = as_text(read_bytes(file, limits.SKILL_FILE_BYTES)) or ""
        return read_frontmatter(text, file).get("name", "")
    return ""
