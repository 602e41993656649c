from functools import partial
from pathlib import Path

import pytest

from skillbench.core.check import CheckError
from skillbench.core.exhibit import Exhibit
from skillbench.core.skill import Skill
from skillbench.sandbox.check_commands import run_on_copy
from skillbench.sandbox.scratch import lay_out
from skillbench.sandbox.tool_names import can_be_called
from skillbench.scorers.checks.command import CommandCheck
from skillbench.scorers.checks.file import FileCheck
from skillbench.scorers.checks.text import TextCheck
from skillbench.scorers.checks.tool import ToolCheck
from skillbench_providers.types import Step

SKILL = Skill(Path(), "tea", "", "Brew it.", {"config.json": "{}"}, {"scripts/lint.sh": b"test -f $1"})


async def run_check(check, folder, steps=(), sandbox=None, skill=None):
    run_command = sandbox and partial(
        run_on_copy, folder=folder, sandbox=sandbox, network=False, skill_files=skill.files if skill else {}
    )
    return await check.run(Exhibit(task="", answer="", steps=steps, folder=folder, run_command=run_command))


def has(glob, value, need="all"):
    return FileCheck(glob=glob, content=TextCheck(values=(value,), need=need))


@pytest.fixture
def left(folder):
    files = {"a.md": b"green", "b.md": b"black", "src/app/[id].tsx": b"", "image.bin": b"\0"}
    lay_out(folder, files)
    return folder


@pytest.mark.parametrize(
    ("check", "holds"),
    [
        (FileCheck(glob="*.md"), True),
        (FileCheck(glob="*.tsx"), False),
        (FileCheck(glob="**/*.tsx"), True),
        (FileCheck(glob="**/a.md"), True),
        (FileCheck(glob="src/**"), True),
        (FileCheck(glob="src/app/[id].tsx"), True),
        (FileCheck(glob="src"), False),
        (FileCheck(glob="src", folder=True), True),
        (FileCheck(glob="a.md", present=False), False),
        (FileCheck(glob="c.md", present=False), True),
        (FileCheck(glob="../*/a.md"), False),
        (has("*.md", "black"), True),
        (has("*.md", "white"), False),
        (has("*.md", "black", "none"), False),
        (has("*.md", "white", "none"), True),
        (has("c.md", "white", "none"), False),
        (has("image.bin", "white", "none"), False),
    ],
)
async def test_file_checks(left, check, holds):
    assert (await run_check(check, left))[0] is holds


async def test_a_glob_does_not_follow_links(run, folder, tmp_path):
    (tmp_path / "secret").write_text("marker")
    await run("ln -s .. up; ln -s ../secret file")
    for glob in ("up/secret", "*/secret", "**/secret", "file"):
        assert not (await run_check(has(glob, "marker"), folder))[0]


@pytest.mark.parametrize(
    ("named", "used", "same"),
    [
        ("Bash", "run_command", True),
        ("bash", "command_execution", True),
        ("run_command", "Bash", True),
        ("Edit", "write_file", True),
        ("Write", "apply_patch", True),
        ("Write", "Edit", False),
        ("Read", "list_files", False),
        ("WebSearch", "web_search", True),
    ],
)
async def test_a_tool_is_known_by_any_agents_name_for_it(folder, named, used, same):
    steps = [Step(tool=used, arguments={}, result="")]
    for called in (True, False):
        holds, _ = await run_check(ToolCheck(tool=named, called=called), folder, steps, None)
        assert holds is (same == called)


def test_a_tool_that_we_never_offer_cannot_be_called():
    assert all(map(can_be_called, ["Bash", "Read", "Write", "Edit", "Glob", "Skill", "read_file"]))
    assert not any(map(can_be_called, ["WebSearch", "Grep", "mcp__github__search"]))


async def test_a_command_runs_on_a_copy_without_the_skill(left, sandbox):
    check = CommandCheck(command="cat a.md && rm a.md && test -e /skill")
    assert await run_check(check, left, [], sandbox) == (False, "exit code 1: green")
    assert (left / "a.md").exists()


async def test_a_command_that_cannot_run_neither_passes_nor_fails(left, sandbox):
    with pytest.raises(CheckError, match="needs a sandbox"):
        await run_check(CommandCheck(command="true"), left)
    with pytest.raises(CheckError, match="no `absent-linter`"):
        await run_check(CommandCheck(command="absent-linter a.md"), left, [], sandbox)
    assert not (await run_check(CommandCheck(command="./never-made.sh"), left, [], sandbox))[0]


@pytest.mark.parametrize("prefix", ["", "./", "/skill/", "$SKILL_DIR/", "${CLAUDE_SKILL_DIR}/"])
async def test_a_command_that_runs_the_skills_script_needs_it_and_gets_it(left, sandbox, prefix):
    check = CommandCheck(command=f'sh "{prefix}scripts/lint.sh" a.md')
    assert check.needs_skill(SKILL.paths)
    assert (await run_check(check, left, [], sandbox, SKILL))[0]


def test_other_checks_do_not_need_the_skill():
    assert ToolCheck(tool="Skill").needs_skill(SKILL.paths)
    for command in (
        "jq . config.json",
        "sh scripts/other.sh",
        "ls out/skill /skills",
        "sh a/scripts/lint.sh",
    ):
        assert not CommandCheck(command=command).needs_skill(SKILL.paths)
    assert not ToolCheck(tool="Bash").needs_skill(SKILL.paths)
