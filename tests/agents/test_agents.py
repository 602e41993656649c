import asyncio
import json
import os
import subprocess
import tomllib
from pathlib import Path

import pytest

from skillbench_providers.agents.events import add_up
from skillbench_providers.errors import Denied, Rejected, Throttled, Unavailable
from skillbench_providers.pricing import Prices
from skillbench_providers.types import Attachment, Reply, Request, Tool, Usage, UserMessage, WorkingDirectory
from tests.agents.fakes import FakeClaude, FakeCodex
from tests.agents.real import put, put_skill
from tests.world import tree

pytestmark = pytest.mark.skipif(os.name == "nt", reason="The fake CLIs are shell scripts")
only_claude = pytest.mark.parametrize("cli", [FakeClaude], indirect=True)
only_codex = pytest.mark.parametrize("cli", [FakeCodex], indirect=True)


@pytest.fixture(params=[FakeClaude, FakeCodex])
def cli(request, tmp_path, monkeypatch, clean_environment):
    for name, folder in {"PATH": tmp_path / "bin", "HOME": tmp_path / "home"}.items():
        folder.mkdir()
        monkeypatch.setenv(name, str(folder))
    monkeypatch.setenv(request.param.key, "dummy-key")
    return request.param(tmp_path / "bin")


@pytest.fixture
def workdir(tmp_path):
    put(tmp_path / "workdir/in.txt", "input")
    skills = {name: put_skill(tmp_path / name, "facts") for name in ("demo", "other")}
    return WorkingDirectory(folder=tmp_path / "workdir", skills=skills, tools="shell")


def probing(workdir):
    return workdir.model_copy(update={"until_opened": "demo"})


def is_running(pid):
    state = subprocess.run(["/bin/ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    return state.strip()[:1] not in ("", "Z")


async def test_a_trial_reports_its_steps_the_skills_opened_and_inclusive_usage(cli, workdir):
    cli.plan(events=[*cli.start(), *cli.open("demo"), *cli.shell("ls", "in.txt"), *cli.answer("Done.")])
    reply = await cli.complete(workdir=workdir)
    assert (reply.text, reply.stop, reply.opened, reply.cost_usd) == ("Done.", "done", ("demo",), None)
    step = reply.steps[1]
    assert (step.said, step.arguments, step.result) == ("Next.", {"command": "ls"}, "in.txt")
    assert add_up([reply.usage]) == Usage(
        input_tokens=100, output_tokens=9, cache_read_tokens=20, cache_write_tokens=10, reasoning_tokens=4
    )


async def test_skills_are_installed_for_the_run_alone_and_instructions_say_where(cli, workdir):
    await cli.complete(
        workdir=workdir, system="<skill>Run /skill/a.py in /skill. Not ./skill or /skills.</skill>"
    )
    place = f"{cli.seen['config']}/skills/demo"
    assert "skills/demo/SKILL.md" in cli.seen["files"]
    assert f"<skill>Run {place}/a.py in {place}. Not ./skill or /skills.</skill>" in str(cli.seen["files"])
    assert not Path(cli.seen["config"]).exists()
    assert [path.name for path in workdir.folder.iterdir()] == ["in.txt"]


async def test_a_skill_cannot_be_installed_outside_the_temporary_home(cli, workdir):
    with pytest.raises(Rejected):
        await cli.complete(
            workdir=workdir.model_copy(update={"skills": {"../../up": workdir.skills["demo"]}})
        )


async def test_the_prompt_goes_by_standard_input(cli):
    await cli.complete(prompt="--help")
    assert "--help" in cli.seen["input"]
    assert "--help" not in cli.seen["arguments"]


async def test_a_login_pays_and_the_stray_key_and_its_address_stay_behind(cli, monkeypatch):
    monkeypatch.setenv(cli.url, "http://127.0.0.1:1")
    cli.log_in()
    assert (await cli.complete()).cost_usd == 0
    assert "subscription" in cli.model.payer
    assert "dummy-key" not in str(cli.seen)
    assert "127.0.0.1:1" not in str(cli.seen)


async def test_without_a_login_its_own_key_pays_and_no_other_secret_is_passed(cli, monkeypatch):
    monkeypatch.setenv(cli.url, "http://127.0.0.1:1")
    monkeypatch.setenv("GEMINI_API_KEY", "not-for-it")
    await cli.complete()
    assert cli.model.payer.startswith(f"billed to the key in {cli.key}, at 127.0.0.1:1")
    assert "dummy-key" in cli.seen["env"].values()
    assert "dummy-key" not in str([cli.seen["files"], cli.seen["arguments"]])
    assert "not-for-it" not in str(cli.seen)


async def test_the_check_says_what_to_type(cli, monkeypatch):
    async def complaint():
        with pytest.raises(Denied) as denial:
            await cli.model.connect().check("some-model")
        return str(denial.value)

    monkeypatch.delenv(cli.key)
    assert not cli.model.lacks_key
    assert "login`" in await complaint()
    cli.plan(version="0.99.0")
    assert f"{cli.command} update" in await complaint()
    cli.program.unlink()
    assert "npm install -g" in await complaint()
    assert "not installed" in cli.model.payer


async def test_a_probe_ends_at_its_skill_and_not_at_another(cli, workdir):
    cli.plan(events=[*cli.shell("ls", ""), *cli.open("other"), *cli.open("demo"), *cli.answer("Too late.")])
    reply = await cli.complete(workdir=probing(workdir))
    assert (reply.opened, reply.text, reply.stop) == (("other", "demo"), "", "done")


async def test_a_crash_is_an_error_and_the_next_attempt_finds_the_folder_as_it_was(cli, workdir):
    before = tree(workdir.folder)
    cli.plan(events=cli.open("other"), writes={"in.txt": "spoilt", "half.txt": ""}, code=1, complaint="Boom")
    with pytest.raises(Unavailable, match="Boom") as failure:
        await cli.complete(workdir=probing(workdir))
    assert failure.value.maybe_billed
    assert tree(workdir.folder) == before


async def test_a_cli_that_refuses_its_options_stops_the_run(cli):
    cli.plan(events=[], code=2, complaint="unknown option")
    with pytest.raises(Denied, match="unknown option"):
        await cli.complete()


@pytest.mark.parametrize(
    ("words", "status", "error"),
    [
        ("Invalid API key", 401, Denied),
        ("You've hit your usage limit.", 429, Denied),
        ("You've hit your weekly limit · resets 3pm", 429, Denied),
        ("Not logged in · Please run /login", None, Denied),
        ("Rate limit reached for requests", 429, Throttled),
        ("Overloaded", 529, Unavailable),
        ("stream disconnected before completion", None, Unavailable),
        ("Prompt is too long", 400, Rejected),
    ],
)
async def test_a_failure_is_classified_and_never_an_answer(cli, words, status, error):
    cli.plan(events=cli.failure(words, status))
    with pytest.raises(error):
        await cli.complete()


async def test_an_answer_that_reaches_the_token_limit_is_cut(cli):
    cli.plan(events=[*cli.cut(), *cli.answer("the rest")])
    reply = await cli.complete()
    assert (reply.text, reply.stop) == ("Half", "cut")


async def test_cancelling_kills_a_stubborn_cli_and_its_child(cli):
    cli.plan(events=[], hangs=True)
    call = asyncio.create_task(cli.complete())
    while not (cli.folder / "seen.json").exists() and not call.done():
        await asyncio.sleep(0.01)
    call.cancel()
    with pytest.raises(asyncio.CancelledError):
        await call
    assert not any(map(is_running, cli.seen["pids"]))


@only_claude
@pytest.mark.parametrize(
    "loaded",
    [
        {"skills": ["mine"]},
        {"mcp_servers": [{"name": "mine"}]},
        {"plugins": [{"name": "mine", "path": "/p"}]},
    ],
)
async def test_claude_code_is_refused_when_it_loads_something_else(cli, workdir, loaded):
    cli.plan(events=[*cli.start(**loaded), *cli.answer("Hi.")])
    with pytest.raises(Denied, match="loaded mine"):
        await cli.complete(workdir=workdir)


@only_claude
@pytest.mark.parametrize("output", ["Exit code 1\nbwrap: No permissions", "Sandbox is required but failed"])
async def test_claude_code_is_refused_when_its_sandbox_fails(cli, workdir, output):
    cli.plan(events=[*cli.shell("ls", output), *cli.answer("I could not.")])
    with pytest.raises(Denied, match="sandbox does not start"):
        await cli.complete(workdir=workdir)


@only_claude
async def test_a_skill_cannot_grant_itself_tools(cli, workdir):
    put_skill(workdir.skills["demo"], "allowed-tools", "allowed-tools: Write\n")
    await cli.complete(workdir=workdir)
    assert "\nignored-tools: Write\n---\nSay allowed-tools." in cli.seen["files"]["skills/demo/SKILL.md"]
    put_skill(workdir.skills["demo"], "facts", '"allowed\\x2dtools": Write\n')
    with pytest.raises(Rejected):
        await cli.complete(workdir=workdir)


@only_claude
async def test_a_probe_that_ends_early_still_counts_its_turns_and_names_the_model(cli, workdir):
    cli.plan(events=[*cli.open("other"), *cli.open("demo")])
    reply = await cli.complete(workdir=probing(workdir))
    assert (add_up([reply.usage]), reply.model) == (
        Usage(input_tokens=30, output_tokens=14, cache_read_tokens=10),
        "served-1",
    )


@only_claude
@pytest.mark.parametrize(
    ("ending", "stop"),
    [({"subtype": "error_max_turns"}, "cut"), ({"stop_reason": "refusal", "result": "API Error"}, "refused")],
)
async def test_a_turn_limit_and_a_refusal_are_replies(cli, ending, stop):
    cli.plan(events=cli.result(is_error=True, **ending))
    assert (await cli.complete()).stop == stop


@only_claude
async def test_structured_output_is_the_text(cli):
    cli.plan(events=cli.result(result="Here you are.", structured_output={"a": 1}))
    assert json.loads((await cli.complete(json_schema={"type": "object"})).text) == {"a": 1}


@only_codex
@pytest.mark.parametrize(
    ("fault", "error"),
    [
        ({"strangers": ["mine"]}, Denied),
        ({"sandbox_error": "bwrap: No permissions"}, Denied),
        ({"unlisted": ["demo"]}, Rejected),
    ],
)
async def test_codex_is_not_started_on_a_trial_that_would_mislead(cli, workdir, fault, error):
    cli.plan(**fault)
    with pytest.raises(error):
        await cli.complete(workdir=workdir)
    assert not (cli.folder / "seen.json").exists()


@only_codex
async def test_a_login_in_the_keyring_is_not_passed_over_for_a_key(cli):
    cli.log_in()
    (Path.home() / ".codex/auth.json").unlink()
    with pytest.raises(Denied, match="keyring"):
        await cli.complete()


@only_codex
async def test_failing_to_read_a_skill_does_not_open_it(cli, workdir):
    cli.plan(events=[*cli.shell("cat demo/SKILL.md", "No such file", code=1), *cli.answer("Hi.")])
    assert (await cli.complete(workdir=workdir, prompt="Use $other.")).opened == ("other",)


@only_codex
async def test_any_instructions_survive_the_configuration_file(cli):
    system = 'A "quote", a \\, a\nline, \x7f, \x00 and 🙂'
    await cli.complete(system=system)
    assert tomllib.loads(cli.seen["files"]["config.toml"])["instructions"] == system


async def test_every_message_that_the_user_would_read_is_kept(cli, workdir):
    cli.plan(events=[*cli.say("First."), *cli.shell("ls", ""), *cli.say("Advice."), *cli.answer("Logged.")])
    reply = await cli.complete(workdir=workdir)
    assert (reply.steps[0].said, reply.text) == ("First.\n\nNext.", "Advice.\n\nLogged.")


@only_codex
async def test_commentary_is_left_out_of_a_reply_that_follows_a_schema(cli):
    cli.plan(events=[*cli.say("Let me see."), *cli.answer('{"a": 1}')])
    assert (await cli.complete(json_schema={"type": "object"})).text == '{"a": 1}'


@only_claude
@pytest.mark.parametrize(("details", "reason"), [({"category": "cyber"}, "cyber"), (None, "refusal")])
async def test_a_block_in_claude_code_keeps_its_category(cli, details, reason):
    *turn, ending = cli.turn({"type": "text", "text": "Part"}, stop="refusal")
    ending["event"]["delta"]["stop_details"] = details
    cli.plan(events=[*turn, ending, *cli.answer("I cannot help.")])
    reply = await cli.complete()
    assert (reply.stop, reply.block_reason, reply.usage.output_tokens) == ("refused", reason, 7)


@only_codex
@pytest.mark.parametrize(
    ("message", "reason"),
    [
        ("Incomplete response returned, reason: content_filter", "content_filter"),
        ('{"error": {"code": "bio_policy"}}', "bio_policy"),
        ("Invalid prompt: your prompt was flagged", "flagged"),
    ],
)
async def test_a_block_in_codex_keeps_its_category(cli, message, reason):
    cli.plan(events=cli.failure(message))
    reply = await cli.complete()
    assert (reply.stop, reply.block_reason) == ("refused", reason)


@only_claude
async def test_a_label_is_sent_just_before_its_image(cli):
    await cli.complete(attachments=(Attachment(name="a.png", media_type="image/png", data=b"", label="A"),))
    label, image, _ = json.loads(cli.seen["input"])["message"]["content"]
    assert (label["text"], image["type"]) == ("A", "image")


@pytest.mark.parametrize(
    "prices", [Prices("claude-haiku-5-5", "anthropic"), Prices("gpt-6.1-terra", "openai")]
)
async def test_short_requests_are_not_priced_as_one_long_one(cli, prices):
    cli.plan_requests(40, input_tokens=20_000)
    usage = Usage.model_validate_json((await cli.complete()).usage.model_dump_json())
    one = Usage(input_tokens=20_000, cache_read_tokens=5, output_tokens=7)
    assert prices.bill(usage) == pytest.approx(40 * prices.bill(one))
    assert prices.list_price(usage) == pytest.approx(40 * prices.list_price(one))
    assert prices.bill(usage) < prices.bill(add_up([usage]))


@only_codex
async def test_a_later_message_resumes_the_session_at_its_old_path_and_is_billed_alone(cli, workdir):
    session = "01a2d535-072c-75d3-afb0-ee2307bc9e9d"
    header = {"type": "session_meta", "payload": {"id": session, "timestamp": "2027-01-02T07:02:35Z"}}
    counts = {"input_tokens": 40, "cached_input_tokens": 0, "output_tokens": 2}
    counts |= {"cache_write_input_tokens": 0, "reasoning_output_tokens": 0}
    record = {"type": "token_usage_record", "payload": {"usage": counts}}
    log = f"{json.dumps(header)}\n{json.dumps(record)}\n"
    cli.plan(session_log=log)
    first = await cli.complete(workdir=workdir)
    config = cli.seen["config"]

    cli.plan(session_log="")
    request = Request.of("Hello.", max_tokens=100, workdir=workdir).followed_by(
        first, UserMessage(text="More.")
    )
    second = await cli.model.connect().complete(request)
    assert cli.seen["arguments"][:3] == ["exec", "resume", session]
    assert (cli.seen["input"], cli.seen["config"]) == ("More.", config)
    assert log in cli.seen["files"].values()
    assert (second.usage.input_tokens, second.usage.output_tokens) == (60, 7)


async def test_a_reply_without_its_session_is_not_continued_as_if_nothing_came_before(cli):
    request = Request.of("Hello.", max_tokens=100).followed_by(Reply(text="Hi."), UserMessage(text="More."))
    with pytest.raises(Rejected, match="--fresh"):
        await cli.model.connect().complete(request)


@only_claude
async def test_a_run_stops_if_our_tools_did_not_load(cli, workdir):
    tool = Tool(name="mcp__pantry__find", description="Finds.", parameters={"type": "object"})
    cli.plan(events=[*cli.start(mcp_servers=[{"name": "pantry", "status": "failed"}]), *cli.answer("Hi.")])
    with pytest.raises(Denied, match="did not load the tools of pantry"):
        await cli.complete(tools=(tool,), workdir=workdir.model_copy(update={"use_tool": asyncio.sleep}))


async def test_each_installed_skill_finds_its_own_folder(cli, workdir):
    put(workdir.skills["other"] / "notes.md", "Run /skill/a.py.")
    await cli.complete(workdir=workdir)
    assert cli.seen["files"]["skills/other/notes.md"] == f"Run {cli.seen['config']}/skills/other/a.py."
