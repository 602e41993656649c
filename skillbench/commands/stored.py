"""What the commands on stored results share."""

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
            Problem(f"These are the results of several skills: {', '.join(names)}.", "Name one's workspace.")
        )
    return stored


def workspace_of(folder: Path) -> Workspace:
    """Find the workspace that a result folder lies in. Another tool's folder stands for itself."""
    place = folder.resolve()
    candidates = [Workspace(each) for each in (place, *place.parents[:2])]
    return next((each for each in candidates if each.journal_path.exists()), candidates[0])


def skill_beside(folder: Path) -> Path:
    """Find the skill that a result folder belongs to."""
    for place in folder.resolve().parents:
        for skill in (place.with_name(place.name.removesuffix("-workspace")) if place.name else place, place):
            if (skill / "SKILL.md").is_file():
                return skill
    raise InputError(Problem("Its skill is not beside the workspace.", "Add --skill PATH.", folder))


@contextmanager
def needing_a_reply() -> Iterator[None]:
    """Raise `Unfinished` if a call fails without which the command has no result at all."""
    try:
        yield
    except (ProviderError, Unreadable) as error:
        raise Unfinished(f"A call failed: {error}") from error
