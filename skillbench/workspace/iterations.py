"""Finds or creates the iteration that a plan belongs in, and decides which replies it may reuse."""

import itertools
import json
import re
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from pydantic import Field, ValidationError

from skillbench.core import keys
from skillbench.core.options import TrialOptions
from skillbench.core.results import FORMAT_VERSION
from skillbench.workspace.files import write, write_json
from skillbench.workspace.paths import not_ours
from skillbench_providers.catalog import Model
from skillbench_providers.client import Account
from skillbench_providers.journal import Epochs, Journal
from skillbench_providers.types import Frozen

MARKER = "iteration.json"
PRIVATE = ".skillbench"
"""The folder for the journal, the locks and the folders of trials."""


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


class Marker(Frozen):
    """The content of iteration.json."""

    format_version: int = FORMAT_VERSION
    id: str
    plan: str
    """The key of the plan. A command with the same key continues this iteration."""
    epoch: int
    """The epoch of the journal into which it writes."""
    first_epoch: int | None = None
    """The earliest epoch of the journal that it reads. If this is absent, it reads only its own."""
    finished: bool = False
    begun: str = Field(default_factory=_now)
    """When it began. Continuing it keeps this time, by which the viewer recognises the results."""

    @property
    def epochs(self) -> Epochs:
        """The epochs of the journal from which the iteration may reuse replies."""
        return Epochs(self.epoch if self.first_epoch is None else self.first_epoch, self.epoch)

    @property
    def is_fresh(self) -> bool:
        """Whether the iteration was begun with --fresh."""
        return self.epochs.first > 0


@dataclass(frozen=True)
class Work:
    """What identifies the work of a command, so that its unfinished iteration can be found."""

    key_under: Callable[[int], str]
    """Gives the key of the plan under a value of --max-tokens. Changing that value continues the work."""
    max_tokens: int
    study: str | None
    fresh: bool


@dataclass(frozen=True)
class Iteration:
    """The folder for the results of one command. A study has a name in place of a number."""

    workspace: "Workspace"
    folder: Path
    marker: Marker
    number: int | None = None

    def account_name(self, model: Model) -> str:
        """Return the name under which the journal keeps this iteration's bills for a model."""
        return f"{self.marker.id}/{model.name}"

    def finish(self) -> None:
        """Mark it as finished, so that the same command begins a new one."""
        write_json(self.folder / MARKER, self.marker.model_copy(update={"finished": True}))

    def successor(self) -> "Iteration":
        """Finish this iteration, and begin the next one with the same bills and replies."""
        following = self.workspace.begin(self.marker.model_copy(update={"begun": _now()}))
        self.finish()
        return following

    def discard_if_empty(self) -> None:
        """Remove the folder if it holds nothing but its marker."""
        if [path.name for path in self.folder.iterdir()] == [MARKER]:
            (self.folder / MARKER).unlink()
            self.folder.rmdir()


@dataclass(frozen=True)
class Workspace:
    """The folder that holds one skill's results and its journal."""

    folder: Path

    @property
    def journal_path(self) -> Path:
        """The path of the journal, which may not exist yet."""
        return self.folder / PRIVATE / "journal.sqlite"

    @property
    def trials(self) -> Path:
        """The folder that keeps the files left by trials with tools. The journal refers to them."""
        return self.folder / PRIVATE / "trials"

    def create(self) -> None:
        """Make the workspace's folders, and have git ignore the private one."""
        self.journal_path.parent.mkdir(parents=True, exist_ok=True)
        if not (self.folder / ".gitignore").exists():
            write(self.folder / ".gitignore", f"{PRIVATE}/\n")

    def numbered(self) -> dict[int, Path]:
        """Return the folder of every iteration, ours or another tool's, with the oldest first."""
        folders = {}
        for path in self.folder.glob("iteration-*"):
            if (match := re.fullmatch(r"iteration-(\d+)", path.name)) and path.is_dir():
                folders[int(match[1])] = path
        return dict(sorted(folders.items()))

    def iterations(self) -> list[Iteration]:
        """List our own numbered iterations, with the oldest first."""
        return [
            Iteration(self, folder, marker, number)
            for number, folder in self.numbered().items()
            if (marker := _read_marker(folder))
        ]

    def unfinished(self, work: Work, journal: Journal) -> Iteration | None:
        """Find the iteration that some work continues, with the epochs that it now reads.

        A fresh run continues only another fresh run. Any other run reads the whole journal, even if it
        continues a fresh one.
        """
        plans = set(map(work.key_under, {work.max_tokens, *self.token_limits(journal)}))
        for iteration in reversed(self._resumable(work.study, journal)):
            marker = iteration.marker
            if marker.finished or marker.plan not in plans:
                continue
            if not work.fresh:
                widened = marker.model_copy(update={"first_epoch": 0, "epoch": journal.epoch})
                return replace(iteration, marker=widened)
            if marker.is_fresh:
                return iteration
        return None

    def open(self, work: Work, journal: Journal) -> Iteration:
        """Continue the work's unfinished iteration, or begin a new one."""
        if iteration := self.unfinished(work, journal):
            write_json(iteration.folder / MARKER, iteration.marker)
        else:
            epochs = _epochs_of_new_iteration(journal, work.fresh)
            plan = work.key_under(work.max_tokens)
            marker = Marker(id=uuid.uuid4().hex, plan=plan, epoch=epochs.last, first_epoch=epochs.first)
            iteration = self._begin_study(work.study, marker) if work.study else self.begin(marker)
        journal.begin_epoch(iteration.marker.epoch)
        journal.keep(iteration.marker.id, 0, iteration.folder.name)
        return iteration

    @contextmanager
    def preview(self, work: Work, shards: Sequence[Iteration] = ()) -> Iterator[Account]:
        """Yield an account that sees the replies that the work would reuse. No file is created."""
        with ExitStack() as cleanup:
            path = self.journal_path if self.journal_path.exists() else None
            journal = cleanup.enter_context(closing(Journal(path)))
            unfinished = self.unfinished(work, journal)
            epochs = unfinished.marker.epochs if unfinished else _epochs_of_new_iteration(journal, work.fresh)
            if shards:
                journal = cleanup.enter_context(closing(journal.in_memory()))
            for shard in shards:
                self.adopt(shard, journal, epochs, {})
            yield Account(journal, "preview", epochs, self.token_limits(journal))

    def adopt(self, shard: Iteration, journal: Journal, epochs: Epochs, accounts: Mapping[str, str]) -> None:
        """Copy a shard's calls into a journal, with the limits on tokens under which they were made."""
        source = shard.workspace
        with closing(Journal(source.journal_path)) as theirs:
            limits = self.token_limits(journal) | source.token_limits(theirs)
        journal.adopt(source.journal_path, shard.marker.epochs, epochs, accounts)
        self.add_token_limits(journal, *limits)

    def has_finished(self, work: Work) -> bool:
        """Whether the work only repeats an iteration that was finished."""
        plan = work.key_under(work.max_tokens)
        markers = (iteration.marker for iteration in self.iterations())
        return not work.fresh and any(marker.finished and marker.plan == plan for marker in markers)

    def token_limits(self, journal: Journal) -> set[int]:
        """Return every value of --max-tokens with which answers were requested here."""
        if note := journal.note(keys.TOKEN_LIMITS, Epochs(0, 0)):
            return set(json.loads(note))
        # A journal in format 1 may have no such note, so read the limits from the results.
        limits = {TrialOptions.max_tokens}
        for summary in self.folder.glob("iteration-*/benchmark-*.json"):
            with suppress(ValueError, LookupError, TypeError):  # It is another tool's.
                limits.add(int(json.loads(summary.read_bytes())["metadata"]["settings"]["max_tokens"]))
        return limits

    def add_token_limits(self, journal: Journal, *added: int) -> set[int]:
        """Record values of --max-tokens, and return all that have been used."""
        limits = self.token_limits(journal).union(added)
        journal.keep(keys.TOKEN_LIMITS, 0, json.dumps(sorted(limits)))
        return limits

    def begin(self, marker: Marker) -> Iteration:
        """Make the folder of the next numbered iteration."""
        for number in itertools.count(max(self.numbered(), default=0) + 1):
            folder = self.folder / f"iteration-{number}"
            with suppress(FileExistsError):  # Another command took the number first.
                folder.mkdir()
                break
        write_json(folder / MARKER, marker)
        return Iteration(self, folder, marker, number)

    def _resumable(self, study: str | None, journal: Journal) -> list[Iteration]:
        """List the iterations that could be continued.

        A study is written over when it is continued. So it is left alone unless this journal made it, which
        is not the case in a new clone.
        """
        if not study:
            return self.iterations()
        marker = _read_marker(self.folder / study)
        # A journal in format 1 has no note of its iterations, and shows them only by their bills.
        if marker and (journal.note(marker.id, Epochs(0, 0)) or journal.has_bills(marker.id)):
            return [Iteration(self, self.folder / study, marker)]
        return []

    def _begin_study(self, name: str, marker: Marker) -> Iteration:
        """Make the folder of a study, after moving any earlier one of that name to `name-N`."""
        folder = self.folder / name
        if folder.exists():
            if not _read_marker(folder):
                raise not_ours(folder)
            folder.rename(next_free_folder(self.folder, name))
        folder.mkdir()
        write_json(folder / MARKER, marker)
        return Iteration(self, folder, marker)


def next_free_folder(parent: Path, name: str) -> Path:
    """Return the first of `name-1`, `name-2` and so on that does not exist."""
    folders = (parent / f"{name}-{number}" for number in itertools.count(1))
    return next(folder for folder in folders if not folder.exists())


def _epochs_of_new_iteration(journal: Journal, fresh: bool) -> Epochs:
    if fresh:
        return Epochs(journal.epoch + 1, journal.epoch + 1)
    return Epochs(0, journal.epoch)


def _read_marker(folder: Path) -> Marker | None:
    with suppress(FileNotFoundError, NotADirectoryError, ValidationError):  # The folder is another tool's.
        return Marker.model_validate_json((folder / MARKER).read_bytes())
    return None
