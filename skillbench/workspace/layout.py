"""Finds the trials in a result folder, whether skillbench or another tool wrote it."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from skillbench.core.errors import InputError, Problem
from skillbench.loading.project import local_path
from skillbench.workspace.iterations import Workspace
from skillbench.workspace.recency import latest_first
from skillbench_providers.types import Frozen

ARM_NAMES = {
    "new_skill": "with_skill",
    "with_skill": "with_skill",
    "with": "with_skill",
    "set_a": "with_skill",
    "old_skill": "old_skill",
    "baseline": "without_skill",
    "no_skill": "without_skill",
    "set_b": "without_skill",
    "without": "without_skill",
    "without_skill": "without_skill",
}
"""Our label for each name that other tools give an arm. Of two arms, the later one here is the baseline.

Any other name is refused, since guessing which arm is the baseline could reverse the sign of the lift.
"""
MODEL_AND_ARM = re.compile(r"(.+)-(with|without)")
PLAN_FILE = "plan.json"
SKILL_FILE = "skill.json"
SWEEP_WORKSPACE = "skillbench-workspace"
PLACEHOLDER_FILES = (".keep", ".gitkeep", ".DS_Store")
LAYOUT = "Name an iteration folder, which holds CASE/ARM/grading.json or CASE/ARM/run-K/grading.json."


@dataclass(frozen=True)
class TrialFolder:
    """Where one trial is stored."""

    case: Path
    arm: str
    run: int
    path: Path


class _SweepFile(Frozen):
    folders: list[str]


def standard_arm(name: str) -> str | None:
    """Return our label for another tool's name of an arm, or None if the name is unknown."""
    return ARM_NAMES.get(_normalised(name))


def arm_labels(names: Collection[str]) -> dict[str, str]:
    """Map known names of arms to our labels, the arm under test first. Names that would clash are kept."""
    ordered = sorted(names, key=lambda name: list(ARM_NAMES).index(_normalised(name)))
    labels = [ARM_NAMES[_normalised(name)] for name in ordered]
    return {
        name: label if labels.count(label) == 1 else name for name, label in zip(ordered, labels, strict=True)
    }


def result_folders(path: Path) -> list[Path]:
    """Return the folders that hold cases, given an iteration, a sweep, a workspace or a skill.

    A workspace or a skill stands for the iteration that was written last. The folders that a sweep lists
    may not exist.
    """
    if not path.is_dir():
        raise InputError(Problem("There is no such folder.", LAYOUT, path))
    if (path / "sweep.json").is_file():
        return _sweep_folders(path / "sweep.json")
    if (path / SWEEP_WORKSPACE).is_dir():
        return result_folders(path / SWEEP_WORKSPACE)
    beside = path.resolve().with_name(f"{path.resolve().name}-workspace")
    workspaces = (path, beside, path / "evals" / "workspace")
    iterations = [folder for place in workspaces for folder in latest_first(Workspace(place))]
    for folder in iterations or (path, path / "runs"):
        if (folder / "sweep.json").is_file():
            return result_folders(folder)
        is_planned = (folder / PLAN_FILE).is_file() and (folder / "prompts").is_dir()
        if is_planned or trial_folders_by_model(folder):
            return [folder]
    found = ", ".join(sorted(entry.name for entry in path.iterdir())[:6]) or "nothing"
    raise InputError(Problem(f"There are no results here; it holds {found}.", LAYOUT, path))


def iteration_of(folder: Path) -> Path | None:
    """Return the numbered iteration that a result folder belongs to: the folder itself, or its parent."""
    places = (folder.resolve(), folder.resolve().parent)
    return next((place for place in places if re.fullmatch(r"iteration-\d+", place.name)), None)


def trial_folders_by_model(folder: Path) -> dict[str | None, list[TrialFolder]]:
    """Find every trial in a result folder. The model is None unless an arm is named as in `MODEL-with`."""
    found: defaultdict[str | None, list[TrialFolder]] = defaultdict(list)
    for case in subfolders(folder):
        for arm in dict.fromkeys([*subfolders(case), *_arms_graded_in(case)]):
            named = MODEL_AND_ARM.fullmatch(arm.name)
            model = named[1] if named else None
            label = ARM_NAMES[named[2]] if named else arm.name
            for run, path in _runs(arm).items():
                found[model].append(TrialFolder(case, label, run, path))
    return dict(found)


def files_in(folder: Path) -> list[Path]:
    """List the files under a folder. Links are skipped, since one could put a private file in a report."""
    if folder.is_symlink() or not folder.is_dir():
        return []
    files = []
    for entry in sorted(folder.iterdir()):
        if not entry.is_symlink() and entry.name not in PLACEHOLDER_FILES:
            files += [entry] if entry.is_file() else files_in(entry)
    return files


def subfolders(parent: Path) -> list[Path]:
    """List the visible folders in a folder, with `eval-2` before `eval-10`."""

    def natural(path: Path) -> list[str]:
        return [part.zfill(12) if part.isdigit() else part for part in re.split(r"(\d+)", path.name)]

    entries = parent.iterdir() if parent.is_dir() else ()
    visible = (entry for entry in entries if not entry.name.startswith("."))
    return sorted((entry for entry in visible if entry.is_dir() and not entry.is_symlink()), key=natural)


def _normalised(name: str) -> str:
    return name.lower().replace("-", "_")


def _sweep_folders(file: Path) -> list[Path]:
    try:
        listed = _SweepFile.model_validate_json(file.read_bytes()).folders
    except ValidationError as error:
        raise InputError(Problem("It lists no folders.", "Name one iteration.", file)) from error
    return [file.parent / local_path(folder) for folder in listed]


def grading_beside(arm: Path) -> Path:
    """Return where some tools keep an arm's grades: `CASE/grading_ARM.json`, beside the arm's folder."""
    return arm.with_name(f"grading_{arm.name}.json")


def _arms_graded_in(case: Path) -> list[Path]:
    names = (file.stem.removeprefix("grading_") for file in sorted(case.glob("grading_*.json")))
    return [case / name for name in names if standard_arm(name)]


def _runs(arm: Path) -> dict[int, Path]:
    """Return an arm's runs by number, leaving out the folders that were created and never filled."""
    matches = ((re.fullmatch(r"run-(\d+)", folder.name), folder) for folder in subfolders(arm))
    numbered = {int(match[1]): folder for match, folder in matches if match}
    return {run: folder for run, folder in (numbered or {1: arm}).items() if _is_filled(folder)}


def _is_filled(run: Path) -> bool:
    records = (run / "timing.json", run / "grading.json", grading_beside(run))
    return any(map(Path.exists, records)) or bool(files_in(run / "outputs"))
