"""Other tools' suites and results, through whole commands."""

import json
import re

import pytest
import yaml

import skillbench
from skillbench.core.case import Query
from skillbench.core.errors import InputError
from skillbench.loading.skills import read_skill
from skillbench.loading.suites import read_queries
from skillbench.sandbox.engines import find_sandbox
from tests.solvers.test_tools import acting


def test_the_results_name_a_check_that_was_left_out(world):
    skill = world.skill()
    (skill / "evals/evals.json").unlink()
    checks = [{"type": "contains", "value": "fact-1-2"}, {"type": "latency", "threshold": 9}]
    tests = [{"description": "one", "vars": {"prompt": "Tell me about topic 1."}, "assert": checks}]
    (skill / "evals/promptfooconfig.yaml").write_text(json.dumps({"tests": tests}))
    (remark,) = (each for each in world.benchmark(skill).metadata.remarks if "latency" in each)
    assert remark.endswith("these cases: one.")


def test_a_shared_suite_gives_each_skill_only_its_own_queries(folder, write):
    tests = [
        {"vars": {"prompt": name}, "assert": [{"type": "skill-used", "value": name}]}
        for name in ("tea-notes", "lists")
    ]
    shared = write("../../evals/promptfooconfig.yaml", {"tests": tests})
    assert read_queries(read_skill(folder), shared) == (Query("tea-notes", True),)


def test_grades_named_after_their_arm_are_read(world):
    case = world.folder / "iteration-1/eval-1"
    case.mkdir(parents=True)
    for arm, passed in (("with_skill", True), ("without_skill", False)):
        grading = {"expectations": [{"text": "Is green", "passed": passed, "evidence": ""}]}
        (case / f"grading_{arm}.json").write_text(json.dumps(grading))
    assert "+100" in world.cli("report", case.parent).output


@pytest.mark.parametrize(
    ("phrase", "told"), [("it is fact-1-1", ["2"]), ("It is fact-1-1", []), ("milk", [])]
)
@pytest.mark.parametrize("kind", ["contains", "not_contains"])
def test_verdicts_that_turn_on_capitals_alone_are_counted(world, kind, phrase, told):
    evals = [{"prompt": "Tell me about topic 1.", "assertions": [{"type": kind, "value": phrase}]}]
    notes = world.benchmark(world.skill(evals=evals), runs=1, compare=False).notes
    assert re.findall(r"turn on capital letters alone: (\d+)", str(notes)) == told


def test_planning_sees_what_the_author_expects_and_no_arm_does(world):
    case = {
        "prompt": "Tell me about topic 1.",
        "assertions": ["States fact-1-2"],
        "expected_output": "A bike shop",
    }
    world.run(world.skill(evals=[case]), runs=1)
    assert "A bike shop" in world.calls("cases")[0].prompt
    assert not any("A bike shop" in call.prompt + call.system for call in world.calls("answer"))


def test_init_pays_nothing_for_an_edit_that_it_cannot_make(world):
    skill = world.skill()
    (skill / "evals/evals.json").unlink()
    for name in ("1-green", "2-black"):
        (skill / f"evals/{name}.json").write_text(json.dumps([{"prompt": name, "expected_output": "Is hot"}]))
    with pytest.raises(InputError, match="several files cannot be edited"):
        skillbench.init(skill, apply=True)
    assert not world.server.calls


@pytest.mark.parametrize(("path", "is_new"), [("notes/old.md", False), ("notes/new.md", True)])
@pytest.mark.skipif(not find_sandbox(), reason="There is no sandbox.")
def test_a_plugins_check_on_files_counts_only_those_that_the_set_up_did_not_make(world, path, is_new):
    skill = world.skill()
    (skill / "evals/evals.json").unlink()
    case = {
        "context": {"scaffold_script": "mkdir notes\necho old > notes/old.md\n"},
        "execution": {"prompt": "Write it down."},
        "graders": [{"type": "file_exists", "path": "notes/*.md"}],
    }
    (skill / "evals/a").mkdir()
    (skill / "evals/a/case.yaml").write_text(yaml.safe_dump(case))
    world.roles["answer"] = acting(("write_file", {"path": path, "content": "Sencha"}))
    for _ in ("paid for", "from the journal"):
        assert world.benchmark(skill, runs=1, compare=False).arms["with_skill"].pass_rate.mean == is_new
