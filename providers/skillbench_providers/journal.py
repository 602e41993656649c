"""The SQLite file that remembers every billed reply by the content of its request."""

import asyncio
import sqlite3
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from skillbench_providers.types import Reply

FORMAT_VERSION = 1
SCHEMA = f"""
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS calls (
    key TEXT, epoch INTEGER, account TEXT, stage TEXT, model TEXT, served TEXT, reply TEXT,
    seconds REAL, billed_usd REAL, topic TEXT, guessed_tokens INTEGER, input_tokens INTEGER,
    output_tokens INTEGER, turn INTEGER
);
CREATE INDEX IF NOT EXISTS calls_by_key ON calls (key, epoch);
CREATE INDEX IF NOT EXISTS calls_by_account ON calls (account);
CREATE TABLE IF NOT EXISTS batched (key TEXT, epoch INTEGER, batch TEXT, PRIMARY KEY (key, epoch));
CREATE TABLE IF NOT EXISTS kept (key TEXT, epoch INTEGER, value TEXT, PRIMARY KEY (key, epoch));
CREATE TABLE IF NOT EXISTS epochs (epoch INTEGER PRIMARY KEY);
PRAGMA user_version = {FORMAT_VERSION};
"""


class JournalError(OSError):
    """The journal cannot be read or written."""


@dataclass(frozen=True)
class Epochs:
    """The span of a journal from which replies may be reused. New replies go into the last epoch.

    A fresh run begins a new epoch and reads no other. Any other run reads them all and prefers the newest,
    so a fresh run replaces only the replies that it asks for.
    """

    first: int
    last: int


@dataclass(frozen=True)
class JournalEntry:
    """One call that was paid for."""

    key: str
    epoch: int
    account: str
    """The account that was billed, which stands for one iteration's work on one model."""
    stage: str
    model: str
    served: str | None
    """The version of the model that replied, as the provider named it."""
    reply: str
    seconds: float | None
    billed_usd: float | None
    # The remaining fields are kept to improve later estimates.
    topic: str
    guessed_tokens: int
    input_tokens: int | None
    output_tokens: int | None
    turn: int

    @property
    def parsed_reply(self) -> Reply:
        """The reply, parsed from its stored JSON."""
        return Reply.model_validate_json(self.reply)


@dataclass(frozen=True)
class Averages:
    """The averages over earlier calls of one kind."""

    calls: int
    tokens_per_guess: float
    """The ratio of the input tokens that were billed to those that were estimated."""
    output_tokens: float
    seconds: float | None
    text_bytes: float
    distinct: float
    """The share of replies that were unlike any other."""
    usd: float | None
    """The bill for a live call."""
    turns: float
    """The calls in one conversation."""


class Journal:
    """A store of paid replies, with the notes and pending batches that a command needs to resume."""

    def __init__(self, path: Path | None, on_use: Callable[["Journal"], None] = lambda journal: None) -> None:
        """Open the journal at a path, or an empty one in memory.

        `on_use` is called before each query, so that the caller can close the journals that are idle.
        """
        self.path = path
        self.bought: set[str] = set()
        """The keys of the calls that were paid for since it was opened."""
        self._on_use = on_use
        self._database: sqlite3.Connection | None = None
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        ((version,),) = self._run("PRAGMA user_version")
        if version > FORMAT_VERSION:
            raise JournalError(f"{path} was written by a newer skillbench. Upgrade to use it.")
        if not version:
            with self._explaining_errors():
                self._connection().executescript(SCHEMA)

    def in_memory(self) -> "Journal":
        """Return a copy that can be changed without touching the file."""
        copy = Journal(None)
        with self._explaining_errors():
            self._connection().backup(copy._connection())
        return copy

    def close(self) -> None:
        """Release the files. A journal on disk opens them again when it is next used."""
        if self._database:
            self._database.close()
            self._database = None

    def lock(self, key: str) -> asyncio.Lock:
        """Return the lock to hold while making a call, so that an identical call waits and reuses it."""
        return self._locks.setdefault(key, asyncio.Lock())

    def find(self, key: str, epochs: Epochs, served: str | None = None) -> JournalEntry | None:
        """Return the newest entry under a key. With `served`, skip those by other versions of the model."""
        rows = self._run(
            "SELECT * FROM calls WHERE key = ? AND epoch BETWEEN ? AND ? AND coalesce(served = ?, 1)"
            " ORDER BY epoch DESC, rowid DESC LIMIT 1",
            key,
            epochs.first,
            epochs.last,
            served,
        )
        return JournalEntry(*rows[0]) if rows else None

    def add(self, entry: JournalEntry) -> None:
        """Store a call that was paid for."""
        self._run(
            f"INSERT INTO calls VALUES ({', '.join('?' * len(fields(JournalEntry)))})", *vars(entry).values()
        )

    def note(self, key: str, epochs: Epochs) -> str | None:
        """Return the newest value that `keep` stored under a key."""
        rows = self._run(
            "SELECT value FROM kept WHERE key = ? AND epoch BETWEEN ? AND ? ORDER BY epoch DESC LIMIT 1",
            key,
            epochs.first,
            epochs.last,
        )
        return rows[0][0] if rows else None

    def keep(self, key: str, epoch: int, value: str) -> None:
        """Store a note under a key, such as the outcome of several calls. `note` reads it back."""
        self._run("INSERT OR REPLACE INTO kept VALUES (?, ?, ?)", key, epoch, value)

    def bills(self, account: str) -> list[tuple[str, float | None]]:
        """List the stage and the amount of each call that an account was billed for."""
        return self._run("SELECT stage, billed_usd FROM calls WHERE account = ?", account)

    def has_bills(self, account_prefix: str) -> bool:
        """Whether any account whose name begins in this way was billed."""
        return bool(self._run("SELECT 1 FROM calls WHERE account GLOB ? LIMIT 1", f"{account_prefix}*"))

    def knows(self, model: str, stage: str | None = None) -> bool:
        """Whether the model has ever replied, in the given stage or in any."""
        query = "SELECT 1 FROM calls WHERE model = ? AND coalesce(stage = ?, 1) LIMIT 1"
        return bool(self._run(query, model, stage))

    def newest_of(self, model: str, versions: set[str]) -> str:
        """Return the one of a model's versions that answered last."""
        rows = self._run(
            "SELECT served FROM calls WHERE model = ? GROUP BY served ORDER BY max(rowid) DESC", model
        )
        return next(str(served) for (served,) in rows if served in versions)

    def averages(self, model: str, stage: str) -> dict[str | None, Averages]:
        """Return the averages for each topic, and those over all topics under the key None."""
        text = "CAST(json_extract(reply, '$.text') AS BLOB)"
        columns = (
            "count(*), total(input_tokens) / sum(guessed_tokens), avg(output_tokens), avg(seconds), "
            f"avg(length({text})), 1.0 * count(DISTINCT epoch || topic || {text}) / count(*), "
            # A call without a time was in a batch, at half the price.
            "avg(billed_usd * (1 + (seconds IS NULL))), count(*) / max(1.0, total(turn = 0))"
        )
        source = "FROM calls WHERE model = ?1 AND stage = ?2 AND output_tokens IS NOT NULL"
        rows = self._run(
            f"SELECT topic, {columns} {source} GROUP BY topic UNION ALL SELECT NULL, {columns} {source}",
            model,
            stage,
        )
        return {topic: Averages(*figures) for topic, *figures in rows if figures[0]}

    @property
    def epoch(self) -> int:
        """The newest epoch."""
        return int(self._run("SELECT coalesce(max(epoch), 0) FROM epochs")[0][0])

    @property
    def is_empty(self) -> bool:
        """Whether it holds no reply."""
        return not self._run("SELECT 1 FROM calls LIMIT 1")

    @property
    def has_batches(self) -> bool:
        """Whether any call was ever sent in a batch."""
        return bool(self._run("SELECT 1 FROM batched LIMIT 1"))

    def begin_epoch(self, epoch: int) -> None:
        """Make an epoch known, so that later runs read what is written in it."""
        self._run("INSERT OR IGNORE INTO epochs VALUES (?)", epoch)

    def batch_of(self, key: str, epoch: int) -> str | None:
        """Return the batch in which a call is waiting, or None."""
        rows = self._run("SELECT batch FROM batched WHERE key = ? AND epoch = ?", key, epoch)
        return str(rows[0][0]) if rows else None

    def epoch_of_batch(self, key: str, epochs: Epochs) -> int | None:
        """Return the newest epoch in which a call is waiting in a batch, or None."""
        query = "SELECT max(epoch) FROM batched WHERE key = ? AND epoch BETWEEN ? AND ? AND batch != ''"
        epoch: int | None = self._run(query, key, epochs.first, epochs.last)[0][0]
        return epoch

    def set_batch(self, key: str, epoch: int, batch: str | None) -> None:
        """Record the batch in which a call is waiting, or None once it no longer is."""
        self._run("INSERT OR REPLACE INTO batched VALUES (?, ?, ?)", key, epoch, batch)

    def adopt(self, other: Path, theirs: Epochs, ours: Epochs, accounts: Mapping[str, str]) -> None:
        """Copy in what another journal remembers. `accounts` moves the bills of some accounts to others."""
        oldest_first = "WHERE epoch BETWEEN ? AND ? ORDER BY epoch, rowid"
        is_known = "SELECT 1 FROM calls WHERE key = ? AND reply = ? AND epoch BETWEEN ? AND ?"
        with closing(Journal(other)) as source:
            for row in source._run(f"SELECT * FROM calls {oldest_first}", theirs.first, theirs.last):
                entry = JournalEntry(*row)
                if not self._run(is_known, entry.key, entry.reply, ours.first, ours.last):
                    account = accounts.get(entry.account, entry.account)
                    self.add(replace(entry, epoch=ours.last, account=account))
            for key, value in source._run(
                f"SELECT key, value FROM kept {oldest_first}", theirs.first, theirs.last
            ):
                self.keep(key, ours.last, value)
            for key, batch in source._run(
                f"SELECT key, batch FROM batched {oldest_first}", theirs.first, theirs.last
            ):
                if batch and not self.find(key, ours):
                    self.set_batch(key, ours.last, batch)

    def _run(self, sql: str, *values: object) -> list[Any]:
        with self._explaining_errors():
            return self._connection().execute(sql, values).fetchall()

    def _connection(self) -> sqlite3.Connection:
        self._on_use(self)
        if not self._database:
            self._database = sqlite3.connect(self.path or ":memory:", timeout=60, isolation_level=None)
            # A commit survives a killed process. Only a power cut can lose the last few.
            self._database.execute("PRAGMA synchronous = NORMAL")
            # This is in KiB. A sweep has many journals open, and the system caches the files anyway.
            self._database.execute("PRAGMA cache_size = -128")
        return self._database

    @contextmanager
    def _explaining_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:
            raise JournalError(
                f"{self.path}: {error}. Check its permissions, the free space and `ulimit -n`."
            ) from error
        except sqlite3.DatabaseError as error:
            raise JournalError(
                f"{self.path} is damaged ({error}). Move it away and run again: "
                "finished iterations are safe, but its calls will be paid for anew."
            ) from error
