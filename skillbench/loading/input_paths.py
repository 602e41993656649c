"""Finds the input files of cases on disk, and tells which of them no arm may get."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, takewhile
from pathlib import Path, PurePosixPath

from skillbench.core.case import Case
from skillbench.core.errors import InputError, Problem
from skillbench.core.skill import PROJECT, Skill
from skillbench.loading.candidates import Candidate
from skillbench.loading.documents import as_text
from skillbench.loading.findings import Findings
from skillbench.loading.links import source_of
from skillbench.loading.project import (
    DATA,
    EVALS_FILE,
    EVALS_FOLDERS,
    PROSE,
    SECRET,
    confine,
    holds_results,
    local_path,
    portable_name,
    project_root,
    real,
    walk,
)

INPUT_FOLDERS = (
    "files",
    "fixtures",
    "inputs",
    "input",
    "data",
    "testdata",
    "test-files",
    "samples",
    "assets",
)
"""The folders beside the evals from which authors list their files by name alone."""
INSTRUCTION_FOLDERS = {"references", "reference", "scripts"}
EXAMPLE_FOLDERS = {"examples", "templates"}
PATH_IN_PROMPT = re.compile(rf"(?<![\w./-])(?:[\w.-]+/)*(?:{'|'.join(INPUT_FOLDERS)})/[\w./-]*\w", re.ASCII)
STORED_RESULTS = re.compile(r"results|benchmarks?|(benchmark.*|grading|feedback(-.*)?)\.(json|md)")


@dataclass(frozen=True)
class InputPaths:
    """Knows where the input files of one suite may lie."""

    skill: Skill
    evals: Path
    """The file or folder that the suite is read from."""

    def locate(self, listed: str) -> Path:
        """Find a listed path from the skill, from the evals, or from the project's root."""
        path = local_path(listed)
        bases = (self.skill.folder, self._evals_folder, *self._roots, self._evals_folder.parent)
        near = [base / path for base in (*bases, *(self._evals_folder / name for name in INPUT_FOLDERS))]
        # A path through `evals/` still means this suite's file after the folders above it were renamed.
        if "evals" in path.parts[1:-1] and not path.is_absolute() and self._evals_folder.name == "evals":
            near.append(self._evals_folder.joinpath(*path.parts[path.parts.index("evals") + 1 :]))
        # Without git the root is unknown, so try every folder above the skill for a path that leads into it.
        far = (base / path for base in self.skill.folder.parents)
        for candidate in chain(near, (each for each in far if real(each).is_relative_to(self.skill.folder))):
            if candidate.exists():
                return confine(candidate, *self._roots)
        confine(near[1], *self._roots)  # If the path is forbidden, say that rather than that it is missing.
        mend = "Add it, or give its path from the skill, the evals folder or the repository."
        raise InputError(Problem(f"The input file {listed} is missing.", mend))

    def named_in(self, case: Case) -> list[str]:
        """Return the paths of the fixtures that a prompt names. A set-up makes its own."""
        paths = [] if case.setup or case.skip else PATH_IN_PROMPT.findall(case.prompt)
        return list(filter(self._is_fixture, dict.fromkeys(paths)))

    def _is_fixture(self, path: str) -> bool:
        """Return whether a path leads into a folder of fixtures, or of inputs beside the evals."""
        folders = path.split("/")[:-1]
        try:
            found = self.locate(path)
        except (InputError, OSError):
            return "evals" in folders  # Any other path may be one for the model to make.
        homes = {self._evals_folder / name for name in INPUT_FOLDERS}
        return "fixtures" in folders or not homes.isdisjoint(found.parents)

    def files_at(self, found: Path, findings: Findings, *, with_hidden: bool = False) -> list[Path]:
        """Return the file itself, or the files of a folder that a model may see."""
        if self.skill.folder.is_relative_to(found):
            raise InputError(Problem(f"{found} holds the skill itself.", "List only the task's own files."))
        if found == real(self.evals) or any(map(self._gives_away_answers, self._steps_below_suite(found))):
            raise InputError(
                Problem(f"{found} holds evals or earlier results, which no arm may see.", "Unlist it.")
            )
        if not found.is_dir():
            return [found]

        def skip(path: Path) -> bool:
            is_hidden = path.name.startswith(".") and not with_hidden
            if is_hidden or SECRET.fullmatch(path.name) or self._gives_away_answers(path):
                findings.warn(
                    f"{path.name} is left out of the folder: it is hidden, or holds evals or results."
                )
                return True
            return False

        if not (paths := sorted(walk(found, self._roots, skip, findings), key=portable_name)):
            findings.warn(f"The folder {found} has no files to send.", "Add some, or unlist it.")
        return paths

    def names_in_other_skills(self, places: Mapping[str, Path]) -> dict[str, PurePosixPath]:
        """Keep the whole path of a file of another skill, whose `evals/` is part of the task."""
        return {
            listed: PurePosixPath(listed)
            for listed, place in places.items()
            if place.is_relative_to(self._roots[0] / local_path(listed))
            and not Path(listed).is_absolute()
            and not place.is_relative_to(self._evals_folder)
            and any((each / "SKILL.md").is_file() for each in self._steps_below_suite(place))
        }

    def is_main_file(self, path: Path, data: bytes) -> bool:
        """Return whether a file is the skill's SKILL.md, or a copy of it."""
        return as_text(data) == self.skill.text or real(path) == real(self.skill.folder / "SKILL.md")

    def is_instructions(self, path: Path) -> bool:
        """Return whether a file tells the agent how to work, as opposed to being something to work on."""
        if real(path).parent == self.skill.folder and path.stem.lower() == "readme":
            return True  # It is not sent with the skill, but it tells what the skill does.
        if not (name := self.skill_files.get(real(path))):
            return False
        top, slash, _ = name.partition("/")
        if top in INSTRUCTION_FOLDERS or (top == PROJECT and path.suffix.lower() not in DATA):
            return True
        if path.suffix.lower() not in PROSE:
            return False
        # Worked examples teach as much as rules do. Any other document counts if SKILL.md points to it.
        pointer = name if top == "assets" else top + slash
        return top in EXAMPLE_FOLDERS or pointer in self.skill.text

    @cached_property
    def assets(self) -> dict[str, Path]:
        """The files in the skill's `assets/` that are not instructions, by name."""
        assets = {name: path for path, name in self.skill_files.items() if name.startswith("assets/")}
        return {name: path for name, path in assets.items() if not self.is_instructions(path)}

    @cached_property
    def skill_files(self) -> dict[Path, str]:
        """The name of each of the skill's files, by its real path."""
        names = [*self.skill.references, *self.skill.resources]
        return {real(source_of(self.skill, name)): name for name in names}

    @cached_property
    def _evals_folder(self) -> Path:
        return self.evals if self.evals.is_dir() else self.evals.parent

    @cached_property
    def _roots(self) -> list[Path]:
        return [project_root(self.skill.folder), project_root(self._evals_folder)]

    def _steps_below_suite(self, path: Path) -> Iterator[Path]:
        return takewhile(lambda step: not self._is_above_suite(step), (path, *path.parents))

    def _is_above_suite(self, folder: Path) -> bool:
        return self._evals_folder.is_relative_to(folder) or self.skill.folder.is_relative_to(folder)

    def _gives_away_answers(self, path: Path) -> bool:
        homes = (self._evals_folder, self.skill.folder, *(self.skill.folder / name for name in EVALS_FOLDERS))
        if path.parent in homes and (EVALS_FILE.fullmatch(path.name) or STORED_RESULTS.fullmatch(path.name)):
            return True
        if path.parent in homes and path.is_file() and Candidate(path).has_checks:
            return True  # A second suite often holds the same cases.
        return (
            path == real(self.evals)
            or path.name == f"{self.skill.folder.name}-workspace"
            or holds_results(path)
        )
