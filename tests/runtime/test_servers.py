"""Real MCP servers, and their recording as mocks."""

import json
import os
import shlex
import signal
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import psutil
import pytest

import skillbench
from skillbench.core.errors import InputError
from tests.sandbox.mocking import CASE, calling, skill_with
from tests.standin import Fault, Say
from tests.world import MODEL, fenced, tree

PROGRAM = [sys.executable, str(Path(__file__).parents[1] / "sandbox/notes_server.py")]
NOTES = f"notes={shlex.join(PROGRAM)}"
FAILING = shlex.join([sys.executable, "-c", "exit('No token')"])
ADD = "mcp__notes__notes_add"
PROCESS = ("mcp__notes__process", {})


def test_each_trial_has_its_own_server_which_gets_no_key_and_is_stopped(world, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "hush")
    results = calling(world, (ADD, {"text": "a"}), (ADD, {"text": "b"}), (ADD, {"text": ""}), PROCESS)
    world.run(skill_with(world, {}), runs=1, mcp=NOTES.replace("=", "=TOKEN=$MY_TOKEN ", 1))
    assert [each[1] for each in results] == ["Saved b. Notes so far: 2."] * 2
    for *_, refusal, process in results:
        pid, *variables = process.split()
        assert refusal.startswith("Error")
        assert {"TOKEN", "MY_TOKEN", "ANTHROPIC_API_KEY"}.intersection(variables) == {"TOKEN"}
        assert not psutil.pid_exists(int(pid))


def test_a_session_lasts_for_all_the_turns_of_a_trial(world):
    results = []

    def answer(call):
        if call.turns[-1][0] == "user":
            return Say(tool_calls=[(ADD, {"text": "a"})])
        results.append(call.tool_results[-1])
        return "Done."

    world.roles["answer"] = answer
    world.run(skill_with(world, {}, CASE | {"turns": ["Again."]}), runs=1, mcp=NOTES)
    assert results.count("Saved a. Notes so far: 2.") == 2


@pytest.mark.parametrize("turns", [[], ["Again."]])
def test_a_stopped_trial_starts_over_so_that_its_server_knows_its_calls_and_pays_for_none_twice(world, turns):
    def answer(call):
        if not call.system or len(call.tool_results) == 2:
            return " ".join(["Done.", *call.tool_results])
        if turns and call.turns[-1][0] != "user":
            return "Saved."
        return Say(tool_calls=[(ADD, {"text": "a"})])

    def outage(call, _):
        return Fault("bad_request") if call.tool_results else None

    world.roles["answer"] = answer
    world.interfere("answer", outage)
    case = CASE | {"turns": turns, "assertions": [{"type": "contains", "value": "Notes so far: 2."}]}
    command = ("run", skill_with(world, {}, case), "--model", MODEL, "--runs", 1, "--mcp", NOTES)
    assert world.cli(*command).exit_code == 3

    world.roles["answer"] = answer
    world.server.calls.clear()
    assert world.cli(*command).exit_code == 0
    assert skillbench.report("demo").benchmarks[0].lift.estimate == 1
    assert all(call.tool_results for call in world.calls("answer"))


def test_each_trial_has_its_own_scratch_folder(world):
    results = calling(world, ("mcp__notes__claim", {}))
    world.run(skill_with(world, {}), runs=1, mcp=NOTES.replace("=", "=FOLDER={scratch}/mine ", 1))
    assert results == [["Made."]] * 2


def test_a_server_is_reached_over_http_with_its_headers(world, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "hush")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with subprocess.Popen([*PROGRAM, str(port)]) as server:
        try:
            while server.poll() is None and not psutil.Process(server.pid).net_connections():
                time.sleep(0.1)
            results = calling(world, ("mcp__notes__header", {"name": "authorization"}))
            option = f'notes=http://127.0.0.1:{port}/mcp "Authorization: Bearer $MY_TOKEN"'
            world.run(skill_with(world, {}), runs=1, mcp=option)
        finally:
            server.kill()
    assert results == [["Bearer hush"]] * 2


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"mcp": "notes=no-such-program-here"}, "notes failed"),
        ({"mcp": f"notes={FAILING}"}, "No token"),
        ({"mcp": "npx server --token=hush"}, "needs a name"),
        ({"mcp": "notes=TOKEN=$NOT_SET_ANYWHERE server"}, "NOT_SET_ANYWHERE is not set"),
        ({"mcp": [NOTES, NOTES]}, "same name"),
        ({"record_mocks": True}, "no server to record"),
    ],
)
def test_a_server_that_cannot_start_costs_nothing(world, options, complaint):
    with pytest.raises(InputError, match=complaint) as raised:
        world.run(skill_with(world, {}), **options)
    assert "hush" not in str(raised.value)
    assert not world.server.calls


def test_a_server_that_dies_leaves_the_trial_unscored_and_nothing_recorded(world):
    results = calling(world, ("mcp__notes__crash", {}))
    skill = skill_with(world, {})
    ran = world.cli("run", skill, "--model", MODEL, "--runs", 1, "--mcp", NOTES, "--record-mocks")
    assert ran.exit_code != 0
    assert "MCP server notes failed" in " ".join(ran.output.split())
    assert not results
    assert not world.calls("verdicts")
    assert not (skill / "evals/mocks").exists()


def test_a_recording_holds_the_calls_of_an_earlier_run_and_replays_with_no_server(world):
    results = calling(world, (ADD, {"text": "{{input.weight}}", "weight": 0.5}), PROCESS)
    skill = skill_with(world, {})
    world.run(skill, runs=1, mcp=NOTES)
    real_tools = world.calls("answer")[-1].body["tools"]
    world.run(skill, runs=1, mcp=NOTES, record_mocks=True)
    assert len(results) == 2

    recorded = tree(skill)
    with pytest.raises(InputError, match="has mocks already"):
        world.run(skill, runs=1, mcp=NOTES, record_mocks=True)
    assert tree(skill) == recorded

    world.roles["result"] = lambda call: json.dumps({"result": "played", "outcome": "ok"})
    world.run(skill, runs=1)
    assert results[2:] == [["Saved {{input.weight}}. Notes so far: 1.", "played"]] * 2
    assert results[0][1] in fenced(world.calls("result")[0], "server")[0]
    replayed_tools = world.calls("answer")[-1].body["tools"]
    assert sorted(map(json.dumps, replayed_tools)) == sorted(map(json.dumps, real_tools))


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_ctrl_c_stops_the_servers(world):
    pids = []
    has_started = threading.Event()
    may_end = threading.Event()

    def answer(call):
        if not call.tool_results:
            return Say(tool_calls=[PROCESS])
        pids.append(int(call.tool_results[0].split()[0]))
        has_started.set()
        return Say(tool_calls=[PROCESS], until=may_end.is_set)

    world.roles["answer"] = answer
    command = world.spawn("run", skill_with(world, {}), "--model", MODEL, "--runs", 1, "--mcp", NOTES)
    assert has_started.wait(120)
    command.send_signal(signal.SIGINT)
    may_end.set()
    _, errors = command.communicate()
    assert command.returncode == 130
    assert "Traceback" not in errors
    assert not any(map(psutil.pid_exists, pids))


@pytest.mark.skipif("MCP_SERVER_TIME" not in os.environ, reason="needs the path of PyPI's mcp-server-time")
def test_a_published_server_is_recorded_and_replayed(world):
    arguments = {"source_timezone": "UTC", "time": "12:00", "target_timezone": "Asia/Tokyo"}
    results = calling(world, ("mcp__time__convert_time", arguments))
    skill = skill_with(world, {})
    world.run(skill, runs=1, mcp=f"time={os.environ['MCP_SERVER_TIME']}", record_mocks=True)
    world.run(skill, runs=1)
    assert "21:00" in results[0][0]
    assert results == [results[0]] * 4
