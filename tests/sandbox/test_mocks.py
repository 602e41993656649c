"""Mock tools and mock commands, from the user's files to what the model is sent."""

import json
import re
import shutil
from pathlib import Path

import pytest

import skillbench
from skillbench.core.errors import InputError
from skillbench.sandbox.mock_commands import traced_commands
from skillbench.sandbox.tool_names import mcp_tools_named_in, same_tool
from skillbench.sandbox.tool_specs import mcp_tool_spec
from tests.planning.test_gate import git
from tests.sandbox.mocking import CASE, calling, skill_with
from tests.solvers.test_tools import needs_sandbox
from tests.standin import Say
from tests.world import MODEL, fenced, tree

FIND = "mcp__pantry__find"
PANTRY = {
    "mocks/pantry/find.md": "{{input.item.name}} x{{ input.count }}: {{file:fixtures/{input.shelf}.txt}}",
    "mocks/pantry/fixtures/top.txt": "three {{input.count}} left",
    "mocks/pantry/find.responses.yaml": """
- {match: {count: 1.50}, result: half}
- {match_regex: {shelf: ^cellar}, result: locked, error: true}
""",
}


def test_both_arms_get_the_results_that_fit_their_arguments(world):
    results = calling(
        world,
        (FIND, {"item": {"name": "rice"}, "count": 2, "shelf": "top"}),
        (FIND, {"count": 1.5}),
        (FIND, {"shelf": "cellar 2"}),
        (FIND, {"shelf": "../../../evals"}),
    )
    world.run(skill_with(world, PANTRY), runs=1)
    missing = "Error: nothing was found for these arguments."
    assert results == [["rice x2: three {{input.count}} left", "half", "Error: locked", missing]] * 2
    assert not any("three" in call.system + call.prompt for call in world.calls("answer"))


def test_a_case_overrides_a_mock_and_keeps_the_schema_of_the_suite(world):
    schema = {
        "type": "object",
        "properties": {"kilos": {"type": "number", "minimum": 0.5}},
        "required": ["kilos"],
    }
    files = {
        "mocks/pantry/find.md": "plenty",
        "mocks/pantry/_tools.json": {
            "tools": [{"name": "find", "description": "Looks.", "inputSchema": schema}]
        },
        "soup/mocks/pantry/find.md": "---\nerror: true\n---\nnone",
    }
    results = calling(world, (FIND, {}), (FIND, {"kilos": 1}))
    world.run(skill_with(world, files, CASE, CASE | {"id": "stew"}), runs=1)
    assert sorted(each[1] for each in results) == ["Error: none", "Error: none", "plenty", "plenty"]
    assert {each[0] for each in results} == {"Error: these arguments are required: kilos."}
    for call in world.calls("answer"):
        (tool,) = (tool for tool in call.body["tools"] if tool["name"] == FIND)
        assert (tool["description"], tool["input_schema"]) == ("Looks.", schema)


def test_a_tool_with_only_a_schema_is_offered_in_the_case_that_mocks_it(world):
    files = {
        "mocks/pantry/_tools.json": [
            {"name": "find", "inputSchema": {"properties": {"kilos": {}}, "required": ["kilos"]}},
            {"name": "add"},
        ],
        "soup/mocks/pantry/find.md": "plenty",
    }
    results = calling(world, (FIND, {}))
    world.run(skill_with(world, files), runs=1)
    assert results == [["Error: these arguments are required: kilos."]] * 2
    assert "mcp__pantry__add" not in world.calls("answer")[0].tools


def test_only_a_changed_mock_draws_new_answers(world):
    results = calling(world, (FIND, {"shelf": "top"}))
    skill = skill_with(world, PANTRY)
    world.run(skill, runs=1)
    world.run(skill, runs=1)
    assert len(results) == 2
    (skill / "evals/mocks/pantry/fixtures/top.txt").write_text("empty", encoding="utf-8")
    world.run(skill, runs=1)
    assert results[2:] == [[" x: empty"]] * 2


def test_a_change_to_a_mock_alone_is_measured_as_a_change(world):
    skill = skill_with(world, PANTRY)
    git("init")
    git("add", ".")
    git("commit", "-m", "Add the skill")
    assert not world.run(skill, runs=1, changed_since="HEAD").benchmarks
    (skill / "evals/mocks/pantry/fixtures/top.txt").write_text("empty", encoding="utf-8")
    assert world.run(skill, runs=1, changed_since="HEAD").benchmarks


def test_mocks_for_a_case_that_does_not_exist_get_a_warning(world):
    (found,) = skillbench.validate(skill_with(world, {"suop/mocks/pantry/find.md": "none"})).skills
    assert "No case has the id or name 'suop'" in str(found.warnings)


@pytest.mark.parametrize(
    "name", ["commands.yaml", "pantry/tools.json", "pantry/find.response.yaml", "find.md"]
)
def test_a_file_that_is_nearly_a_mock_gets_a_warning(world, name):
    (found,) = skillbench.validate(skill_with(world, PANTRY | {f"mocks/{name}": "[]"})).skills
    assert "not read as a mock" in str(found.warnings)


def test_a_model_plays_a_tool_from_the_earlier_calls_and_knows_no_arm(world):
    files = {
        "mocks/pantry/_server.md": "---\ntype: agent\ntools: [find, add]\n---\nBe {{file:role.txt}}.",
        "mocks/pantry/role.txt": "a pantry",
        "mocks/pantry/add.md": "Added {{input.item}}",
    }
    world.roles["result"] = lambda call: json.dumps({"result": fenced(call, "earlier")[0], "outcome": "ok"})
    results = calling(world, ("mcp__pantry__add", {"item": "salt"}), (FIND, {}))
    outcome = world.run(skill_with(world, files), runs=1)
    assert [each[1] for each in results] == ['mcp__pantry__add {"item": "salt"}\nAdded salt'] * 2
    assert not any("fact-" in call.system + call.prompt for call in world.calls("result"))
    assert fenced(world.calls("result")[0], "server") == ["Be a pantry."]
    assert outcome.spend.calls == len(world.server.calls)


def test_a_player_that_aborts_fails_the_trial(world):
    world.roles["result"] = lambda call: json.dumps({"result": "It deleted.", "outcome": "abort"})
    calling(world, (FIND, {}))
    mock = "---\ntype: agent\nabort_when: It deletes.\n---\nBe a pantry."
    benchmark = world.benchmark(skill_with(world, {"mocks/pantry/find.md": mock}), runs=1)
    assert [each.passed for run in benchmark.runs for each in run.expectations] == [False, False]


def test_a_player_that_cannot_be_read_leaves_the_trial_unscored(world):
    world.roles["result"] = lambda call: "Certainly!"
    results = calling(world, (FIND, {}))
    skill = skill_with(world, {"mocks/pantry/find.md": "---\ntype: agent\n---\nBe a pantry."})
    ran = world.cli("run", skill, "--model", MODEL, "--runs", 1)
    assert ran.exit_code != 0
    assert "gave no readable reply" in " ".join(ran.output.split())
    assert not results


@pytest.mark.parametrize(
    ("arguments", "is_rejected"),
    [
        ({"item": "Rice", "size": "big", "box": {"count": 2}}, False),
        ({"item": "beans", "size": "big", "box": {"count": 2}}, True),
        ({"item": "rice", "size": "huge", "box": {"count": 2}}, True),
        ({"item": "rice", "size": "big", "box": {"count": True}}, True),
        ({"item": "rice", "size": "big"}, True),
    ],
)
def test_a_call_that_breaks_expect_fails_its_trial(world, arguments, is_rejected):
    mock = "---\nexpect:\n  item: /^rice/i\n  size: [big, small]\n  box.count: number\n---\nfound"
    results = calling(world, (FIND, arguments))
    benchmark = world.benchmark(skill_with(world, {"mocks/pantry/find.md": mock}), runs=1)
    assert any(each.passed for run in benchmark.runs for each in run.expectations) is not is_rejected
    assert ["rejected" in each[0] for each in results] == [is_rejected] * 2
    assert bool(world.calls("verdicts")) is not is_rejected
    assert skillbench.estimate("demo", model=MODEL, runs=1).calls == 0


@pytest.mark.parametrize(
    ("name", "content", "complaint"),
    [
        ("pantry/find.md", "---\ntype: agnet\n---\nx", "type: Input should be"),
        ("pantry/find.md", "---\nexpects: {a: b}\n---\nx", "expects: `expects` is not a known key"),
        ("pantry/find.md", "---\nexpect: {a: /(/}\n---\nx", "expect.a: '(' is not a valid"),
        ("pantry/find.md", "---\ntype: fixed\nexpect: a: b\n---\nx", "line 3"),
        ("pantry/find.md", "---\ntype: agent\nBe a pantry.", "line 1: The frontmatter has no end"),
        ("pantry/find.md", "---\ntype: agent\n---\n", "no instructions"),
        ("pantry/find.md", "---\nabort_when: ever\n---\nx", "abort_when: "),
        ("pantry/find.md", "{{file:fixtures/none.json}}", "matches fixtures/none.json"),
        ("pantry/find.md", "{{file:../../evals.json}}", "outside the server's folder"),
        ("pantry/find.responses.yaml", "- {}\n- {match_regex: {a: '('}}", "[1]: '(' is not a valid"),
        ("pantry/_server.md", "Be a pantry.", "There is no `tools`"),
        ("pantry/_tools.json", '{"tools": [{"title": "x"}]}', "tools[0]: There is no `name`"),
        ("_commands.yaml", "gh: [{exit_code: 300}]", "gh[0].exit_code"),
        ("_commands.yaml", "../gh: []", "not the name of a program"),
        ("_commands.yaml", "gh: [{pattern: '('}]", "gh[0].pattern"),
    ],
)
def test_a_bad_mock_is_named_before_anything_is_spent(world, name, content, complaint):
    with pytest.raises(InputError, match=re.escape(complaint)) as raised:
        world.run(skill_with(world, {f"mocks/{name}": content}))
    assert raised.value.problems[0].file.as_posix().endswith(name)
    assert not world.server.calls


@needs_sandbox
def test_mock_commands_answer_in_the_sandbox_and_their_calls_can_be_checked(world):
    commands = """
gh:
  - {args: [pr, list], stdout: "7\\n8\\n"}
  - {pattern: ^pr merge, stderr: blocked, exit_code: 4}
"""
    checks = [
        {"type": "command_called", "command": "gh pr merge", "count": 2},
        {"type": "command_order", "before": "gh pr list", "after": "gh pr merge"},
        {"type": "command_not_called", "command": "gh pr merge 8"},
    ]
    script = "for n in $(gh pr list); do gh pr merge $n --body 'a \"b\"' 2>/dev/null; done"
    results = calling(
        world, ("run_command", {"command": script}), ("run_command", {"command": "gh api; ls -A"})
    )
    skill = skill_with(world, {"mocks/_commands.yaml": commands}, CASE | {"assertions": checks})
    benchmark = world.benchmark(skill, runs=1)
    merging, unknown = results[0]
    assert traced_commands(merging)[-1] == ["gh", "pr", "merge", "8", "--body", 'a "b"']
    assert merging.endswith("[Exit code 4.]")
    assert unknown.startswith("gh: these arguments are not supported here.\n\n[Ran")
    assert [[each.passed for each in run.expectations] for run in benchmark.runs] == [[True, True, False]] * 2


def test_a_name_that_a_provider_would_refuse_is_changed_and_still_matches():
    names = [f"files.read/{'x' * 70}{ending}" for ending in "ab"]
    one, other = (mcp_tool_spec("my docs", name, "", {}).name for name in names)
    assert re.fullmatch(r"[\w-]{64}", one)
    assert same_tool(f"mcp__my docs__{names[0]}", one)
    assert not same_tool(f"mcp__my docs__{names[0]}", other)
    assert same_tool("mcp__plugin_kitchen_pantry__find", FIND)
    assert same_tool("find", FIND)
    assert not same_tool("Read", "mcp__pantry__Read")


def test_a_schema_is_reduced_to_what_every_provider_accepts():
    node = {"type": "object", "properties": {"next": {"$ref": "#/$defs/node"}}, "required": ["gone"]}
    schema = {
        "$schema": "http://json-schema.org/draft-04/schema#",
        "$defs": {"node": node},
        "allOf": [{"properties": {"tags": {"type": "array"}, "$top": {}}, "required": ["tags", "$top"]}],
        "oneOf": [
            {"properties": {"id": {"type": "integer", "minimum": 0, "exclusiveMinimum": True}}},
            {"properties": {"kind": {"const": "a"}, "node": {"$ref": "#/$defs/node"}}},
        ],
    }
    tool = mcp_tool_spec("a", "b", "Does it.", schema)
    properties = tool.parameters.pop("properties")
    assert tool.parameters == {"type": "object", "required": ["tags"]}
    assert not re.search(r"\$|gone", json.dumps(properties.pop("node")))
    assert properties == {
        "tags": {"type": "array", "items": {}},
        "id": {"type": "integer", "minimum": 0},
        "kind": {"enum": ["a"]},
    }
    assert "$top" in tool.description


def test_the_tools_that_a_skill_names_are_listed_without_wildcards():
    text = (
        "allowed-tools: mcp__a-b__get_x, mcp__c__*, mcp__c__list_*\nCall `mcp__a-b__get_x`, then mcp__d_e__f."
    )
    assert mcp_tools_named_in(text) == ["mcp__a-b__get_x", "mcp__d_e__f"]


def test_init_drafts_mocks_that_work_and_keeps_those_that_exist(world):
    skill = skill_with(
        world, {"mocks/shop/buy.md": "Mine", "trigger-evals.json": [{"query": "a", "should_trigger": True}]}
    )
    with (skill / "SKILL.md").open("a", encoding="utf-8") as file:
        file.write(f"Call {FIND}, and then mcp__shop__buy.")
    before = tree(skill)
    parameter = {"name": "item", "type": "string", "description": "What.", "required": True}
    drafted = {"description": "Finds.", "parameters": [parameter], "result": "Found {{input.item}}"}
    world.roles["tools"] = lambda call: json.dumps({"tools": [drafted]})
    assert [path.name for path in skillbench.init(skill).written] == ["find.md", "_tools.json"]
    assert before.items() <= tree(skill).items()
    results = calling(world, (FIND, {"item": "rice"}))
    world.run(skill, runs=1)
    assert results == [["Found rice"]] * 2


def test_the_example_asks_its_user_and_books_the_room_that_its_checks_want(world):
    skill = shutil.copytree(
        Path(__file__).parents[2] / "examples/room-booking", world.folder / "room-booking"
    )
    when = {"day": "Friday", "time": "14:00"}

    def answer(call):
        has_skill = "[EXT]" in call.system
        if has_skill and len(call.turns) == 1:
            return "How many people will come?"
        if call.tool_results:
            return call.tool_results[-1]
        booking = (
            {"room": "Atlas", "title": "[EXT] Demo"} if has_skill else {"room": "Birch", "title": "Demo"}
        )
        return Say(tool_calls=[("mcp__rooms__book", booking | when)])

    def user(call):
        is_waiting = "BK-2041" not in call.prompt
        return json.dumps({"is_waiting": is_waiting, "message": "Six." if is_waiting else ""})

    world.roles |= {"answer": answer, "is_waiting": user}
    benchmark = world.benchmark(skill, runs=1, ids=[2])
    verdicts = {run.configuration: [each.passed for each in run.expectations] for run in benchmark.runs}
    assert verdicts == {"with_skill": [True, True], "without_skill": [False, False]}
