"""Tells which iteration was written last. That is not always the highest, since one can be continued."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from pydantic import ValidationError

from skillbench.workspace.files import write_json
from skillbench.workspace.iterations import Iteration, Workspace
from skillbench_providers.types import Frozen

FILE_NAME = "written.json"


class _Written(Frozen):
    """The content of written.json."""

    highest_iteration: int
    """The highest number in the workspace at that time. Any iteration above it came later."""
    at: str = ""


def mark_written(iteration: Iteration) -> None:
    """Record that an iteration is now the one that was written last."""
    highest = max(iteration.workspace.numbered(), default=0)
    now = datetime.now(UTC).isoformat(timespec="microseconds")
    write_json(iteration.folder / FILE_NAME, _Written(highest_iteration=highest, at=now))


def latest_first(workspace: Workspace) -> list[Path]:
    """Return the folders of a workspace's iterations, beginning with the one that was written last."""
    numbered = workspace.numbered()
    order = {folder: _sort_key(folder, number, numbered) for number, folder in numbered.items()}
    return sorted(order, key=order.__getitem__, reverse=True)


def _sort_key(folder: Path, number: int, present: Iterable[int]) -> tuple[int, str, int]:
    """Return a key that orders iterations by when they were written. Other tools record no time."""
    written = _Written(highest_iteration=number)
    with suppress(OSError, ValidationError):
        written = _Written.model_validate_json((folder / FILE_NAME).read_bytes())
    # A number that has since been freed may be taken again, by an iteration that is later.
    highest = max(each for each in present if each <= max(number, written.highest_iteration))
    return highest, written.at, number
