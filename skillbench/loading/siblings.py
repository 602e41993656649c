"""Finds the other skills that an agent could pick instead of the one under test."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from skillbench.core.errors import InputError
from skillbench.core.skill import Skill
from skillbench.loading.leaks import LeakCheck
from skillbench.loading.links import source_of
from skillbench.loading.project import project_root, real
from skillbench.loading.reading import reading
from skillbench.loading.skills import find_skills, read_skill

T = TypeVar("T")
FOLDER_NAME = re.compile(r"\w[\w :.-]{0,99}")


def siblings(skill: Skill, named: Sequence[Path] = ()) -> list[Skill]:
    """Return the named skills, or else the others in this one's project, or else those beside it."""
    found = [read_skill(path) for path in find_skills(named)] if named else _neighbours(skill)
    by_name = {other.name: other for other in found if other.name != skill.name and other.description}
    return list(by_name.values())


def _neighbours(skill: Skill) -> list[Skill]:
    root = project_root(skill.folder)
    with reading() as current:
        if root == skill.folder and not skill.members:
            return _readable(file.parent for file in sorted(root.parent.glob("*/SKILL.md")))
        return current.once(("skills", root), lambda: _readable(find_skills([root])))


def _readable(folders: Iterable[Path]) -> list[Skill]:
    found = []
    for folder in folders:
        with suppress(InputError):  # An agent would not list a broken skill either.
            found.append(read_skill(folder))
    return found


def offered_beside(skills: Sequence[Skill], evals: Path | None) -> tuple[Skill, ...]:
    """Return the siblings that every arm is offered, with nothing in them of the `skills` under test."""
    if project_root(skills[0].folder) == skills[0].folder and not skills[0].members:
        return ()  # Whatever lies beside it is outside its project.
    leaks = LeakCheck(skills[0].folder, evals)
    skills = [part for skill in skills for part in skill.parts.values()]
    names = {skill.name for skill in skills}
    folders = [skill.folder for skill in skills if skill.has_folder]
    tested = [*folders, *(skill.file for skill in skills)]
    return tuple(
        leaks.screen(without_paths(other, tested))
        for other in siblings(skills[0])
        if other.name not in names and other.folder not in folders and FOLDER_NAME.fullmatch(other.name)
    )


def without_paths(skill: Skill, places: Sequence[Path]) -> Skill:
    """Return a skill without the files that are at or under some places on disk."""

    def is_taken_out(path: Path) -> bool:
        return any(path.is_relative_to(place) or real(path).is_relative_to(place) for place in places)

    def kept(files: Mapping[str, T]) -> dict[str, T]:
        return {name: content for name, content in files.items() if not is_taken_out(source_of(skill, name))}

    return replace(skill, references=kept(skill.references), resources=kept(skill.resources))
