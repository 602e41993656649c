"""Finds the skills of a tree that are exact copies of others, so that each is paid for once."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from skillbench.core.skill import Skill
from skillbench.loading.project import project_root, real


def copies_among(experiments: Mapping[Path, tuple[Skill, object]]) -> set[Path]:
    """Return the paths whose measurement would only repeat that of another.

    Each path has its skill, and all else that its result depends on, such as its cases and its baseline.
    Of those that are equal in both, the one in the plainest place is measured: `skills/tea` rather than
    `.agents/skills/tea` or `plugins/drinks/skills/tea`.
    """
    seen = defaultdict[tuple[Path, str, str], list[object]](list)
    copies = set()
    for path in sorted(experiments, key=_plainest_first):
        skill, rest = experiments[path]
        # The project gives a skill its siblings, and the folder's name is a command that invokes it.
        earlier = seen[project_root(skill.folder), skill.folder.name, skill.digest]
        if rest in earlier:
            copies.add(path)
        else:
            earlier.append(rest)
    return copies


def _plainest_first(path: Path) -> tuple[int, int, Path]:
    parts = real(path).parts
    return sum(part.startswith(".") for part in parts), len(parts), real(path)
