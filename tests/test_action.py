"""The GitHub Action's own script, run as a runner would run it, with skillbench already installed."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest
import yaml

from tests.planning.test_gate import git
from tests.world import MODEL, facts

ROOT = Path(__file__).parent.parent
ACTION = yaml.safe_load((ROOT / "action.yml").read_text(encoding="utf-8"))
WORKFLOW = yaml.safe_load((ROOT / "examples/github-workflow.yml").read_text(encoding="utf-8"))
STEPS = {step["id"]: step for step in ACTION["runs"]["steps"]}
COMMAND = shutil.which("skillbench", path=Path(sys.executable).parent)
OURS = "owner/skills"

pytestmark = pytest.mark.skipif(os.name == "nt", reason="The action is for Linux and macOS.")


def filled(template, context):
    return re.sub(r"\$\{\{ (\S+) \}\}", lambda match: context[match[1]], template)


@pytest.fixture
def reference(world):
    """Of one of the two skills on main."""
    for name in ("edited", "other"):
        file = world.skill(f"my skills/{name}", teaches=(1,)) / "facts.md"
        file.write_text(" ".join(facts(4, (2, 3))))
    git("init", "-b", "main")
    git("add", ".")
    git("commit", "-m", "Skills")
    git("update-ref", "refs/remotes/origin/main", "main")
    return world.folder / "my skills/edited/facts.md"


@pytest.fixture
def job(reference, tmp_path_factory):
    """Each job has a new machine, and inherits only what the example workflow caches."""
    (cached,) = {s["with"]["path"] for s in WORKFLOW["jobs"]["gate"]["steps"] if "/cache/" in s["uses"]}
    machines = []

    def job(event="pull_request", head=OURS, before="", **inputs):
        temp = tmp_path_factory.mktemp("runner")
        for last in machines[-1:]:
            for folder in last.glob(filled(cached, {"runner.temp": "."})):
                shutil.copytree(folder, temp / folder.relative_to(last))
        machines.append(temp)
        given = {name: each.get("default") for name, each in ACTION["inputs"].items()}
        given |= {"path": "my skills", "model": MODEL, "args": "--no-compare\n--runs 2", **inputs}
        pull = event == "pull_request"
        context = {f"inputs.{name}": value for name, value in given.items()} | {
            "steps.install.outputs.command": COMMAND,
            "github.event.before": before,
            "github.event.merge_group.base_sha": "",
            "github.event.pull_request.number": "1" * pull,
            "github.event.pull_request.head.repo.full_name": head * pull,
        }
        variables = {name: filled(value, context) for name, value in STEPS["gate"]["env"].items()} | {
            "RUNNER_TEMP": str(temp),
            "GITHUB_REPOSITORY": OURS,
            "GITHUB_BASE_REF": "main" * pull,
            "GITHUB_OUTPUT": str(temp / "output"),
            "GITHUB_STEP_SUMMARY": str(temp / "page"),
        }
        shell = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", STEPS["gate"]["run"]]
        done = subprocess.run(shell, env=os.environ | variables, stdin=subprocess.DEVNULL)
        written = re.findall(r"(.+?)=(.*)", (temp / "output").read_text())
        context = {f"steps.gate.outputs.{name}": value for name, value in written}
        outputs = {name: filled(each["value"], context) for name, each in ACTION["outputs"].items()}
        page = (temp / "page").read_text(encoding="utf-8")
        assert outputs["exit-code"] == str(done.returncode)
        assert Path(outputs["summary"]).read_text(encoding="utf-8") == page
        return SimpleNamespace(code=done.returncode, page=page, junit=outputs["junit"])

    return job


def test_after_a_run_on_main_a_harmless_edit_passes_and_pays_for_one_arm(world, reference, job):
    assert job("push").code == 0
    world.server.calls.clear()
    reference.write_text(reference.read_text() + " Be brief.")
    git("commit", "-am", "Harmless")
    done = job()
    assert (done.code, "The gate is passed" in done.page, "other" in done.page) == (0, True, False)
    assert ["Be brief" in call.system for call in world.calls("answer")] == [True] * 8
    assert git("status", "--porcelain") == ""


def test_a_harmful_edit_fails_the_job_and_names_what_broke(reference, job):
    reference.write_text(" ".join(facts(4, (2,))))
    git("commit", "-am", "Harmful")
    done = job()
    assert done.code == 1
    assert "| States fact-2-3 | 100% | 0% |" in done.page
    assert len(ElementTree.parse(done.junit).findall(".//failure")) == 5


def test_with_no_key_it_only_validates(world, reference, job, monkeypatch):
    for name in world.server.env:
        if "KEY" in name:
            monkeypatch.setenv(name, "")
    reference.unlink()
    done = job()
    assert (done.code, done.junit, world.server.requests) == (0, "", [])
    assert "no API key" in done.page


@pytest.mark.parametrize("head", ["stranger/skills", ""], ids=["fork", "deleted fork"])
def test_a_fork_is_only_validated_even_with_a_key(world, reference, job, head):
    reference.unlink()
    done = job(head=head)
    assert (done.code, done.junit, world.server.requests) == (0, "", [])
    assert "from a fork" in done.page


def test_broken_evals_fail_before_anything_is_spent(world, reference, job):
    (reference.parent / "evals/evals.json").write_text("{")
    done = job()
    assert (done.code, world.server.requests) == (1, [])
    assert done.page.startswith("# Failed\n\nValidation failed")
    assert "\n- my skills/edited/evals/evals.json: " in done.page


@pytest.mark.parametrize("event", ["push", "pull_request"])
def test_a_shallow_clone_is_undecided_and_is_told_to_fetch_the_history(world, reference, job, event):
    before = git("rev-parse", "HEAD").strip()
    reference.unlink()
    git("commit", "-am", "Harmful")
    (world.folder / ".git/shallow").write_text(git("rev-parse", "HEAD"))
    done = job(event, before=before)
    assert (done.code, world.server.requests) == (2, [])
    assert (done.page.startswith("# Undecided"), "fetch-depth: 0" in done.page) == (True, True)


@pytest.mark.parametrize("is_forced", [False, True])
def test_a_push_measures_only_what_it_changed_and_keeps_the_history(world, reference, job, is_forced):
    for words in ("Be brief.", "Be kind."):
        before = "1" * 40 if is_forced else git("rev-parse", "HEAD").strip()
        reference.write_text(f"{reference.read_text()} {words}")
        git("commit", "-am", words)
        done = job("push", before=before)
        assert (done.code, done.page.startswith("# Passed"), "other" in done.page) == (0, True, False)
    assert len(list(Path(done.junit).parent.glob("edited/.skillbench/history/*/*.json"))) == 2


def test_a_skill_that_was_broken_already_does_not_block_a_change_to_another(reference, job):
    (reference.parent.with_name("other") / "evals/evals.json").write_text("{")
    git("commit", "-am", "Broken")
    git("update-ref", "refs/remotes/origin/main", "main")
    reference.write_text(reference.read_text() + " Be brief.")
    assert job().code == 0


def test_an_input_is_never_run_as_code(world, job):
    done = job(base="$(touch ran)", model="`touch ran`", args="; touch ran")
    assert (done.code, done.junit, (world.folder / "ran").exists()) == (2, "", False)


def test_no_script_holds_an_expression():
    steps = [*STEPS.values(), *(step for job in WORKFLOW["jobs"].values() for step in job["steps"])]
    assert not [step for step in steps if "${{" in step.get("run", "")]


def test_it_installs_its_own_files_and_no_package_by_name():
    assert re.findall(r"pip install(?: --\S+)* (.*)", STEPS["install"]["run"]) == ['"$GITHUB_ACTION_PATH"']
