"""What a release wrote opens in every later one. Add to tests/stored/ for a new format; never edit it."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import skillbench
from skillbench_providers.catalog import Model
from skillbench_providers.journal import Epochs, Journal
from skillbench_providers.types import Reply
from tests.stored.commands import ADDRESS, COMMANDS, write_skills

FORMATS = pytest.mark.parametrize(
    "stored", sorted(Path(__file__).parent.glob("format-*")), ids=lambda p: p.name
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
    # This is a forecast and not a measurement. It fell when the interval beyond these cases was sharpened.
    del then["lift"]["beyond_these_cases"]["cases_needed"]
    assert holds(json.loads(skillbench.render(skillbench.report(stored), "json")), then)


@FORMATS
def test_a_stored_journal_gives_back_every_reply(stored, tmp_path):
    with closing(sqlite3.connect(tmp_path / "journal")) as database:
        database.executescript((stored / "journal.sql").read_text(encoding="utf-8"))
        keys = database.execute("SELECT key, epoch FROM calls").fetchall()
    with closing(Journal(tmp_path / "journal")) as journal:
        replies = [
            Reply.model_validate_json(journal.find(key, Epochs(epoch, epoch)).reply) for key, epoch in keys
        ]
    assert len(replies) == 9
    assert all(reply.text and reply.usage for reply in replies)


def restore_workspaces(stored, folder):
    for source in (stored / "journals").glob("*/"):
        private = folder / f"{source.name}-workspace" / ".skillbench"
        shutil.copytree(source, private)
        with closing(sqlite3.connect(private / "journal.sqlite")) as database:
            database.executescript((source / "journal.sql").read_text(encoding="utf-8"))


@FORMATS
def test_what_a_stored_journal_paid_for_is_not_bought_again_and_every_hash_is_as_it_was(
    stored, world, monkeypatch
):
    monkeypatch.setattr(Model, "address", ADDRESS)
    write_skills(world.folder)
    restore_workspaces(stored, world.folder)

    outcomes = {name: command() for name, command in COMMANDS.items()}

    assert world.server.calls == []
    assert all(outcome.complete for outcome in outcomes.values())
    assert (outcomes["triggers"].recall, outcomes["regrade"].agreement.rate) == (1, 1)
    for name, then in json.loads((stored / "journals/expected.json").read_bytes()).items():
        (benchmark,) = outcomes[name].benchmarks
        now = benchmark.metadata.model_dump() | {
            "lift": benchmark.lift.estimate,
            "gate": benchmark.gate and benchmark.gate.status,
            "wins": benchmark.comparison.wins,
            "plan": world.read(outcomes[name].folder / "iteration.json")["plan"],
        }
        if name == "gate":  # A gate no longer has a judge, so its plan is another. Its calls are the same.
            del then["plan"]
        assert {key: now[key] for key in then} == then, name
