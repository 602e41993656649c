"""A tree pays once for exact copies of a skill, and a gate misses no change to any of them."""

import json
import shutil
from pathlib import Path

import pytest

import skillbench
from tests.commands.test_triggers import described, keyword_model
from tests.planning.test_changes import commit
from tests.planning.test_gate import git
from tests.planning.test_required_check import edit, probes
from tests.world import MODEL, write_skill

PLACES = ("skills/tea", ".agents/skills/tea", "plugins/drinks/skills/tea")


@pytest.fixture
def tree(world):
    for place in PLACES:
        write_skill(world.folder / place)
    (world.folder / ".gitignore").write_text("*-workspace/")
    git("init", "-b", "main")
    commit()
    return world.folder


def spoil(place):
    edit(Path(place, "SKILL.md"), "fact-", "nothing-")


def measured(outcome):
    return sorted(each.metadata.skill_name for each in outcome.benchmarks)


def test_copies_are_measured_once_and_named_in_one_line(world, tree):
    result = world.cli("run", ".", "--model", MODEL, "--runs", 1)
    assert result.exit_code == 0
    assert len(world.calls("answer")) == 8
    assert "- .agents/skills/tea, plugins/drinks/skills/tea: This is an exact copy" in result.output
    assert list(tree.rglob("tea-workspace")) == [tree / "skills/tea-workspace"]
    assert len(skillbench.report(tree).benchmarks) == 1


@pytest.mark.parametrize("file", ["SKILL.md", "evals/evals.json", "references/notes.md", "scripts/brew.sh"])
def test_a_copy_that_differs_in_any_file_is_measured(world, tree, file):
    for place in PLACES:
        for extra in ("references/notes.md", "scripts/brew.sh"):
            (tree / place / extra).parent.mkdir()
            (tree / place / extra).write_text("fact-1-2")
    edit(tree / PLACES[1] / file, "fact-1-2", "fact-1-9")
    assert measured(world.run(tree, runs=1)) == ["tea (.agents/skills/tea)", "tea (skills/tea)"]


def test_copies_with_different_input_files_are_both_measured(world):
    git("init")
    for place in PLACES[:2]:
        case = {"prompt": "Sum it up.", "files": ["evals/notes.txt"], "assertions": ["States fact-1-1"]}
        (write_skill(world.folder / place, evals=[case]) / "evals/notes.txt").write_text(place)
    assert len(world.run(world.folder, runs=1).benchmarks) == 2


@pytest.mark.parametrize("place", PLACES)
def test_a_gate_fails_a_change_to_any_one_copy(world, tree, place):
    spoil(place)
    outcome = world.run(tree, gate=True, changed_since="main")
    assert (measured(outcome), outcome.gate_failed) == ([f"tea ({place})"], True)


def test_a_gate_measures_one_change_to_all_copies_once(world, tree):
    for place in PLACES:
        spoil(place)
    outcome = world.run(tree, gate=True, changed_since="main")
    assert (measured(outcome), outcome.gate_failed) == (["tea (skills/tea)"], True)


def test_a_gate_holds_each_copy_to_its_own_earlier_version(world, tree):
    spoil(PLACES[0])
    commit()
    for place in PLACES[:2]:
        write_skill(tree / place, teaches=(1,))
    outcome = world.run(tree, gate=True, changed_since="main")
    assert [each.metadata.skill_name for each in outcome.benchmarks if each.gate_failed] == [
        "tea (.agents/skills/tea)"
    ]


@pytest.fixture
def described_twice(world):
    world.interfere("answer", lambda call, _: keyword_model(call) if "open_skill" in call.tools else None)
    skill = described(world, "skills/ads", "For kwads.", ["kwads"] * 4, ["kwchart"] * 4)
    copy = shutil.copytree(skill, world.folder / ".agents/skills/ads")
    (world.folder / ".gitignore").write_text("*-workspace/")
    git("init", "-b", "main")
    commit()
    return skill, copy


def test_the_triggers_of_copies_are_probed_once(world, described_twice):
    result = world.cli("triggers", ".", "--model", MODEL, "--runs", 1, "--json")
    assert json.loads(result.stdout)["copies"] == [".agents/skills/ads"]
    assert len(probes(world)) == 8


def test_a_gate_probes_one_new_description_of_two_copies_once(world, described_twice):
    for skill in described_twice:
        edit(skill / "SKILL.md", "For kwads.", "Formats Haskell code.")
    outcome = world.run(world.folder, gate=True, changed_since="main")
    assert [each.metadata.skill_name for each in outcome.benchmarks if each.gate_failed] == [
        "ads (description)"
    ]


def test_a_run_with_no_gate_speaks_of_none_when_a_skill_cannot_be_run(world):
    write_skill(world.folder / "skills/tea", cases=1)
    case = {"prompt": "Sum it up.", "setup": "exit 1", "assertions": ["States fact-1-1"]}
    write_skill(world.folder / "skills/coffee", evals=[case])
    result = world.cli("run", "skills", "--model", MODEL, "--runs", 1)
    assert result.exit_code == 3
    assert "The run is incomplete" in result.output
    assert "gate" not in result.output.replace(str(world.folder), "")
