"""Finds the trials in a result folder, ours or another tool's."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from skillbench.core.errors import InputError, Problem
from skillbench.loading.project import local_path
from skillbench.workspace.iterations import Workspace
from skillbench_providers.types import Frozen

MODEL_AND_ARM = re.compile(r"(.+)-(with|without)")
SWEEP_WORKSPACE = "skillbench-workspace"
LAYOUT = "Name an iteration folder, which holds CASE/ARM/grading.json or CASE/ARM/run-K/grading.json."


@dataclass(frozen=True)
class Slot:
    """The folder of one trial."""

    case: Path
    arm: str
    run: int
    folder: Path


class _Sweep(Frozen):
    folders: list[str]


def result_folders(path: Path) -> list[Path]:
    """The folders that hold cases: those of a sweep, or of the latest iteration of a workspace or a skill."""
    if not path.is_dir():
        raise InputError(Problem("There is no such folder.", LAYOUT, path))
    if (path / "sweep.json").is_file():
        try:
            return [
                path / local_path(part)
                for part in _Sweep.model_validate_json((path / "sweep.json").read_bytes()).folders
            ]
        except ValidationError as error:
            raise InputError(
                Problem("It lists no folders.", "Name one iteration.", path / "sweep.json")
            ) from error
    workspaces = (
        path,
        path.resolve().with_name(f"{path.resolve().name}-workspace"),
        path / "evals" / "workspace",
    )
    if (path / SWEEP_WORKSPACE).is_dir():
        return result_folders(path / SWEEP_WORKSPACE)
    iterations = [folder for place in workspaces for folder in reversed(Workspace(place).numbered().values())]
    for folder in iterations or (path, path / "runs"):
        if (folder / "sweep.json").is_file():
            return result_folders(folder)
        if any(_runs(arm) for case in _folders(folder) for arm in _folders(case)):
            return [folder]
    found = ", ".join(sorted(entry.name for entry in path.iterdir())[:6]) or "nothing"
    raise InputError(Problem(f"There are no results here; it holds {found}.", LAYOUT, path))


def slots_by_model(folder: Path) -> dict[str | None, list[Slot]]:
    """The model is None unless the arms' names hold it."""
    slots: defaultdict[str | None, list[Slot]] = defaultdict(list)
    for case in _folders(folder):
        for arm in _folders(case):
            named = MODEL_AND_ARM.fullmatch(arm.name)
            model, label = (named[1], f"{named[2]}_skill") if named else (None, arm.name)
            slots[model] += [Slot(case, label, run, place) for run, place in _runs(arm).items()]
    return {model: found for model, found in slots.items() if found}


def files_in(folder: Path) -> list[Path]:
    """Never through a link, which could lead out of the workspace and into a report that gets shared."""
    entries = [] if folder.is_symlink() or not folder.is_dir() else sorted(folder.iterdir())
    plain = [
        entry
        for entry in entries
        if not entry.is_symlink() and entry.name not in (".keep", ".gitkeep", ".DS_Store")
    ]
    return [file for entry in plain for file in ([entry] if entry.is_file() else files_in(entry))]


def _runs(arm: Path) -> dict[int, Path]:
    """A run's folder that was made ready and never filled is no run."""
    numbered = {
        int(m[1]): folder for folder in _folders(arm) if (m := re.fullmatch(r"run-(\d+)", folder.name))
    }
    return {
        run: folder
        for run, folder in (numbered or {1: arm}).items()
        if (folder / "timing.json").exists()
        or (folder / "grading.json").exists()
        or files_in(folder / "outputs")
    }


def _folders(parent: Path) -> list[Path]:
    def natural(path: Path) -> list[str]:
        return [part.zfill(12) if part.isdigit() else part for part in re.split(r"(\d+)", path.name)]

    entries = parent.iterdir() if parent.is_dir() else ()
    return sorted((e for e in entries if e.is_dir() and not e.is_symlink() and e.name[0] != "."), key=natural)
