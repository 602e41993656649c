"""Decides which folder each skill's results go in."""

import os
from collections.abc import Sequence
from pathlib import Path

from skillbench.core.errors import InputError, Problem


def workspace_beside(skill: Path) -> Path:
    """Return a skill's default workspace: `NAME-workspace`, beside it."""
    folder = skill.parent if skill.name == "SKILL.md" else skill
    if folder.name in ("", ".."):
        folder = folder.resolve()
    return folder.with_name(f"{folder.stem if folder.is_file() else folder.name}-workspace")


def common_folder(paths: Sequence[Path]) -> Path:
    """Return the deepest folder that holds all the paths."""
    return Path(os.path.commonpath([path.resolve() for path in paths]))


def workspaces(folders: Sequence[Path], root: Path | None, many: bool) -> list[Path]:
    """Return each skill's workspace. `root` is --workspace, where `many` skills get a subfolder each."""
    if root is None:
        return [workspace_beside(folder) for folder in folders]
    if not many:
        return [root for _ in folders]
    _refuse_to_overwrite(root)
    names = [folder.resolve().name for folder in folders]
    # Two skills with one folder name are told apart by the path that leads to them.
    return [
        root / (name if names.count(name) == 1 else folder.resolve().relative_to(common_folder(folders)))
        for name, folder in zip(names, folders, strict=True)
    ]


def not_ours(path: Path) -> InputError:
    """Return the error for a file or folder of the user's that our results would replace."""
    message = "This path exists, and skillbench did not write it."
    return InputError(Problem(message, "Choose another --workspace.", path))


def _refuse_to_overwrite(top: Path) -> None:
    """Refuse a folder in which the reports of a tree would replace the user's own files."""
    for file in (top / "report.md", top / "report.html", top / "sweep.csv"):
        if file.exists() and not (top / "sweep.json").exists():
            raise not_ours(file)
