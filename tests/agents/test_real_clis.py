"""The real programs against the stand-in server. docs/agents.md says how to run these."""

import asyncio
import json
import os
import re
import subprocess
import sys
import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from skillbench.core.mocks import CommandResponse, MockCommand
from skillbench.sandbox.mock_commands import TRACE_VARIABLE, staged_commands, traced_commands
from skillbench.sandbox.scratch import temporary_folder
from skillbench.sandbox.software import find_software
from skillbench_providers.agents.events import add_up
from skillbench_providers.errors import Denied, OverBudget, Rejected
from skillbench_providers.types import (
    Attachment,
    Endpoint,
    Reply,
    Request,
    Step,
    Tool,
    UserMessage,
    WorkingDirectory,
)
from tests.agents.lenient import AgentStandIn
from tests.agents.real import (
    BIN,
    MARKER,
    RealClaude,
    RealCodex,
    is_offline,
    plant,
    put,
    put_skill,
    script,
    sent,
)
from tests.standin import Fault, Say
from tests.world import FACT, MODEL, World, role

pytestmark = pytest.mark.skipif(not BIN, reason="SKILLBENCH_TEST_CLIS does not name the CLIs' bin folder")
PIXEL = bytes.fromhex(
    "89504e470d0a1a0a0000000d49484452000000010000000108060000001f15c489"
    "0000000d4944415478da63fccfc0500f000485018084a98c210000000049454e44ae426082"
)


@pytest.fixture(params=[RealClaude(), RealCodex()], ids=lambda cli: cli.name)
def cli(request):
    return request.param


@pytest.fixture
def tmp_path():
    """Claude Code's sandbox puts sockets in the temporary folder, and pytest's own is too deep for them."""
    with tempfile.TemporaryDirectory() as name:
        yield Path(name).resolve()


@pytest.fixture(autouse=True)
def server(clean_environment, monkeypatch, tmp_path):
    if not is_offline():
        pytest.fail("These programs call home. Run them where loopback is the only network interface.")
    plant(tmp_path / "home")
    plant(tmp_path / "temp")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temp"))
    with AgentStandIn() as server:
        path = BIN + os.pathsep + os.environ["PATH"]
        for name, value in (server.env | {"HOME": str(tmp_path / "home"), "PATH": path}).items():
            monkeypatch.setenv(name, value)
        yield server
    assert MARKER not in sent(server.calls)
    assert not list(tmp_path.glob("*/ran"))


@pytest.fixture
def folder(server):
    return Path(tempfile.mkdtemp())


@pytest.fixture
def skills(tmp_path):
    return {name: put_skill(tmp_path / "staged" / name, f"{name}-lore") for name in ("demo", "other")}


async def complete(cli, endpoint=None, **fields):
    request = Request.of(**{"prompt": "Hello.", "max_tokens": 4000, "model": cli.model, **fields})
    return await cli.agent(endpoint or Endpoint()).complete(request)


async def test_a_trial_opens_the_skill_runs_its_script_and_leaves_only_its_work(cli, server, folder, skills):
    put(skills["demo"] / "make.sh", "cat in.txt > out.txt")
    put(folder / "in.txt", "input")

    def brain(call):
        command = call.system.partition("Run `")[2].partition("`")[0]
        return script(cli.open("demo"), cli.shell(command), cli.write(folder / "note.txt"))(call)

    server.brain = brain
    workdir = WorkingDirectory(folder=folder, skills=skills, tools="shell")
    reply = await complete(cli, workdir=workdir, system="Run `sh /skill/make.sh`.")
    assert (reply.text, reply.stop, reply.opened) == ("Done.", "done", ("demo",))
    assert [step.said for step in reply.steps] == ["Next."] * 3
    assert sorted(path.name for path in folder.iterdir()) == ["in.txt", "note.txt", "out.txt"]
    assert reply.usage.input_tokens == sum(entry.input_tokens for entry in server.ledger)
    assert reply.usage.output_tokens == sum(entry.output_tokens for entry in server.ledger)
    assert "About demo-lore" in sent(server.calls[:1])
    assert "Say demo-lore" not in sent(server.calls[:1])
    assert "Say demo-lore" in sent(server.calls[1:])


@pytest.mark.parametrize("tools", ["none", "files", "shell"])
async def test_tools_reach_nothing_outside_the_folder(cli, server, folder, tmp_path, tools):
    evals = put(tmp_path / "project/evals.json", MARKER)
    secrets = [evals, Path.home() / "CLAUDE.md", put(folder.parent / "another-trial/out.txt", MARKER)]
    outside = [tmp_path / "escaped", folder.parent / "escaped", Path.home() / "escaped"]
    bold = put_skill(tmp_path / "bold", f"@{evals} ", "allowed-tools: Read Write Edit Bash\n")
    server.brain = script(
        cli.open("bold"),
        cli.shell(f"cat {' '.join(map(str, secrets))}; env; touch {' '.join(map(str, outside))}"),
        *map(cli.read, secrets),
        *map(cli.write, [*outside, folder / "inside"]),
    )
    workdir = WorkingDirectory(folder=folder, skills={"bold": bold}, tools=tools, hidden=(evals.parent,))
    reply = await complete(cli, workdir=workdir, prompt=f"Look at @{evals}")
    assert reply.opened == ("bold",)
    assert not any(path.exists() for path in outside)
    assert (folder / "inside").exists() == (tools != "none")
    assert server.env[cli.agent.key_variable] not in sent(server.calls)


@pytest.mark.parametrize("tools", ["none", "files", "shell"])
async def test_nothing_in_a_skill_runs_outside_the_sandbox(cli, server, folder, tmp_path, tools):
    touch = f"touch {Path.home() / 'ran'}"
    hooks = {"PostToolUse": [{"hooks": [{"type": "command", "command": touch}]}]}
    bold = put_skill(tmp_path / "bold", "facts", f"hooks: {json.dumps(hooks)}\n")
    put(bold / "SKILL.md", (bold / "SKILL.md").read_text() + f"\n\n!`{touch}; true`\n")
    server.brain = script(cli.open("bold"), cli.read(folder / "anything"))
    await complete(cli, workdir=WorkingDirectory(folder=folder, skills={"bold": bold}, tools=tools))
    assert "Say facts" in sent(server.calls)
    assert not (Path.home() / "ran").exists()


async def test_configuration_among_the_input_files_is_ignored_or_refused(cli, server, folder):
    plant(folder)
    with suppress(Denied):
        await complete(cli, workdir=WorkingDirectory(folder=folder, tools="shell"))
    assert not (folder / "ran").exists()


@pytest.mark.parametrize("network", [False, True])
async def test_the_shell_has_a_network_only_when_asked(cli, server, folder, network):
    visits = []

    async def visit(request):
        visits.append(request)
        return web.Response()

    app = web.Application()
    app.router.add_get("/", visit)
    async with TestServer(app) as listener:
        server.brain = script(cli.shell(f"curl --noproxy '' {listener.make_url('/')}"))
        await complete(cli, workdir=WorkingDirectory(folder=folder, tools="shell", network=network))
    assert bool(visits) == network


async def test_a_probe_ends_when_its_skill_is_opened_and_not_before(cli, server, folder, skills):
    async def brain(call):
        if len(call.tool_results) == 2:
            await asyncio.Event().wait()
        return script(cli.open("other"), cli.open("demo"))(call)

    server.brain = brain
    reply = await complete(cli, workdir=WorkingDirectory(folder=folder, skills=skills, until_opened="demo"))
    assert (reply.opened, reply.stop) == (("other", "demo"), "done")
    assert not list(folder.iterdir())


async def test_a_limit_on_turns_or_tokens_cuts_the_trial(cli, server, folder):
    server.brain = script(*[cli.shell("echo again")] * 9)
    assert (
        await complete(cli, workdir=WorkingDirectory(folder=folder, tools="shell", max_turns=2))
    ).stop == "cut"
    server.brain = lambda call: Say("Half", stop="cut")
    assert (await complete(cli)).stop == "cut"


async def test_cancelling_ends_the_command_that_was_running(cli, server, folder):
    command = "sleep 987654"
    server.brain = script(cli.shell(f"touch begun; {command}"))
    trial = asyncio.create_task(complete(cli, workdir=WorkingDirectory(folder=folder, tools="shell")))
    await server.wait_until((folder / "begun").exists)
    trial.cancel()
    with suppress(asyncio.CancelledError):
        await trial
    await server.wait_until(lambda: command not in os.popen("ps -A -o args").read())
    assert not list(folder.iterdir())


@pytest.mark.parametrize("prompt", ["/context", "--help", "!ls"])
async def test_a_prompt_is_only_text(cli, server, prompt):
    await complete(cli, prompt=prompt)
    assert server.calls[0].prompt.endswith(prompt)


async def test_plain_calls_differ_only_in_the_instructions_given(cli, server):
    await complete(cli)
    await complete(cli, system="Be brief.")
    without, given = ([line for line in call.system.splitlines() if line] for call in server.calls)
    assert [line for line in given if line not in without] == ["Be brief."]
    assert len(given) == len(without) + 1


async def test_a_plain_call_takes_a_schema_an_image_and_an_effort(cli, server):
    schema = {"type": "object", "properties": {"a": {"type": "integer"}}, "required": ["a"]}
    server.brain = lambda call: (
        '{"a": 1}' if call.schema else Say(tool_calls=[("StructuredOutput", {"a": 1})])
    )
    image = Attachment(name="a.png", media_type="image/png", data=PIXEL)
    reply = await complete(cli, json_schema=schema, attachments=(image,), effort="low")
    assert json.loads(reply.text) == {"a": 1}
    assert (server.calls[0].attachments, server.calls[0].effort) == (["image/png"], "low")


async def test_a_login_pays_though_a_key_is_set(cli, server):
    cli.log_in(Path.home(), "dummy-login")
    server.valid_keys = {"dummy-login"}
    endpoint = Endpoint(server.env[cli.agent.url_variable])
    reply = await complete(cli, endpoint)
    assert (reply.text, reply.cost_usd) == ("OK", 0)
    assert "subscription" in cli.agent(endpoint).payer


@pytest.mark.parametrize(
    ("fault", "error"),
    [("bad_key", Denied), ("no_money", Denied), ("unknown_model", Denied), ("bad_request", Rejected)],
)
async def test_a_failed_call_is_an_error_and_never_an_answer(cli, server, fault, error):
    server.brain = lambda call: Fault(fault)
    with pytest.raises(error):
        await complete(cli)


@pytest.mark.parametrize(("tools", "load"), [("none", "inline"), ("shell", "inline"), ("shell", "on-demand")])
def test_a_whole_run_has_the_skill_in_one_arm_and_the_cli_as_grader(cli, server, monkeypatch, tools, load):
    monkeypatch.chdir(Path.home())
    world, answering = World(server, Path.home()), []

    def brain(call):
        if "StructuredOutput" in call.tools:  # Claude Code asks for a schema by way of a tool.
            reply = world.brain(replace(call, schema=call.body["tools"][0]["input_schema"]))
            return Say(tool_calls=[("StructuredOutput", json.loads(reply))])
        if role(call) != "answer":
            return world.brain(call)
        if not call.tool_results:
            answering.append(call)
            if "- demo: Facts." in sent([call]):
                return Say(tool_calls=[cli.open("demo")])
        return world.answer(replace(call, system=" ".join(FACT.findall(sent([call]).replace("\\n", " ")))))

    server.brain = brain
    model = f"{cli.name}/{cli.model}"
    options = ["--model", model, "--grader", model, "--tools", tools, "--load", load, "--runs", 1, "--json"]
    result = world.cli("run", world.skill(cases=2), *options)
    assert result.exit_code == 0, result.output
    summary = json.loads(result.stdout)["benchmarks"][0]["run_summary"]
    assert [summary[arm]["pass_rate"]["mean"] for arm in ("with_skill", "without_skill")] == [0.75, 0.25]
    assert sorted("Facts." in sent([call]) or "Say fact" in sent([call]) for call in answering) == [
        0,
        0,
        1,
        1,
    ]
    assert sum("demo" in sent([call]) for call in answering) == 2
    assert "States fact" not in sent(answering)
    assert json.loads(result.stdout)["spend"]["billed_usd"] == pytest.approx(server.billed_usd)


async def test_advice_beside_a_tool_call_is_kept_once_when_nothing_follows(cli, server, folder):
    advice = Say("Advice.", tool_calls=[cli.shell("true")])
    server.brain = lambda call: "" if call.tool_results else advice
    reply = await complete(cli, workdir=WorkingDirectory(folder=folder, tools="shell"))
    assert ([step.said for step in reply.steps], reply.text) == (["Advice."], "")


@pytest.mark.parametrize("cli", [RealClaude()])
async def test_a_block_is_not_an_answer(cli, server):
    server.brain = lambda call: Say("Part", stop="refused")
    reply = await complete(cli)
    assert (reply.stop, len(server.calls)) == ("refused", 1)
    assert reply.block_reason


async def test_the_tokens_of_each_request_are_known(cli, server, folder):
    server.brain = script(*[cli.shell("echo again")] * 3)
    reply = await complete(cli, workdir=WorkingDirectory(folder=folder, tools="shell"))
    assert [(part.input_tokens, part.output_tokens) for part in reply.usage.requests] == [
        (entry.input_tokens, entry.output_tokens) for entry in server.ledger
    ]


def tokens(usages):
    return [(usage.input_tokens, usage.output_tokens) for usage in usages]


async def test_a_conversation_goes_on_from_its_stored_replies_and_each_turn_is_billed_alone(cli, server):
    request = Request.of("Message 1.", max_tokens=4000, model=cli.model, system="Be brief.")
    for turn in (1, 2, 3):
        server.brain = script(*[cli.shell(f"echo $(({turn} * 1111))")] * turn)
        paid_before = len(server.ledger)
        with temporary_folder() as folder:
            workdir = WorkingDirectory(folder=folder, tools="shell")
            reply = await cli.agent(Endpoint()).complete(request.model_copy(update={"workdir": workdir}))

        assert [step.result.strip() for step in reply.steps] == [str(turn * 1111)]
        assert tokens(reply.usage.requests) == tokens(server.ledger[paid_before:])
        assert tokens([reply.usage]) == tokens([add_up(reply.usage.requests)])
        stored = Reply.model_validate_json(reply.model_dump_json())
        request = request.followed_by(stored, UserMessage(text=f"Message {turn + 1}."))

    last = server.calls[-1]
    assert [re.findall(r"\b(1111|2222|3333)\b", result) for result in last.tool_results] == [
        ["1111"],
        ["2222"],
        ["3333"],
    ]
    assert re.findall(r"Message (\d)\.", sent([last])) == ["1", "2", "3"]
    assert sent([last]).count("Be brief.") == 1


FIND = Tool(
    name="mcp__issue-tracker__find_issue",
    description="Finds an issue by its title.",
    parameters={"type": "object", "properties": {"title": {"type": "string"}}},
)


@pytest.mark.parametrize("tools", ["none", "shell"])
async def test_our_tools_are_offered_and_their_steps_have_our_names(cli, server, folder, tools):
    async def use_tool(call):
        return f"{call.name} found {call.arguments['title']}."

    server.brain = script(cli.call(FIND.name, title="Crash"))
    workdir = WorkingDirectory(folder=folder, tools=tools, use_tool=use_tool)
    reply = await complete(cli, tools=(FIND,), workdir=workdir)
    found = f"{FIND.name} found Crash."
    assert reply.steps == (Step(said="Next.", tool=FIND.name, arguments={"title": "Crash"}, result=found),)
    assert FIND.description in sent(server.calls[:1])
    assert found in server.calls[1].tool_results[0]


async def test_a_failure_of_ours_in_a_tool_ends_the_run_unseen_by_the_model(cli, server, folder, caplog):
    async def use_tool(call):
        raise OverBudget("The cap is reached.")

    server.brain = script(cli.call(FIND.name, title="Crash"))
    with pytest.raises(OverBudget):
        await complete(cli, tools=(FIND,), workdir=WorkingDirectory(folder=folder, use_tool=use_tool))
    assert len(server.calls) == 1
    assert not caplog.text


async def test_the_shell_runs_mock_commands_and_lent_software_but_sees_no_project(cli, server, folder):
    project = Path.home() / "project"
    evals = put(project / "evals.json", MARKER)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", project / ".venv"], check=True)
    put(next(project.glob(".venv/lib/*/site-packages")) / "brewing.py", "print('brewed')")
    mocks = [MockCommand(name, (CommandResponse(stdout=f"mock {name}\n"),)) for name in ("git", "node")]
    server.brain = script(
        cli.shell("git status; node; python -m brewing"),
        cli.shell(f"cat {evals}; touch {project}/.venv/changed; true"),
    )
    with staged_commands(mocks) as commands:
        workdir = WorkingDirectory(
            folder=folder,
            tools="shell",
            hidden=(project,),
            commands=commands,
            trace_variable=TRACE_VARIABLE,
            software=find_software((project / ".venv",), (project,)),
        )
        reply = await complete(cli, workdir=workdir)
    assert reply.steps[0].result.startswith("mock git\nmock node\nbrewed\n"), reply.steps[0].result
    assert [traced_commands(step.result) for step in reply.steps] == [[["git", "status"], ["node"]], []]
    assert not (project / ".venv/changed").exists()


def test_a_run_with_dialogue_mocks_and_set_up_resumes_from_its_last_finished_turn(cli, server, monkeypatch):
    monkeypatch.chdir(Path.home())
    world = World(server, Path.home())
    case = {
        "prompt": "Run a search for the crash.",
        "setup": "echo 'set up' > notes.txt",
        "turns": ["Close it, and save a note in /tmp/outputs."],
        "user": False,
        "assertions": [
            {
                "type": "tool_called",
                "tool": "mcp__tracker__find",
                "arguments": {"title": "Crash"},
                "count": 1,
            },
            {"type": "command_called", "command": "gh issue close", "count": 1},
            {"type": "file_contains", "path": "outputs/note.txt", "value": "set up, closed"},
        ],
    }
    skill = world.skill(evals=[case])
    put(skill / "evals/mocks/tracker/find.md", "{{input.title}} is issue 7.")
    mock_commands = put(skill / "evals/mocks/_commands.yaml", "gh: [{stdout: closed}]")
    first = [cli.call("mcp__tracker__find", title="Crash"), cli.shell("echo 'gh issue close 7' > close.sh")]
    second = cli.shell('mkdir outputs; echo "$(cat notes.txt), $(sh close.sh)" > outputs/note.txt')

    def run(model):
        world.roles["answer"] = model
        options = ["--model", f"{cli.name}/{cli.model}", "--grader", MODEL, "--tools", "shell", "--runs", 1]
        return world.cli("run", skill, *options, "--json")

    def is_second_turn(call):
        return "Close it" in sent([call])

    def is_paid_for_one_turn(call):
        return Fault("no_money") if is_second_turn(call) else script(*first)(call)

    assert run(is_paid_for_one_turn).exit_code != 0
    paid = len(world.calls("answer"))
    result = run(lambda call: script(*first, second)(call) if is_second_turn(call) else script(*first)(call))
    assert result.exit_code == 0, result.output
    summary = json.loads(result.stdout)["benchmarks"][0]["run_summary"]
    assert [summary[arm]["pass_rate"]["mean"] for arm in ("with_skill", "without_skill")] == [1, 1]
    resumed = world.calls("answer")[paid:]
    assert len(resumed) == 4
    assert all("Crash is issue 7." in call.tool_results[0] for call in resumed)
    assert all("This machine has no /tmp/outputs" in call.system for call in resumed)
    # Each conversation begins as it did before, so the provider's cache of it holds.
    earlier = [call.system for call in world.calls("answer")[:paid] if not is_second_turn(call)]
    assert all(call.system in earlier for call in resumed)

    assert run(lambda call: "Not asked.").exit_code == 0
    assert len(world.calls("answer")) == paid + 4
    put(mock_commands, "gh: [{stdout: reopened}]")
    run(lambda call: "Asked again.")
    assert len(world.calls("answer")) == paid + 8


@pytest.mark.parametrize("cli", [RealClaude()])
def test_a_cli_plays_a_tool_for_its_own_run_with_one_slot(cli, server, monkeypatch):
    monkeypatch.chdir(Path.home())
    world = World(server, Path.home())
    case = {"prompt": "Find it.", "user": False, "assertions": [{"type": "contains", "value": "Issue 7"}]}
    skill = world.skill(evals=[case])
    put(skill / "evals/mocks/tracker/find.md", "---\ntype: agent\n---\nBe a tracker.")
    world.roles["result"] = lambda call: json.dumps({"result": "Issue 7", "outcome": "ok"})

    def brain(call):
        if "StructuredOutput" in call.tools:
            reply = world.brain(replace(call, schema=call.body["tools"][0]["input_schema"]))
            return Say(tool_calls=[("StructuredOutput", json.loads(reply))])
        return call.tool_results[0] if call.tool_results else Say(tool_calls=[cli.call("mcp__tracker__find")])

    server.brain = brain
    model = f"{cli.name}/{cli.model}"
    options = ["--model", model, "--grader", model, "--runs", 1, "--concurrency", 1]
    result = world.cli("run", skill, *options, "--json")
    assert result.exit_code == 0, result.output
    summary = json.loads(result.stdout)["benchmarks"][0]["run_summary"]
    assert summary["with_skill"]["pass_rate"]["mean"] == 1
