"""The skills among which an agent must pick this one."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from skillbench.core.errors import InputError
from skillbench.core.skill import Skill
from skillbench.loading.project import project_root
from skillbench.loading.skills import find_skills, read_skill


def siblings(skill: Skill, named: Sequence[Path] = ()) -> list[Skill]:
    """Those that are named, else the others in its project, else those in the folder above it."""
    if named:
        found = [read_skill(path) for path in find_skills(named)]
    else:
        root, found = project_root(skill.folder), []
        beside = [file.parent for file in sorted(skill.folder.parent.glob("*/SKILL.md"))]
        for path in beside if root == skill.folder else find_skills([root]):
            with suppress(InputError):  # An agent would not list a broken skill either.
                found.append(read_skill(path))
    return list(
        {other.name: other for other in found if other.name != skill.name and other.description}.values()
    )
