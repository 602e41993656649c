"""Finds the results, the workspace and the skill for commands that work on a result folder."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from skillbench.core.errors import InputError, Problem, Unfinished
from skillbench.loading.discovery import with_plugins
from skillbench.loading.reading import reading
from skillbench.loading.skills import is_tree, search
from skillbench.scorers.structured import Unreadable
from skillbench.workspace.iterations import Workspace
from skillbench.workspace.layout import SWEEP_WORKSPACE, result_folders
from skillbench.workspace.paths import common_folder, workspace_beside
from skillbench.workspace.reader import Stored, read_results
from skillbench_providers.errors import ProviderError


def results_for(path: Path) -> Path:
    """Return the place of a path's results. For a tree of skills, that is where `run` on it wrote them."""
    try:
        result_folders(path)
    except InputError:
        if found := _workspaces_in(path):
            return _covering(found, path)
        raise
    return path


def _workspaces_in(tree: Path) -> list[Path]:
    """List the default workspaces, of the skills and plugins in a tree, that hold an iteration."""
    if not tree.is_dir() or not is_tree([tree]):
        return []
    with reading([tree]):
        folders = map(workspace_beside, with_plugins(search(tree)))
    return [folder for folder in folders if Workspace(folder).numbered()]


def _covering(workspaces: Sequence[Path], tree: Path) -> Path:
    """Return the only workspace, or else the sweep of them all."""
    if len(workspaces) == 1:
        return workspaces[0]
    if (sweep := common_folder(workspaces) / SWEEP_WORKSPACE).is_dir():
        return sweep
    message = f"These hold the results of separate runs: {', '.join(map(str, workspaces))}."
    raise InputError(Problem(message, "Name one of them.", tree))


def of_one_skill(paths: Sequence[Path]) -> list[Stored]:
    """Read result folders, and raise `InputError` unless they are all of the same skill."""
    stored = [each for path in paths for each in read_results(results_for(path))]
    if len(names := sorted({each.results.metadata.skill_name for each in stored})) > 1:
        raise InputError(
            Problem(
                f"These are the results of several skills: {', '.join(names)}.",
                "Name the workspace of one skill.",
            )
        )
    return stored


def workspace_of(folder: Path) -> Workspace:
    """Return the workspace that holds a result folder, or the folder itself if it is another tool's."""
    place = folder.resolve()
    candidates = [Workspace(each) for each in (place, *place.parents[:2])]
    return next((each for each in candidates if each.journal_path.exists()), candidates[0])


def skill_beside(folder: Path) -> Path:
    """Find the skill of a result folder: `tea` for one in `tea-workspace`, or a skill that holds it."""
    for parent in folder.resolve().parents:
        sibling = parent.with_name(parent.name.removesuffix("-workspace")) if parent.name else parent
        for skill in (sibling, parent):
            if (skill / "SKILL.md").is_file():
                return skill
    message = "The skill of these results is not beside their workspace."
    raise InputError(Problem(message, "Add --skill PATH.", folder))


@contextmanager
def needing_a_reply() -> Iterator[None]:
    """Turn a failed call into `Unfinished`, for a command that has no result without that call."""
    try:
        yield
    except (ProviderError, Unreadable) as error:
        raise Unfinished(f"A call failed: {error}") from error
