"""A skill's text and files, without its evals."""

import hashlib
import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from skillbench.core.errors import Problem

MOUNT = "/skill"
"""Where a trial finds the skill."""
PROJECT = "_project"
"""The folder of a skill that holds the files that it links to elsewhere, laid out as in its project."""
SCRIPT = re.compile(rf"({PROJECT}/(.*/)?)?scripts/")
OUTSIDE_PATH = re.compile(
    r"(?:(?:(?P<skill>\$\{CLAUDE_SKILL_DIR\})|(?P<plugin>\$\{CLAUDE_PLUGIN_ROOT\}))(?P<quote>\"(?=/))?"
    r"|(?<![\w./}-])(?=(?:\./)?\.\./))"
    r"(?P<path>(?:(?:/|\.\.?/)(?:[\w./%+@-]*[\w/])?)?)"
)
"""A path that starts with `../` or with one of Claude Code's variables."""
FIXED_VARIABLES = {"${CLAUDE_PROJECT_DIR}": ".", "${CLAUDE_SESSION_ID}": "session"}


@dataclass(frozen=True)
class Skill:
    """A skill as it was read, from a folder, a Markdown file or a git revision."""

    folder: Path
    name: str
    description: str
    text: str
    """All of SKILL.md, with Unix line endings."""
    references: Mapping[str, str]
    """The text that goes into the prompt with SKILL.md, by relative path, sorted."""
    resources: Mapping[str, bytes]
    """What only tools can use: scripts and binary files, by relative path, sorted."""
    warnings: tuple[Problem, ...] = ()
    filename: str = "SKILL.md"
    """The name of its main file, which differs only for a skill that is a single Markdown file."""
    links: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """For each document, the paths that a trial could not follow as written, and the names they lead to."""
    argument_names: tuple[str, ...] = ()
    """The names that its frontmatter gives to its arguments, in order."""
    members: Mapping[str, "Skill"] = field(default_factory=dict)
    """For a plugin, the skills that it is made of, by their folders within it."""
    evals: Path | None = field(default=None, compare=False)
    """The evals that were kept out of it, if they are not in the usual place."""

    @property
    def file(self) -> Path:
        return self.folder / self.filename

    @property
    def has_folder(self) -> bool:
        """Whether its folder holds a SKILL.md, and so the files there belong to the skill."""
        return (self.folder / "SKILL.md").is_file()

    @property
    def texts(self) -> dict[str, str]:
        """SKILL.md and the references as their author wrote them, by relative path."""
        return {"SKILL.md": self.text, **self.references}

    @property
    def has_scripts(self) -> bool:
        return any(SCRIPT.match(name) for skill in self.parts.values() for name in skill.resources)

    @property
    def parts(self) -> dict[str, "Skill"]:
        """The skills that an agent would list, by the folder in which a trial finds each."""
        return {f"{MOUNT}/{place}": skill for place, skill in self.members.items()} or {MOUNT: self}

    @property
    def commands(self) -> set[str]:
        """The slash commands that invoke it, without the slash and without a plugin's name."""
        return {bare_command(self.name), bare_command(self.folder.name)}

    @cached_property
    def digest(self) -> str:
        """A hash of everything in the skill that a trial can read. Workspaces and journals store it."""
        references = {name: self.document(name) for name in self.references}
        content = (self.document("SKILL.md"), references, dict(self.resources))
        return hashlib.sha256(ascii(content).encode()).hexdigest()

    @cached_property
    def bundle_digest(self) -> str:
        """A hash of its files other than SKILL.md, so that an edit of SKILL.md alone leaves it unchanged."""
        return replace(self, text="").digest

    @cached_property
    def files(self) -> dict[str, bytes]:
        """Everything that a trial can read, by relative path."""
        return self.files_at(MOUNT)

    def files_at(self, home: str) -> dict[str, bytes]:
        """Return its files as they must read when a trial finds them in the folder `home`."""
        documents = {name: self.document(name, home).encode() for name in ("SKILL.md", *self.references)}
        return documents | dict(self.resources)

    def document(self, name: str, home: str = MOUNT) -> str:
        """Return SKILL.md or a reference, with paths that a trial can follow."""
        text = self.text if name == "SKILL.md" else self.references[name]
        for variable, value in FIXED_VARIABLES.items():
            text = text.replace(variable, value)
        if not (links := self.links.get(name)):
            return text

        def relocated(path: re.Match[str]) -> str:
            if path[0] not in links:
                return path[0]
            slash = "/" if path[0].endswith("/") else ""
            return posixpath.normpath(f"{home}/{links[path[0]]}") + slash + (path["quote"] or "")

        return OUTSIDE_PATH.sub(relocated, text)

    @property
    def paths(self) -> list[str]:
        """The relative paths of its references and resources."""
        return [*self.references, *self.resources]


def bare_command(command: str) -> str:
    """Return a slash command in lower case, and without a plugin's name before it."""
    return command.rpartition(":")[2].lower()
