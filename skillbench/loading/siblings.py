"""Finds the other skills that an agent could pick instead of the one under test."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from skillbench.core.errors import InputError
from skillbench.core.skill import Skill
from skillbench.loading.project import project_root
from skillbench.loading.skills import find_skills, read_skill


def siblings(skill: Skill, named: Sequence[Path] = ()) -> list[Skill]:
    """Return the named skills, or else the others in this one's project, or else those beside it."""
    found = [read_skill(path) for path in find_skills(named)] if named else _neighbours(skill)
    by_name = {other.name: other for other in found if other.name != skill.name and other.description}
    return list(by_name.values())


def _neighbours(skill: Skill) -> list[Skill]:
    root = project_root(skill.folder)
    if root == skill.folder:
        folders = [file.parent for file in sorted(root.parent.glob("*/SKILL.md"))]
    else:
        folders = find_skills([root])
    found = []
    for folder in folders:
        with suppress(InputError):  # An agent would not list a broken skill either.
            found.append(read_skill(folder))
    return found
