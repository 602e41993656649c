import json
import signal
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from itertools import cycle

import httpx
import pytest

import skillbench
from skillbench.viewer.review import by_feedback_key
from skillbench.viewer.server import SaveRequest, Server
from tests.viewer.samples import feedback_in, scored, stored
from tests.world import tree


@pytest.fixture
def folder(tmp_path):
    return stored(tmp_path / "iteration-1")


def ask(server, method="GET", path="/", body=None, token=None, **headers):
    connection = HTTPConnection(*server.server_address)
    headers = {"Origin": "http://{}:{}".format(*server.server_address)} | headers
    prefix = f"/{server.token}" if token is None else token
    connection.request(method, prefix + path, body, {name: value for name, value in headers.items() if value})
    with connection.getresponse() as reply:
        reply.read()
        return reply.status


def save_request(folder, case, **review):
    (key,) = by_feedback_key(skillbench.report(folder).entries)
    review = {"run_id": f"eval-{case}", "timestamp": "2026-01-01T00:00:00Z", **review}
    return json.dumps({"key": key, "edits": {"reviews": [review]}})


def test_only_the_printed_address_reads_and_writes(serve, folder):
    server, other, before = serve(folder), serve(folder), tree(folder)
    note = save_request(folder, case="one", feedback="x")
    for token in ("", f"/{other.token}", f"/{server.token[:-1]}"):
        assert ask(server, token=token) == ask(server, "POST", "/feedback", note, token) == 403
    assert tree(folder) == before


def test_it_listens_on_loopback_and_takes_the_next_port_if_its_own_is_held(serve, folder):
    with socket.create_server(("127.0.0.1", 0)) as holder:
        held = holder.getsockname()[1]
        host, port = serve(folder, held).server_address
    assert (host, port > held) == ("127.0.0.1", True)


def test_it_serves_its_page_and_no_file(serve, folder):
    server = serve(folder)
    assert ask(server, Origin=None) == ask(server, Host="localhost:8000", Origin=None) == 200
    assert {ask(server, path=path) for path in ("/benchmark.json", "/../iteration-1/", "/feedback")} == {404}


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.invalid", "Origin": "http://other.invalid"},
        {"Host": "localhost.other.invalid", "Origin": "http://localhost.other.invalid"},
        {"Origin": "http://other.invalid"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
)
def test_another_site_can_neither_read_nor_write(serve, folder, headers):
    server, before = serve(folder), tree(folder)
    assert ask(server, **headers) == 403
    assert ask(server, "POST", "/feedback", save_request(folder, case="one", feedback="x"), **headers) == 403
    assert tree(folder) == before


def test_a_faulty_request_writes_nothing(serve, folder):
    server, before = serve(folder), tree(folder)

    def post(body, **headers):
        return ask(server, "POST", "/feedback", body, **headers)

    assert post(save_request(folder, case="one", feedback="x"), Origin=None) == 403
    assert post(None, **{"Content-Length": "1000001"}) == 413
    assert post(None, **{"Content-Length": "-1"}) == 411
    assert post("{") == post(save_request(folder, case="one", approved="x")) == 400
    assert post(save_request(folder, case="../other", feedback="x")) == 409
    assert post(json.dumps({"key": "other", "edits": {}})) == 409
    assert tree(folder) == before


def test_an_edit_keeps_what_other_tools_and_tabs_stored(serve, folder):
    server, theirs = serve(folder), {"run_id": "eval-one-with_skill", "feedback": "Theirs.", "mood": "ok"}
    (folder / "feedback.json").write_text(json.dumps({"reviews": [theirs], "tool": "other"}))
    for edit in ({"feedback": "Mine."}, {"approved": True}):
        assert ask(server, "POST", "/feedback", save_request(folder, case="one", **edit)) == 200
    saved = feedback_in(folder)
    kept, mine = saved["reviews"]
    assert (kept, saved["tool"], mine["feedback"], mine["approved"]) == (theirs, "other", "Mine.", True)


def test_edits_that_reach_two_servers_together_are_all_kept(serve, tmp_path):
    cases = {f"case{number}": ("1", "0") for number in range(20)}
    folder = stored(tmp_path / "iteration-1", scored(**cases))
    servers = cycle([serve(folder), serve(folder)])
    bodies = [save_request(folder, case=case, approved=True) for case in cases]
    with ThreadPoolExecutor(5) as pool:
        assert set(
            pool.map(lambda server, body: ask(server, "POST", "/feedback", body), servers, bodies)
        ) == {200}
    assert feedback_in(folder)["status"] == "complete"


def test_a_damaged_file_is_not_overwritten(serve, folder):
    server, note = serve(folder), save_request(folder, case="one", feedback="x")
    (folder / "feedback.json").write_text("{half")
    assert ask(server, "POST", "/feedback", note) == 409
    assert (folder / "feedback.json").read_text() == "{half"


def test_feedback_on_a_sweep_goes_into_the_folder_of_its_model(world, serve):
    outcome = world.run(model=["anthropic/claude-sonnet-4-6", "anthropic/claude-haiku-4-5"], runs=1)
    first, second = (entry.folder for entry in outcome.report.entries)
    note = save_request(second, case=outcome.benchmarks[1].cases[0].eval_name, feedback="x")
    assert ask(serve(outcome.folder), "POST", "/feedback", note) == 200
    assert [len(feedback_in(folder)["reviews"]) for folder in (first, second)] == [0, 1]


@pytest.mark.skipif(sys.platform == "win32", reason="It has no SIGINT to send.")
def test_the_command_prints_its_address_and_stops_quietly(world, folder):
    with world.spawn("view", folder, "--port", 0) as process:
        try:
            assert "Benchmark of demo" in httpx.get(process.stdout.readline().strip()).text
            process.send_signal(signal.SIGINT)
            assert process.wait(20) == 0
        finally:
            process.kill()


def test_the_stored_page_holds_what_was_saved_once_the_server_stops(world, monkeypatch):
    outcome = world.run(runs=1)
    (theirs := outcome.folder.with_name("report.html")).write_text("The user's.")

    def serve_forever(server):
        server.app.save(
            SaveRequest.model_validate_json(save_request(outcome.folder, "1", feedback="SAVED NOTE"))
        )

    monkeypatch.setattr(Server, "serve_forever", serve_forever)
    skillbench.view(outcome.folder, port=0)
    assert "SAVED NOTE" in (outcome.folder / "report.html").read_text(encoding="utf-8")
    assert theirs.read_text() == "The user's."
