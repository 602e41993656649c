"""Where each skill's results go, and under which name."""

import os
from collections.abc import Sequence
from pathlib import Path

from skillbench.core.errors import InputError, Problem


def is_tree(paths: Sequence[Path]) -> bool:
    return len(paths) > 1 or (paths[0].is_dir() and not (paths[0] / "SKILL.md").exists())


def workspace_beside(skill: Path) -> Path:
    folder = skill.parent if skill.name == "SKILL.md" else skill
    if folder.name in ("", ".."):
        folder = folder.resolve()
    return folder.with_name(f"{folder.stem if folder.is_file() else folder.name}-workspace")


def common_folder(paths: Sequence[Path]) -> Path:
    return Path(os.path.commonpath([path.resolve() for path in paths]))


def workspaces(folders: Sequence[Path], root: Path | None, many: bool) -> list[Path]:
    if root is None:
        return [workspace_beside(folder) for folder in folders]
    if not many:
        return [root]
    _refuse_to_overwrite(root)
    names = [folder.resolve().name for folder in folders]
    # Two skills with one folder name are told apart by the path that leads to them.
    return [
        root / (name if names.count(name) == 1 else folder.resolve().relative_to(common_folder(folders)))
        for name, folder in zip(names, folders, strict=True)
    ]


def _refuse_to_overwrite(top: Path) -> None:
    """The reports of a tree go straight into the workspace, which the user may have other uses for."""
    for file in (top / "report.md", top / "report.html", top / "sweep.csv"):
        if file.exists() and not (top / "sweep.json").exists():
            raise InputError(
                Problem("It is in the way, and is not ours.", "Choose another --workspace.", file)
            )
