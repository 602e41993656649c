"""Find skills, and read as much of each as a model may see."""

from collections.abc import Iterable
from pathlib import Path

import yaml

from skillbench.errors import InputError, Problem
from skillbench.inputs.skill import Skill


def read_skill(path: Path, *, without: Path | None = None) -> Skill:
    """Read a skill's folder or a single Markdown file, leaving out the evals file `without`."""
    file = path / "SKILL.md" if path.is_dir() else path
    if not file.is_file():
        raise InputError(Problem("There is no skill here.", file=path))
    folder, text = file.parent, file.read_text("utf-8-sig")
    head = yaml.safe_load(text.split("---")[1]) if text.startswith("---") else {}
    found = sorted(folder.glob("references/**/*.md")) if file.name == "SKILL.md" else []
    references = {each.relative_to(folder).as_posix(): each.read_text("utf-8-sig") for each in found}
    return Skill(folder, head.get("name", folder.name), head.get("description", ""), text, references, {})


def find_skills(paths: Iterable[Path]) -> list[Path]:
    """The skills at or under each path."""
    return [
        skill
        for path in paths
        for skill in ([path] if path.is_file() else sorted(file.parent for file in path.rglob("SKILL.md")))
    ]
