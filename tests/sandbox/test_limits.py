"""Commands that go too far, against limits lowered so that they stay small."""

import asyncio
import sys
from uuid import uuid4

import psutil
import pytest

from skillbench.sandbox import limits
from skillbench.sandbox.shell import CommandOutput


@pytest.fixture
def sleeper():
    """A long command that can be told from every other process on the machine."""
    return f"sleep 60.{uuid4().int % 10**12}"


def alive(sleeper):
    return [each for each in psutil.process_iter(["cmdline"]) if each.info["cmdline"] == sleeper.split()]


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0.02)


async def test_an_endless_command_is_stopped_and_its_output_kept(run, sleeper, monkeypatch):
    monkeypatch.setattr(limits, "SECONDS", 1)
    assert await run(f"trap '' TERM; echo begun; {sleeper}") == CommandOutput(None, "begun\n", "time")
    assert not alive(sleeper)


async def test_a_flood_is_stopped(run, monkeypatch):
    monkeypatch.setattr(limits, "OUTPUT_BYTES", 100_000)
    ran = await run("yes")
    assert ran.stopped == "output"
    assert len(ran.output) < limits.SHOWN_CHARACTERS + 100


async def test_long_output_keeps_its_start_and_end(run):
    ran = await run("seq 20000")
    assert ran.output.startswith("1\n")
    assert ran.output.endswith("20000\n")
    assert "characters are left out" in ran.output


@pytest.mark.parametrize(
    "command",
    [
        "head -c 5M /dev/zero > big",
        "head -c 5M /dev/zero >> notes.txt",
        "truncate -s 90K a b c; sleep 60",
        "touch {1..200}; sleep 60",
        "mkdir -p $(printf 'd/%.0s' {1..60})",
    ],
)
async def test_a_command_that_fills_the_folder_is_stopped_and_undone(run, folder, command, monkeypatch):
    monkeypatch.setattr(limits, "FOLDER_BYTES", 100_000)
    monkeypatch.setattr(limits, "FOLDER_ENTRIES", 100)
    (folder / "notes.txt").write_text("kept")
    assert (await run(command)).stopped == "disk"
    assert {path.name: path.read_text() for path in folder.iterdir()} == {"notes.txt": "kept"}


async def test_tmp_is_bounded(run, monkeypatch):
    monkeypatch.setattr(limits, "TMP_BYTES", 100_000)
    assert "No space left" in (await run("head -c 1M /dev/zero > /tmp/big")).output


async def test_too_many_processes_are_stopped(run, sleeper, monkeypatch):
    monkeypatch.setattr(limits, "PROCESSES", 10)
    assert (await run(f"for _ in {{1..15}}; do {sleeper} & done; wait")).stopped == "processes"
    assert not alive(sleeper)


async def test_too_much_memory_is_stopped(run, monkeypatch):
    monkeypatch.setattr(limits, "MEMORY_BYTES", 20 * limits.MB)
    ran = await run("""python3 -c 'import time; held = b"x" * 40_000_000; time.sleep(60)'""")
    assert ran.stopped == "memory"


async def test_children_end_with_their_command(run, sleeper):
    assert await run(f"{sleeper} & setsid {sleeper} & sleep 0.1; echo done") == CommandOutput(0, "done\n")
    assert not alive(sleeper)


@pytest.mark.parametrize("first", ["", "kill -STOP 0 & "], ids=["running", "suspended"])
async def test_cancelling_ends_the_command(run, sleeper, first):
    running = asyncio.create_task(run(f"setsid {sleeper} & sleep 0.05; {first}wait"))
    await until(lambda: alive(sleeper))
    await asyncio.sleep(0.2)
    running.cancel()
    with pytest.raises(asyncio.CancelledError):
        await running
    await until(lambda: not alive(sleeper))


async def test_a_command_ends_when_we_are_killed(sandbox, folder, sleeper):
    program = f"""
import asyncio, pathlib, shutil
from skillbench.sandbox.bubblewrap import Bubblewrap
asyncio.run(Bubblewrap(shutil.which("bwrap")).run({sleeper!r}, pathlib.Path({str(folder)!r}), skill=None))
"""
    us = await asyncio.create_subprocess_exec(sys.executable, "-c", program)
    await until(lambda: alive(sleeper))
    us.kill()
    await us.wait()
    await until(lambda: not alive(sleeper))


async def test_only_so_many_commands_run_at_once(run, monkeypatch):
    monkeypatch.setattr(limits, "COMMANDS_AT_ONCE", 1)
    runs = await asyncio.gather(*(run("mkdir lock && sleep 0.05 && rmdir lock") for _ in range(4)))
    assert [ran.exit_code for ran in runs] == [0] * 4
