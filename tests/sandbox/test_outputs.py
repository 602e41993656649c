"""Files that are saved in /tmp/outputs and its like."""

import json

import pytest

import skillbench
from skillbench.sandbox import limits
from skillbench.sandbox.files import Files, plain_text
from skillbench.sandbox.outputs import named_output_folders
from skillbench.sandbox.scratch import produced
from tests.solvers.test_tools import acting, needs_sandbox, one_case
from tests.standin import Say
from tests.world import MODEL, fenced

PLACES = ["/tmp/outputs", "/mnt/user-data/outputs", "/outputs"]


@pytest.mark.parametrize("place", [*PLACES, "~/outputs"])
async def test_what_a_command_saves_there_lasts_and_is_produced(run, folder, place):
    await run(f"mkdir -p {place}/deep && echo one > {place}/deep/a.txt && touch {place}/draft")
    ran = await run(f"echo two >> {place}/deep/a.txt && rm {place}/draft && cat {place}/deep/a.txt")
    assert ran.output == "one\ntwo\n"
    assert list(produced(folder, {})) == ["outputs/deep/a.txt"]


@pytest.mark.parametrize("place", PLACES)
async def test_the_file_tools_and_the_shell_mean_the_same_folder(run, folder, place):
    files = Files(folder, None, plain_text)
    files.write(f"{place}/a.txt", "one")
    await run(f"cp {place}/a.txt {place}/b.txt")
    assert files.read(f"{place}/b.txt", 1) == "one"
    assert list(produced(folder, {})) == ["outputs/a.txt", "outputs/b.txt"]


async def test_a_trial_that_saves_nothing_there_sees_no_new_folder(run, folder):
    assert (await run("ls -A")).output == ""
    assert not list(folder.iterdir())


async def test_one_command_may_use_both_names(run, folder):
    await run("mkdir outputs && touch outputs/a /tmp/outputs/b")
    assert list(produced(folder, {})) == ["outputs/a", "outputs/b"]


async def test_a_link_named_outputs_is_not_followed(run, folder, tmp_path):
    (tmp_path / "private").mkdir()
    (tmp_path / "private/secret").touch()
    await run(f"ln -s {tmp_path}/private outputs")
    assert (await run("ls /tmp/outputs; touch /tmp/outputs/a")).output == ""
    assert [path.name for path in (tmp_path / "private").iterdir()] == ["secret"]
    assert list(produced(folder, {})) == ["outputs/a"]


async def test_the_limit_on_the_folder_covers_them(run, folder, monkeypatch):
    monkeypatch.setattr(limits, "FOLDER_ENTRIES", 5)
    assert (await run("touch {1..3} /tmp/outputs/{1..3}")).stopped == "disk"
    assert (await run("touch /tmp/outputs/{1..9}; sleep 100")).stopped == "disk"
    assert not list(folder.iterdir())


def test_only_whole_paths_count_as_a_mention():
    text = "Save to `/tmp/outputs/a.md` or /outputs. Not ./outputs, input/output, </output> or /output.json."
    assert named_output_folders(text) == ["/outputs", "/tmp/outputs"]


@pytest.mark.usefixtures("sandbox")
def test_a_run_checks_what_lent_software_saved_there(world):
    (program := world.folder / "env/bin/brew-tea").parent.mkdir(parents=True)
    program.write_text("#!/bin/sh\necho Brewed > /tmp/outputs/tea.txt")
    program.chmod(0o755)
    check = {"type": "file_contains", "path": "outputs/tea.txt", "value": "Brewed"}
    skill = world.skill(evals=[{"prompt": "Run it, and save in /tmp/outputs.", "assertions": [check]}])
    brew = Say(tool_calls=[("run_command", {"command": "brew-tea"})])
    world.roles["answer"] = lambda call: "Saved." if call.tool_results else brew

    refused = world.cli("run", skill, "--model", MODEL, "--software", skill / "evals")
    assert (refused.exit_code, world.server.calls) == (2, [])
    assert "holds no programs" in refused.output

    result = world.cli("run", skill, "--model", MODEL, "--software", "env", "--runs", 1, "--json")
    summary = json.loads(result.stdout)["benchmarks"][0]["run_summary"]
    assert summary["with_skill"]["pass_rate"]["mean"] == 1


@needs_sandbox
def test_a_document_saved_in_tmp_is_kept_and_scratch_is_not_and_git_can_commit(world):
    commands = [
        "git init -q && git commit -q --allow-empty -m One && echo It is fact-1-2. > /tmp/report.html",
        "echo More. >> /tmp/report.html; echo SCRATCH > /tmp/notes.txt; exit 7",
    ]
    world.roles["answer"] = acting(*(("run_command", {"command": command}) for command in commands))
    world.run(one_case(world), runs=1)
    graded = fenced(world.calls("verdicts")[0], "answer")[0]
    assert "[File produced: outputs/report.html]\nIt is fact-1-2.\nMore." in graded
    assert "SCRATCH" not in graded
    assert "7" in world.calls("answer")[-1].tool_results[1]


@needs_sandbox
@pytest.mark.parametrize(
    ("prompt", "answer"),
    [("Save it as /tmp/notes.txt.", "Done."), ("Write notes.", "See `notes.txt` in /tmp.")],
)
def test_a_file_in_tmp_is_a_result_if_the_task_or_the_answer_names_it(world, prompt, answer):
    commands = [
        "echo It is fact-1-2. > /tmp/notes.txt; echo SCRATCH > /tmp/notes.py",
        "echo More. >> /tmp/notes.txt; ls -A",
    ]
    work = acting(*(("run_command", {"command": command}) for command in commands))
    world.roles["answer"] = lambda call: answer if len(call.tool_results) == 2 else work(call)
    checks = [
        {"type": "file_contains", "path": "outputs/notes.txt", "value": "fact-1-2.\nMore."},
        {"type": "file_not_exists", "path": "**/*.py"},
    ]
    skill = one_case(world, "States fact-1-2", *checks, prompt=prompt)
    assert world.cli("run", skill, "--model", MODEL, "--runs", 1).exit_code == 0
    trial = skillbench.report(skill).entries[0].results.trials[0]
    assert (trial.pass_rate, [output.path for output in trial.outputs]) == (1, ["outputs/notes.txt"])
    assert trial.steps[1].result == "[Exit code 0.]"
    assert world.run(skill, runs=1).spend.calls == 0


async def test_the_files_in_tmp_outlast_a_stopped_command_and_can_be_moved_or_removed(
    run, folder, monkeypatch
):
    await run("echo one > /tmp/a.txt; touch /tmp/b.txt")
    with monkeypatch.context() as patch:
        patch.setattr(limits, "OUTPUT_BYTES", 100)
        assert (await run("seq 100; sleep 100")).stopped == "output"
    assert (await run("mv /tmp/a.txt . && rm /tmp/b.txt")).exit_code == 0
    assert [(path.name, path.read_text()) for path in folder.iterdir()] == [("a.txt", "one\n")]
