"""What a command can reach in the real bubblewrap. Every marker is planted by the test."""

import shutil
import socket
from pathlib import Path

import pytest

from skillbench.loading.skills import read_skill
from skillbench.sandbox import bubblewrap
from skillbench.sandbox.bubblewrap import Bubblewrap
from skillbench.sandbox.scratch import stage_skill, temporary_folder
from skillbench.sandbox.shell import CommandOutput, SandboxError

MARKER = "planted-marker"


def plant(path, text=MARKER):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


async def test_a_command_works_in_its_folder_and_gives_its_output_and_exit_code(run, folder):
    ran = await run("pwd; echo oops >&2; echo made | awk '{print}' > made.txt; cat; exit 3")
    assert ran == CommandOutput(3, "/work\noops\n")
    assert (folder / "made.txt").read_text() == "made\n"


async def test_the_skill_is_readable_but_not_writable_and_has_no_evals(run, tmp_path):
    plant(tmp_path / "tea/SKILL.md", "Brew it.")
    plant(tmp_path / "tea/scripts/brew.sh", "#!/bin/sh\necho brewing")
    evals = plant(tmp_path / "tea/evals/evals.json")
    stage_skill(read_skill(tmp_path / "tea").files, staged := tmp_path / "staged")
    ran = await run(f"/skill/scripts/brew.sh; grep -r . /skill {evals}; echo x > /skill/SKILL.md", staged)
    assert ran.output.startswith("brewing")
    assert MARKER not in ran.output
    assert (staged / "SKILL.md").read_text() == "Brew it."


async def test_without_a_skill_there_is_no_folder_for_one(run):
    assert (await run("test -e /skill")).exit_code == 1


async def test_no_process_inside_has_our_environment(run, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", MARKER)
    ran = await run("env; cat /proc/[0-9]*/environ")
    assert "HOME=/tmp" in ran.output
    assert MARKER not in ran.output


async def test_the_home_folder_and_other_trials_are_out_of_reach(run, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    with temporary_folder() as other:
        files = [plant(tmp_path / "home/.netrc"), plant(other / "answer.txt")]
        ran = await run(f"cat ~/.netrc ../home/.netrc {files[0]} {files[1]}")
    assert ran.output.count("No such file") == 4


async def test_a_project_among_the_systems_software_is_covered(sandbox, folder, tmp_path, monkeypatch):
    share = tmp_path / "share"
    for name in ("project", "workspace", "home"):
        plant(share / name / "secret")
    plant(share / "evals.json")
    plant(share / "dictionary", "public")
    (alias := tmp_path / "alias").symlink_to(share)
    monkeypatch.setattr(bubblewrap, "SYSTEM", (*bubblewrap.SYSTEM, share, alias))
    monkeypatch.setenv("HOME", str(share / "home"))
    monkeypatch.chdir(share / "project")
    covered = Bubblewrap(shutil.which("bwrap"), [share / "workspace", share / "evals.json"])
    ran = await covered.run(f"grep -r . {share} {alias}", folder, skill=None)
    assert ran.output.count("public") == 2
    assert MARKER not in ran.output


async def test_only_the_folder_and_private_memory_are_writable(run, tmp_path):
    places = "/ /usr /usr/bin /etc /opt /dev /proc/sys/kernel/hostname /tmp /dev/shm /work"
    ran = await run(f"for place in {places}; do test -w $place && echo $place; done")
    assert ran.output.split() == ["/tmp", "/dev/shm", "/work"]
    await run(f"mkdir -p {tmp_path}; touch {tmp_path}/escaped ../escaped /dev/shm/kept")
    assert not (tmp_path / "escaped").exists()
    assert (await run("test -e /dev/shm/kept")).exit_code == 1


@pytest.mark.parametrize("network", [False, True])
async def test_a_listener_on_loopback_is_reached_only_if_the_network_is_asked_for(run, network):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        ran = await run(f"echo > /dev/tcp/127.0.0.1/{listener.getsockname()[1]}", network=network)
    assert (ran.exit_code == 0) == network


async def test_our_python_is_lent_when_the_system_has_none(sandbox, folder, monkeypatch):
    monkeypatch.setattr(bubblewrap, "_system_python", lambda shown: None)
    command = "python3 -c 'import csv, zlib, sys; print(sys.prefix == sys.base_prefix)' && python -c pass"
    assert await Bubblewrap(shutil.which("bwrap")).run(command, folder, skill=None) == CommandOutput(
        0, "True\n"
    )


async def test_a_failure_of_the_sandbox_is_not_taken_for_the_commands(run, tmp_path):
    with pytest.raises(SandboxError, match="gone"):
        await run("true", skill=Path(tmp_path, "gone"))
    assert await run("echo 'bwrap: no such file'; exit 1") == CommandOutput(1, "bwrap: no such file\n")


@pytest.mark.parametrize("command", ["chmod 000 /work", "kill 0", "kill -9 $$"])
async def test_a_command_that_harms_itself_does_not_break_the_sandbox(run, command):
    assert not (await run(command)).stopped
    assert await run("echo fine") == CommandOutput(0, "fine\n")


async def test_given_commands_come_first_on_the_path_and_cannot_be_changed(sandbox, folder, tmp_path):
    plant(tmp_path / "commands/date", "#!/bin/sh\necho never").chmod(0o755)
    ran = await sandbox.run(
        "date; ! test -w $(command -v date)", folder, skill=None, commands=tmp_path / "commands"
    )
    assert ran == CommandOutput(0, "never\n")
