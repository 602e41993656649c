"""Finds the files that a skill links to elsewhere in its project, which are part of the skill."""

import os
import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice, takewhile
from pathlib import Path
from urllib.parse import unquote

from skillbench.core.errors import InputError, Problem
from skillbench.core.skill import OUTSIDE_PATH, PROJECT, Skill
from skillbench.loading import limits
from skillbench.loading.findings import Findings
from skillbench.loading.frontmatter import linked_paths
from skillbench.loading.project import (
    EVALS_FILE,
    MARKDOWN,
    PROSE,
    SECRET,
    is_cache,
    is_workspace,
    local_path,
    portable_name,
    project_root,
    real,
    walk,
)

MAX_CHAIN = 3
"""How many links in a row are followed. Without a limit, one link could bring in a whole wiki."""
MAX_FOLDER_FILES = 200
AGENT_FOLDERS = (".claude", ".agents", ".codex", ".cursor", ".github")
PRIVATE = re.compile(
    r"\..*|.*\.(pem|key|p12|pfx|tfvars|tfstate)"
    r"|(.*[-_.])?(secrets?|credentials?)(\.(json|ya?ml|toml|ini|txt))?",
    re.IGNORECASE,
)
EVALUATION = re.compile(
    r"evals?|tests?|results?|benchmarks?|(benchmark.*|grading|feedback|results?)\.(json|md)|skillbench\.toml",
    re.IGNORECASE,
)
ENDS_A_CHAIN = re.compile(r"SKILL\.md|README.*", re.IGNORECASE)
"""The links of these documents serve another skill, or a person who browses the project."""


def source_of(skill: Skill, name: str) -> Path:
    """Return the place on disk of the file that has this name in a skill."""
    top, _, rest = name.partition("/")
    if top == PROJECT:
        return project_root(skill.folder) / local_path(rest)
    return skill.folder / local_path(name)


@dataclass
class LinkedFiles:
    """Follows the paths that lead out of one skill's folder."""

    skill: Skill
    evals: Path | None
    findings: Findings
    files: dict[str, Path] = field(default_factory=dict)
    """The files that were found, by the name that each has in the skill."""
    links: dict[str, dict[str, str]] = field(default_factory=dict)
    """What becomes `Skill.links`."""
    _visited: dict[Path, list[Path]] = field(default_factory=dict)

    def follow(self) -> None:
        """Follow the paths in the skill's documents, and then those in the documents that they lead to."""
        documents = {"SKILL.md": self.skill.text, **self.skill.references}
        pending = deque((name, text, 1) for name, text in documents.items() if OUTSIDE_PATH.search(text))
        while pending:
            document, text, depth = pending.popleft()
            for path in self._files_from(document, text):
                name = self._name_of(path)
                if name in self.files:
                    continue
                self.files[name] = path
                is_document = path.suffix.lower() in PROSE and not ENDS_A_CHAIN.fullmatch(path.name)
                if is_document and depth < MAX_CHAIN:
                    pending.append((name, path.read_text("utf-8", errors="replace"), depth + 1))

    def _files_from(self, document: str, text: str) -> Iterator[Path]:
        """Yield the files outside the skill that a document points to, and note where a trial finds them."""
        folder = source_of(self.skill, document).parent
        links = [_joined(folder, link) for link in linked_paths(text)]
        for target in links:
            yield from self._files_at(target)
        for match in OUTSIDE_PATH.finditer(text):
            start = self._plugin_root if match["plugin"] else folder
            start = self.skill.folder if match["skill"] else start
            target = _joined(start, local_path(unquote(match["path"]).lstrip("/")))
            has_variable = match["plugin"] or match["skill"]
            # `cd ../app` in an example means a folder of the user's, even if the project has one too.
            if not (has_variable or target in links or os.path.isfile(target)):  # noqa: PTH113 (long names)
                continue
            found = self._files_at(target)
            yield from found
            is_own = target.is_relative_to(self.skill.folder)
            leads_back_in = is_own and document.startswith(f"{PROJECT}/")
            if found or leads_back_in or (has_variable and target.is_relative_to(self._root)):
                self.links.setdefault(document, {})[match[0]] = self._name_of(target)

    def _files_at(self, target: Path) -> list[Path]:
        """Return the files that a path outside the skill stands for. Warn once if they cannot be sent."""
        is_around_skill = target.is_relative_to(self.skill.folder) or self.skill.folder.is_relative_to(target)
        if is_around_skill or not os.path.exists(target):  # noqa: PTH110 (Path.exists raises on long names)
            return []
        if target not in self._visited:
            try:
                self._visited[target] = self._collect(target)
            except InputError as error:
                self._visited[target] = []
                name = portable_name(Path(os.path.relpath(target, self.skill.folder)))
                reason = error.problems[0]
                self.findings.warn(f"{name} is linked, but is not sent. {reason.message}", reason.mend)
        return self._visited[target]

    def _collect(self, target: Path) -> list[Path]:
        if not (target.is_relative_to(self._root) and real(target).is_relative_to(self._root)):
            mend = "Move it in, or mark a wider project with `git init` or a skillbench.toml."
            raise InputError(Problem("It is outside the project.", mend))
        if not self._may_send(target):
            mend = "If the skill needs it, move it to references/."
            raise InputError(
                Problem("It is hidden, is too large, or may hold secrets, evals or results.", mend)
            )
        if target.is_file():
            # A script is apt to import or run its neighbours.
            scripts = [each for each in self._steps_to(target.parent) if each.name == "scripts"]
            neighbours = self._folder_files(scripts[0]) if scripts else []
            return [target, *neighbours[:MAX_FOLDER_FILES]]
        if len(files := self._folder_files(target)) > MAX_FOLDER_FILES:
            mend = "Link to the files that the skill needs."
            raise InputError(Problem(f"It has over {MAX_FOLDER_FILES} files.", mend))
        return files

    def _folder_files(self, folder: Path) -> list[Path]:
        """List the files of a folder that may be sent, and stop at one more than the limit."""
        paths = walk(folder, [self._root], lambda path: not self._may_send(path), Findings(folder))
        return list(islice(paths, MAX_FOLDER_FILES + 1))

    def _may_send(self, path: Path) -> bool:
        """Return whether neither a path, nor what it links to, is or lies in something that is withheld."""
        if path.is_file() and path.stat().st_size > limits.SKILL_FILE_BYTES:
            return False
        steps = [*self._steps_to(path), *self._steps_to(real(path))]
        # An agent's own folder holds settings and tokens, but also rules that skills share.
        if real(path).suffix.lower() in MARKDOWN and ".local." not in real(path).name:
            steps = [step for step in steps if step.name not in AGENT_FOLDERS]
        return not any(map(self._is_withheld, steps))

    def _steps_to(self, path: Path) -> list[Path]:
        """List a path and its parents, up to the first that holds the skill, such as `.claude`."""
        return list(takewhile(lambda step: not self.skill.folder.is_relative_to(step), (path, *path.parents)))

    def _is_withheld(self, path: Path) -> bool:
        if self.evals and path in (self.evals, self.evals.parent):
            return True
        has_telling_name = any(
            each.fullmatch(path.name) for each in (SECRET, PRIVATE, EVALUATION, EVALS_FILE)
        )
        return has_telling_name or is_cache(path) or is_workspace(path)

    def _name_of(self, path: Path) -> str:
        if path.is_relative_to(self.skill.folder):
            return portable_name(path.relative_to(self.skill.folder))
        return portable_name(PROJECT / path.relative_to(self._root))

    @cached_property
    def _root(self) -> Path:
        return project_root(self.skill.folder)

    @cached_property
    def _plugin_root(self) -> Path:
        """The nearest folder that has a plugin's manifest or holds the skill in `skills/`."""
        folder = self.skill.folder
        for each in (folder, *folder.parents):
            if (each / ".claude-plugin").is_dir() or folder.is_relative_to(each / "skills"):
                return each
        return self._root


def _joined(folder: Path, path: Path) -> Path:
    return Path(os.path.normpath(folder / path))
