"""What a release wrote opens in every later one. Add to tests/stored/ for a new format; never edit it."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import skillbench
from skillbench_providers.journal import Journal
from skillbench_providers.types import Reply

FORMATS = pytest.mark.parametrize(
    "stored", sorted((Path(__file__).parent / "stored").iterdir()), ids=lambda p: p.name
)


def holds(now, then):
    """Later releases may add fields, and lose none."""
    if isinstance(then, dict):
        return all(key in now and holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


@FORMATS
def test_a_stored_iteration_recomputes_to_all_that_it_held(stored):
    then = json.loads((stored / "iteration-1/benchmark.json").read_bytes())
    assert then["lift"]["estimate"] == 0.5
    assert holds(json.loads(skillbench.render(skillbench.report(stored), "json")), then)


@FORMATS
def test_a_stored_journal_gives_back_every_reply(stored, tmp_path):
    with closing(sqlite3.connect(tmp_path / "journal")) as database:
        database.executescript((stored / "journal.sql").read_text(encoding="utf-8"))
        keys = database.execute("SELECT key, epoch FROM calls").fetchall()
    with closing(Journal(tmp_path / "journal")) as journal:
        replies = [Reply.model_validate_json(journal.find(*key).reply) for key in keys]
    assert len(replies) == 9
    assert all(reply.text and reply.usage for reply in replies)
