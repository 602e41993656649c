"""A workspace's numbered iterations: which one a plan belongs in, and who may write to it."""

import asyncio
import itertools
import re
import uuid
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import Field, ValidationError

from skillbench.core.errors import InputError, Problem
from skillbench.core.results import FORMAT_VERSION
from skillbench.workspace.files import write, write_json
from skillbench_providers.journal import Journal
from skillbench_providers.keys import digest
from skillbench_providers.types import Frozen

MARKER = "iteration.json"
PRIVATE = ".skillbench"
"""The journal, locks and scratch files."""


class Marker(Frozen):
    format_version: int = FORMAT_VERSION
    id: str
    plan: str
    epoch: int
    finished: bool = False
    begun: str = Field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))
    """Results bear this time however often they are continued, so the viewer takes them for the same."""


@dataclass(frozen=True)
class Iteration:
    workspace: "Workspace"
    folder: Path
    marker: Marker
    number: int | None = None

    def account(self, model: str) -> str:
        return f"{self.marker.id}/{model}"

    def finish(self) -> None:
        write_json(self.folder / MARKER, self.marker.model_copy(update={"finished": True}))

    def discard_if_empty(self) -> None:
        if [path.name for path in self.folder.iterdir()] == [MARKER]:
            (self.folder / MARKER).unlink()
            self.folder.rmdir()


@dataclass(frozen=True)
class Workspace:
    folder: Path

    @property
    def journal_path(self) -> Path:
        return self.folder / PRIVATE / "journal.sqlite"

    @property
    def trials(self) -> Path:
        """The folders that trials with tools left, which the journal refers to."""
        return self.folder / PRIVATE / "trials"

    def open_journal(self) -> Journal:
        self.journal_path.parent.mkdir(parents=True, exist_ok=True)
        if not (self.folder / ".gitignore").exists():
            write(self.folder / ".gitignore", f"{PRIVATE}/\n")
        return Journal(self.journal_path)

    def peek_at_journal(self) -> Journal:
        """Creates nothing."""
        return Journal(self.journal_path if self.journal_path.exists() else None)

    def numbered(self) -> dict[int, Path]:
        """Every iteration, ours or not, oldest first."""
        matches = (
            (re.fullmatch(r"iteration-(\d+)", path.name), path) for path in self.folder.glob("iteration-*")
        )
        return dict(sorted((int(match[1]), path) for match, path in matches if match and path.is_dir()))

    def iterations(self) -> list[Iteration]:
        marked = ((number, folder, _marker(folder)) for number, folder in self.numbered().items())
        return [Iteration(self, folder, marker, number) for number, folder, marker in marked if marker]

    def epoch_for(self, plan: str, journal: Journal, fresh: bool) -> int | None:
        """The epoch that a plan would draw from, or None for a new one."""
        if unfinished := self.unfinished(plan):
            return unfinished.marker.epoch
        return None if fresh or not journal.path else journal.epoch

    @asynccontextmanager
    async def locked(self, name: str, announce: Callable[[str], None]) -> AsyncIterator[None]:
        """A second command with the same work waits for the first, then finds its calls in the journal."""
        lock = FileLock(self.folder / PRIVATE / f"{digest(name)[:16]}.lock", timeout=0)
        for tries in itertools.count():
            with suppress(Timeout):
                lock.acquire()
                break
            if not tries:
                announce(f"Another command is using {name} in {self.folder}. Waiting for it.")
            await asyncio.sleep(0.2)
        try:
            yield
        finally:
            lock.release()

    def iteration(self, plan: str, journal: Journal, fresh: bool) -> Iteration:
        """Continue the plan's unfinished iteration, or begin the next."""
        if unfinished := self.unfinished(plan):
            return unfinished
        for number in itertools.count(max(self.numbered(), default=0) + 1):
            with suppress(FileExistsError):  # Another command took the number first.
                (self.folder / f"iteration-{number}").mkdir()
                break
        return self._begin(self.folder / f"iteration-{number}", plan, journal, fresh, number)

    def study(self, name: str, plan: str, journal: Journal, fresh: bool) -> Iteration:
        """Like an iteration, in a folder of a fixed name. The one before is moved to `name-N`."""
        folder = self.folder / name
        if (marker := _marker(folder)) and marker.plan == plan and not marker.finished:
            return Iteration(self, folder, marker)
        if folder.exists() and not marker:
            raise InputError(
                Problem("It is in the way, and is not ours.", "Choose another --workspace.", folder)
            )
        if marker:
            places = (self.folder / f"{name}-{number}" for number in itertools.count(1))
            folder.rename(next(place for place in places if not place.exists()))
        folder.mkdir()
        return self._begin(folder, plan, journal, fresh)

    def unfinished(self, plan: str) -> Iteration | None:
        open_ones = (each for each in reversed(self.iterations()) if not each.marker.finished)
        return next((each for each in open_ones if each.marker.plan == plan), None)

    def _begin(
        self, folder: Path, plan: str, journal: Journal, fresh: bool, number: int | None = None
    ) -> Iteration:
        marker = Marker(id=uuid.uuid4().hex, plan=plan, epoch=journal.new_epoch() if fresh else journal.epoch)
        write_json(folder / MARKER, marker)
        return Iteration(self, folder, marker, number)


def _marker(folder: Path) -> Marker | None:
    with suppress(FileNotFoundError, ValidationError):  # It is another tool's.
        return Marker.model_validate_json((folder / MARKER).read_bytes())
    return None
