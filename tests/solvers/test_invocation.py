"""Slash commands, variables and other skills reach the arms as they would reach an agent."""

import re

import pytest

import skillbench
from skillbench.core.arm import Arm
from skillbench.core.options import TrialOptions
from skillbench.loading.settings import Settings
from skillbench.loading.siblings import offered_beside
from skillbench.loading.skills import read_skill
from skillbench.loading.suites import read_suite
from skillbench.planning.planner import plan_for
from skillbench.sandbox.engines import find_sandbox
from skillbench_providers.catalog import Catalog
from tests.solvers.test_tools import acting
from tests.standin import Say
from tests.world import MODEL

needs_sandbox = pytest.mark.skipif(not find_sandbox(), reason="There is no sandbox.")


def tea(world, body, *prompts, **fields):
    evals = [{"prompt": prompt, "assertions": ["States fact-1-2"], **fields} for prompt in prompts]
    return world.skill("tea", body=body, evals=evals)


def requests(world, skill, **options):
    world.run(skill, runs=1, compare=False, **options)
    return sorted(world.calls("answer"), key=lambda call: len(call.system))


@pytest.mark.parametrize("command", ["/tea", "/plugin:tea"])
def test_the_skill_gets_the_arguments_and_both_arms_the_task_without_the_command(world, command):
    skill = tea(world, r"<$ARGUMENTS|$0|$ARGUMENTS[1]|$2|\$1>", f'{command} sencha "two cups"')
    baseline, skilled = requests(world, skill)
    assert baseline.prompt == skilled.prompt == 'sencha "two cups"'
    assert '<sencha "two cups"|sencha|two cups|$2|$1>' in skilled.system
    assert not any(command in call.prompt for call in world.calls("verdicts"))


@pytest.mark.parametrize(("task", "is_told"), [("list all", True), ("List all the green teas", False)])
def test_a_baseline_that_gets_only_a_commands_arguments_is_pointed_out(world, task, is_told):
    skill = tea(world, "", f"/tea {task}")
    remarks = world.benchmark(skill, runs=1).metadata.remarks
    for told in (remarks, skillbench.validate(skill).skills[0].warnings):
        assert ("may overstate the lift" in str(told)) == is_told


def test_cases_without_a_command_share_one_system_prompt(world):
    *_, one, other = requests(world, tea(world, "Brew $ARGUMENTS for $1.", "/health is down", "Assam"))
    assert one.system == other.system
    assert "Brew [the user's request] for $1." in one.system


def test_a_command_loads_the_skill_even_on_demand(world):
    _, skilled = requests(world, tea(world, "Brew $0.", "/tea sencha"), load="on-demand")
    assert "Brew sencha." in skilled.system


@needs_sandbox
def test_an_inline_command_is_replaced_by_what_it_prints_on_the_cases_files(world):
    files = [{"path": "stock", "content": "assam $0"}]
    skill = tea(world, "Stock: !`cat $0`\n```!\nls\n```\nNot!`this` $1", "/tea stock ' !`id`'", files=files)
    _, skilled = requests(world, skill)
    assert "Stock: assam $0\nstock\nNot!`this`  !`id`" in skilled.system


@pytest.mark.parametrize(
    ("body", "prompt", "reason"),
    [
        ("", "/tea", "leaves the baseline no task"),
        ("", "/tea --strength 2 --iced", "leaves the baseline no task"),
        ("", "/pour now", "not the skill under test"),
        ("", "/plugin:coffee now", "not the skill under test"),
        ("!`cat $ARGUMENTS`", "Brew.", "take arguments"),
        pytest.param("!`cat missing`", "Brew.", "`cat missing` failed", marks=needs_sandbox),
    ],
)
def test_a_case_that_cannot_be_invoked_is_skipped(world, body, prompt, reason):
    folder = tea(world, body, prompt)
    (folder / "commands").mkdir()
    (folder / "commands/pour.md").write_text("Pour it.")
    skill = read_skill(folder)
    arms = (Arm("with_skill", skill), Arm("without_skill"))
    settings = Settings(TrialOptions(model=MODEL), Catalog(), [])
    plan = plan_for("tea", read_suite(skill).cases, arms, world.folder / "workspace", settings)
    assert reason in plan.cases[0].skip


@needs_sandbox
def test_a_command_that_prints_the_time_does_not_make_a_second_run_pay(world):
    skill = tea(world, "Now: !`date +%s%N`", "Brew.")
    assert requests(world, skill) == requests(world, skill)


@needs_sandbox
def test_inline_commands_and_trials_see_the_same_run_of_the_set_up(world):
    world.roles["answer"] = acting(("read_file", {"path": "stamp"}))

    def stamps(body, **options):
        """Return the stamps that the trials read, and those that the command printed."""
        world.server.calls.clear()
        calls = requests(world, tea(world, body, "Brew.", "Steep.", setup="date +%s%N > stamp"), **options)
        read = {result.strip() for call in calls for result in call.tool_results}
        return read, {stamp for call in calls for stamp in re.findall(r"Stamp: (\d+)", call.system)}

    first, printed = stamps("Stamp: !`cat stamp`")
    assert printed == first
    second, printed = stamps("Stamp: !`cat stamp`", fresh=True)
    assert printed == second != first
    assert stamps("Stamp: !`head stamp`") == (second, second)


def test_both_arms_are_offered_the_siblings_with_nothing_of_the_skill_in_them(world):
    (world.folder / "skillbench.toml").touch()
    skill = tea(world, "", "Brew.")
    world.skill("cups", teaches=(), body="See [tea](../tea/SKILL.md) and ${CLAUDE_SKILL_DIR}/sizes.md.")
    baseline, skilled = requests(world, skill, load="on-demand")
    assert all("- cups (/skill/_skills/cups/SKILL.md)" in call.system for call in (baseline, skilled))
    assert "- tea (/skill/SKILL.md)" in skilled.system
    assert "tea" not in baseline.system
    files = Arm("baseline", siblings=offered_beside([read_skill(skill)], None)).files
    assert list(files) == ["_skills/cups/SKILL.md"]
    assert b"/skill/_skills/cups/sizes.md" in files["_skills/cups/SKILL.md"]


def test_a_long_list_of_files_says_how_many_more_there_are(world):
    skill = tea(world, "", "Brew.")
    (skill / "assets").mkdir()
    for number in range(230):
        (skill / f"assets/{number}.svg").touch()
    _, skilled = requests(world, skill, tools="files")
    assert "and 30 more in /skill/assets" in skilled.system


def test_a_script_of_the_plugin_can_be_read_at_the_path_that_the_skill_gives(world):
    (world.folder / ".claude-plugin").mkdir()
    (world.folder / "brew.sh").write_text("echo fact-1-2")

    def read_script(call):
        paths = re.findall(r"Run (\S+)", call.system)
        return (
            Say(tool_calls=[("read_file", {"path": paths[0]})])
            if paths and not call.tool_results
            else "Done."
        )

    world.roles["answer"] = read_script
    *_, last = requests(world, tea(world, "Run ${CLAUDE_PLUGIN_ROOT}/brew.sh", "Brew."), tools="files")
    assert "echo fact-1-2" in str(last.tool_results)
