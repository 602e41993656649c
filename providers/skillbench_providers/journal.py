"""Every billed reply, remembered by the content of its request."""

import asyncio
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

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
class JournalEntry:
    key: str
    epoch: int
    account: str
    """Who was billed: one iteration's work on one model."""
    stage: str
    model: str
    served: str | None
    reply: str
    seconds: float | None
    billed_usd: float | None
    # What estimates learn from.
    topic: str
    guessed_tokens: int
    input_tokens: int | None
    output_tokens: int | None
    turn: int


@dataclass(frozen=True)
class Averages:
    """What earlier calls of one sort came to."""

    calls: int
    tokens_per_guess: float
    output_tokens: float
    seconds: float | None
    text_bytes: float
    distinct: float
    """The share of replies that were unlike any other."""
    usd: float | None
    turns: float


class Journal:
    def __init__(self, path: Path | None) -> None:
        """With no path, an empty journal in memory."""
        self.path = path
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        with self._guard():
            self._db = sqlite3.connect(path or ":memory:", timeout=60, isolation_level=None)
            # A commit survives a killed process. Only a power cut can lose the last few.
            self._db.execute("PRAGMA synchronous = NORMAL")
            # In KiB. A sweep has a journal open for each skill, and the system caches the files anyway.
            self._db.execute("PRAGMA cache_size = -128")
            (found,) = self._db.execute("PRAGMA user_version").fetchone()
            if found > FORMAT_VERSION:
                raise JournalError(f"{path} was written by a newer skillbench. Upgrade to use it.")
            if not found:
                self._db.executescript(SCHEMA)

    def close(self) -> None:
        self._db.close()

    def lock(self, key: str) -> asyncio.Lock:
        """Held while a call is looked up and made, so that its twin waits and finds it here."""
        return self._locks.setdefault(key, asyncio.Lock())

    def find(self, key: str, epoch: int, served: str | None = None) -> JournalEntry | None:
        rows = self._run(
            "SELECT * FROM calls WHERE key = ? AND epoch = ? AND coalesce(served = ?, 1)"
            " ORDER BY rowid DESC LIMIT 1",
            key,
            epoch,
            served,
        )
        return JournalEntry(*rows[0]) if rows else None

    def add(self, entry: JournalEntry) -> None:
        self._run(
            f"INSERT INTO calls VALUES ({', '.join('?' * len(fields(JournalEntry)))})", *vars(entry).values()
        )

    def kept(self, key: str, epoch: int) -> str | None:
        rows = self._run("SELECT value FROM kept WHERE key = ? AND epoch = ?", key, epoch)
        return rows[0][0] if rows else None

    def keep(self, key: str, epoch: int, value: str) -> None:
        """Remember what came of several calls."""
        self._run("INSERT OR REPLACE INTO kept VALUES (?, ?, ?)", key, epoch, value)

    def bills(self, account: str) -> list[tuple[str, float | None]]:
        """The stage and the amount of each call that an account was billed for."""
        return self._run("SELECT stage, billed_usd FROM calls WHERE account = ?", account)

    def knows(self, model: str) -> bool:
        """Whether the model has ever replied."""
        return bool(self._run("SELECT 1 FROM calls WHERE model = ? LIMIT 1", model))

    def newest_of(self, model: str, versions: set[str]) -> str:
        """The one of a model's versions that answered last."""
        rows = self._run(
            "SELECT served FROM calls WHERE model = ? GROUP BY served ORDER BY max(rowid) DESC", model
        )
        return next(str(served) for (served,) in rows if served in versions)

    def averages(self, model: str, stage: str) -> dict[str | None, Averages]:
        """By topic, and over all topics under None."""
        text = "CAST(json_extract(reply, '$.text') AS BLOB)"
        columns = (
            "count(*), total(input_tokens) / sum(guessed_tokens), avg(output_tokens), avg(seconds), "
            f"avg(length({text})), 1.0 * count(DISTINCT epoch || topic || {text}) / count(*), "
            "avg(billed_usd), count(*) / max(1.0, total(turn = 0))"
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
        return int(self._run("SELECT coalesce(max(epoch), 0) FROM epochs")[0][0])

    def new_epoch(self) -> int:
        self._run("INSERT INTO epochs SELECT coalesce(max(epoch), 0) + 1 FROM epochs")
        return self.epoch

    def batch_of(self, key: str, epoch: int) -> str | None:
        rows = self._run("SELECT batch FROM batched WHERE key = ? AND epoch = ?", key, epoch)
        return str(rows[0][0]) if rows else None

    def set_batch(self, key: str, epoch: int, batch: str | None) -> None:
        self._run("INSERT OR REPLACE INTO batched VALUES (?, ?, ?)", key, epoch, batch)

    def adopt(self, other: Path, other_epoch: int, epoch: int, accounts: Mapping[str, str]) -> None:
        """Copy in one epoch of another journal, moving the bills of some accounts to others."""
        with closing(Journal(other)) as source:
            for row in source._run("SELECT * FROM calls WHERE epoch = ? ORDER BY rowid", other_epoch):
                key, _, account, *rest = row
                entry = JournalEntry(key, epoch, accounts.get(account, account), *rest)
                if not self._run(
                    "SELECT 1 FROM calls WHERE key = ? AND epoch = ? AND reply = ?", key, epoch, entry.reply
                ):
                    self.add(entry)
            for key, value in source._run("SELECT key, value FROM kept WHERE epoch = ?", other_epoch):
                self.keep(key, epoch, value)

    def _run(self, sql: str, *values: object) -> list[Any]:
        with self._guard():
            return self._db.execute(sql, values).fetchall()

    @contextmanager
    def _guard(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:
            raise JournalError(f"{self.path}: {error}. Check its permissions and the free space.") from error
        except sqlite3.DatabaseError as error:
            raise JournalError(
                f"{self.path} is damaged ({error}). Move it away and run again: "
                "finished iterations are safe, but its calls will be paid for anew."
            ) from error
