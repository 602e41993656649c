"""Finds the results, the workspace and the skill for commands that work on a result folder."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from skillbench.core.errors import InputError, Problem, Unfinished
from skillbench.scorers.structured import Unreadable
from skillbench.workspace.iterations import Workspace
from skillbench.workspace.reader import Stored, read_results
from skillbench_providers.errors import ProviderError


def of_one_skill(paths: Sequence[Path]) -> list[Stored]:
    """Read result folders, and raise `InputError` unless they are all of the same skill."""
    stored = [each for path in paths for each in read_results(path)]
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
