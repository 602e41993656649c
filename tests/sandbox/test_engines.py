"""Finding a sandbox, and Docker's command line. The `docker` here is a script: no engine is involved."""

import json
import sys

import pytest

from skillbench.sandbox import limits
from skillbench.sandbox.container import IMAGE, Container
from skillbench.sandbox.engines import find_sandbox, missing_programs
from skillbench.sandbox.outputs import OUTPUT_FOLDERS
from skillbench.sandbox.shell import STARTED, CommandOutput, SandboxError

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="The fake programs are scripts.")

WORKING = f"""
mount = next(word for word in sys.argv if word.startswith("--mount"))
open(mount.split('"')[1].removeprefix("source=") + "/proof", "w")
print("A warning of the engine's.\\n{STARTED}\\nhello")
"""
DOWN = "print('Cannot connect to the daemon'); sys.exit(125)"


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """The only folder on the PATH."""
    (tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    return tmp_path / "bin"


def install(programs, name, on_run, otherwise="pass"):
    (program := programs / name).write_text(
        f"#!{sys.executable} -S\nimport json, sys, time\n"
        f"print(json.dumps(sys.argv[1:]), file=open({str(programs / 'calls')!r}, 'a'), flush=True)\n"
        f"exec({on_run!r} if sys.argv[1] == 'run' else {otherwise!r})"
    )
    program.chmod(0o755)
    return Container(name, str(program))


def calls(programs):
    return [json.loads(line) for line in (programs / "calls").read_text().splitlines()]


async def test_bubblewrap_comes_first_and_is_found_from_within_a_loop(sandbox):
    assert find_sandbox().name == "bubblewrap"


def test_with_no_engine_there_is_no_sandbox(programs):
    assert find_sandbox.__wrapped__() is None


def test_an_engine_that_is_installed_but_does_not_work_is_passed_over(programs):
    install(programs, "bwrap", DOWN, DOWN)
    install(programs, "docker", DOWN, DOWN)
    install(programs, "podman", WORKING)
    assert find_sandbox.__wrapped__().name == "podman"


def test_an_engine_that_cannot_see_our_folders_is_passed_over(programs):
    install(programs, "docker", f"print({STARTED!r})")
    assert find_sandbox.__wrapped__() is None


async def test_a_container_gets_its_own_folders_and_nothing_else(programs, folder, tmp_path):
    docker = install(programs, "docker", WORKING)
    (folder / "outputs").mkdir()
    assert await docker.run("echo hello", folder, skill=tmp_path / "a,b") == CommandOutput(0, "hello\n")
    [words] = calls(programs)
    options = words[: words.index(IMAGE)]
    assert {"--rm", "--read-only", "--network=none", "--cap-drop=ALL", "--pull=never"} <= set(options)
    assert [word for word in options if word.startswith("--mount")] == [
        f'--mount=type=bind,"source={folder}",target=/work',
        *(f'--mount=type=bind,"source={folder}/outputs",target={name}' for name in OUTPUT_FOLDERS),
        f'--mount=type=bind,"source={tmp_path}/a,b",target=/skill,readonly',
    ]
    assert words[-1] == "echo hello"


async def test_the_network_and_the_image_can_be_chosen(programs, folder, monkeypatch):
    monkeypatch.setenv("SKILLBENCH_IMAGE", "ours:1")
    await install(programs, "docker", WORKING).run("true", folder, skill=None, network=True)
    [words] = calls(programs)
    assert "ours:1" in words
    assert "--network=none" not in words


async def test_a_container_that_does_not_end_is_removed_by_name(programs, folder, monkeypatch):
    monkeypatch.setattr(limits, "SECONDS", 0.5)
    docker = install(programs, "docker", f"print({STARTED!r}, flush=True); time.sleep(60)")
    assert (await docker.run("true", folder, skill=None)).stopped == "time"
    started, removal = calls(programs)
    assert removal[:2] == ["rm", "--force"]
    assert f"--name={removal[2]}" in started


async def test_exit_code_125_is_the_commands_unless_the_engine_is_down(programs, folder):
    ends = f"print({STARTED!r}); sys.exit(125)"
    assert await install(programs, "docker", ends).run("true", folder, skill=None) == CommandOutput(125, "")
    with pytest.raises(SandboxError):
        await install(programs, "docker", ends, DOWN).run("true", folder, skill=None)


async def test_a_container_is_given_commands_read_only(programs, folder, tmp_path):
    await install(programs, "docker", WORKING).run("gh", folder, skill=None, commands=tmp_path)
    [words] = calls(programs)
    assert f'--mount=type=bind,"source={tmp_path}",target=/opt/commands,readonly' in words


def test_the_programs_that_a_sandbox_lacks_are_named(sandbox):
    assert missing_programs(sandbox, ["ls", "cd", "no-such", "ls; true", "no-such"]) == [
        "no-such",
        "ls; true",
    ]
