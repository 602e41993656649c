"""A skill, as much of it as a model may see."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from skillbench.core.errors import Problem


@dataclass(frozen=True)
class Skill:
    folder: Path
    name: str
    description: str
    text: str
    """All of SKILL.md, with plain newlines."""
    references: Mapping[str, str]
    """The text that goes into the prompt with SKILL.md, by relative path, sorted."""
    resources: Mapping[str, bytes]
    """What only tools can use: scripts and binary files, by relative path, sorted."""
    warnings: tuple[Problem, ...] = ()
    filename: str = "SKILL.md"
    """Differs for a skill that is a single Markdown file."""

    @property
    def file(self) -> Path:
        return self.folder / self.filename

    @property
    def has_folder(self) -> bool:
        """A Markdown file beside a SKILL.md stands in for it, and shares its files."""
        return (self.folder / "SKILL.md").is_file()

    @property
    def has_scripts(self) -> bool:
        return any(path.startswith("scripts/") for path in self.resources)

    @cached_property
    def digest(self) -> str:
        """A hash of everything in the skill that a trial can read. Workspaces and journals store it."""
        content = (self.text, dict(self.references), dict(self.resources))
        return hashlib.sha256(ascii(content).encode()).hexdigest()

    @cached_property
    def files(self) -> dict[str, bytes]:
        """Everything that a trial can read, by relative path."""
        texts = {"SKILL.md": self.text, **self.references}
        return {path: text.encode() for path, text in texts.items()} | dict(self.resources)

    @property
    def paths(self) -> list[str]:
        """The relative paths of its references and resources."""
        return [*self.references, *self.resources]
