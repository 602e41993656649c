"""The commands that read results take the same path that `run` was given."""

import pytest

import skillbench
from skillbench.core.errors import InputError
from tests.world import write_skill


@pytest.mark.parametrize("places", [["tea"], ["skills/tea"], ["skills/coffee", "skills/tea"]])
def test_the_results_of_a_tree_are_found_from_its_top(world, places):
    tree = world.folder / "repo"
    names = [write_skill(tree / place, cases=1).name for place in places]
    world.run(tree, runs=1)
    assert [each.metadata.skill_name for each in skillbench.report(tree).benchmarks] == names
    assert world.cli("view", tree, "--static", "page.html").exit_code == 0


def test_a_command_for_one_skill_finds_it_in_a_tree(world):
    world.run(write_skill(world.folder / "repo/skills/tea", cases=1), runs=1)
    assert "fact-1-2" in world.cli("hygiene", "repo").output


def test_skills_that_were_run_one_by_one_are_named(world):
    for name in ("coffee", "tea"):
        world.run(write_skill(world.folder / "repo/skills" / name, cases=1), runs=1)
    with pytest.raises(InputError, match=r"separate runs: .*coffee-workspace, .*tea-workspace"):
        skillbench.report(world.folder / "repo")


def test_a_suite_whose_checks_all_run_code_does_not_stop_the_other_skills(world):
    write_skill(world.folder / "skills/tea", cases=1)
    coffee = write_skill(world.folder / "skills/coffee")
    (coffee / "evals/evals.json").unlink()
    tests = "tests: [{vars: {prompt: Hi}, assert: [{type: javascript, value: 'true'}]}]"
    (coffee / "promptfooconfig.yaml").write_text(tests)
    outcome = world.run("skills", runs=1, compare=False)
    assert [each.metadata.skill_name for each in outcome.benchmarks] == ["tea"]
    assert ([each.skill for each in outcome.unmeasured], outcome.complete) == (["coffee"], False)
