"""A gate measures what a change does, or says that it did not."""

import shutil

import pytest

import skillbench
from tests.planning.test_gate import GATE, git
from tests.world import GRADER_ID, MODEL, facts


def commit(folder="."):
    git("-C", folder, "add", "--all")
    git("-C", folder, "commit", "--allow-empty", "-m", "Change")


def gut(skill):
    (skill / "facts.md").write_text("Be brief.")


def gate(world, *flags):
    """The exit code and the summary."""
    result = world.cli(*GATE, "--summary", "summary.md", *flags)
    return result.exit_code, (world.folder / "summary.md").read_text(encoding="utf-8")


@pytest.fixture
def skill(world):
    """One of two skills on main."""
    for name in ("tea", "rice"):
        (world.skill(f"skills/{name}", teaches=()) / "facts.md").write_text(" ".join(facts(4, (2, 3))))
    (world.folder / ".gitignore").write_text("*-workspace/\nsummary.md")
    git("init", "-b", "main")
    commit()
    return world.folder / "skills/tea"


@pytest.fixture
def submodule(world, skill):
    """The same skill, with the whole tree of skills in a submodule."""
    git("rm", "-r", "--cached", "skills")
    git("-C", "skills", "init", "-b", "main")
    commit("skills")
    git("submodule", "add", "./skills", "skills")
    commit()
    git("switch", "-c", "change")
    return skill


@pytest.mark.parametrize("name", ["SKILL.md", "notes.md"])
def test_an_old_version_in_another_encoding_is_still_the_baseline(world, skill, name):
    text = (skill / "SKILL.md").read_text() + "Café."
    (skill / name).write_bytes(text.encode("latin-1"))
    commit()
    (skill / name).write_bytes(text.encode())
    code, summary = gate(world)
    assert (code, "The gate is passed" in summary) == (0, True)
    gut(skill)
    assert gate(world)[0] == 1


def test_an_old_version_that_cannot_be_read_leaves_the_gate_undecided(world, skill):
    (skill / "gone.md").symlink_to("nowhere.md")
    commit()
    (skill / "gone.md").unlink()
    gut(skill)
    code, summary = gate(world)
    assert (code, world.server.calls) == (3, [])
    assert "skills/tea/gone.md is a link to nothing" in summary
    assert gate(world, "--baseline", "none")[0] == 0
    with pytest.raises(skillbench.InputError, match="cannot be read as it was"):
        world.run(skill, baseline="git:main")


def test_a_new_skill_is_measured_against_no_skill_and_says_so(world, skill):
    world.skill("skills/new")
    code, summary = gate(world)
    assert (code, "its baseline is no skill" in summary) == (0, True)


def test_a_submodule_is_held_to_its_old_pin(world, submodule):
    assert "No skill has changed" in gate(world)[1]
    gut(submodule)
    commit("skills")
    commit()
    assert gate(world)[0] == 1
    assert world.run(submodule, gate=True, baseline="git:main").gate_failed


def test_a_submodule_inside_a_skill_is_part_of_its_old_version(world, skill):
    shared = skill / "references"
    git("init", shared)
    (skill / "facts.md").rename(shared / "facts.md")
    commit(shared)
    commit()
    assert "No skill has changed" in gate(world)[1]
    gut(shared)
    commit(shared)
    assert gate(world)[0] == 1


def test_an_old_pin_that_was_not_fetched_leaves_the_gate_undecided(world, submodule):
    shutil.rmtree("skills/.git")
    gut(submodule)
    git("-C", "skills", "init", "-b", "main")
    commit("skills")
    commit()
    code, summary = gate(world)
    assert (code, "lacks the submodule's earlier commit" in summary) == (3, True)


def test_a_moved_pin_that_is_not_checked_out_leaves_the_gate_undecided(world, submodule):
    commit("skills")
    commit()
    shutil.rmtree("skills")
    (world.folder / "skills").mkdir()
    code, summary = gate(world)
    assert (code, "not checked out" in summary) == (3, True)


@pytest.mark.parametrize("place", ["skillbench.toml", "skills/skillbench.toml"])
@pytest.mark.parametrize(
    "setting", ['exclude = "tea"', 'exclude = ["*"]', "runs = 1", "max-tokens = 1", f'grader = "{MODEL}"']
)
def test_a_setting_that_the_change_adds_does_not_apply_to_its_gate(world, skill, place, setting):
    gut(skill)
    (world.folder / place).write_text(setting)
    code, summary = gate(world)
    assert (code, len(world.calls("answer"))) == (1, 16 + 48)
    assert {call.model for call in world.calls("verdicts")} == {GRADER_ID}
    assert f"edits these settings: {setting.split()[0]}." in summary


@pytest.mark.parametrize(("before", "after"), [("0.9", "0.1"), ("0.9", None), ("0.1", "0.9"), (None, "0.9")])
def test_the_stricter_of_the_old_and_the_new_rule_holds(world, skill, before, after):
    def set_rule(rate):
        (world.folder / "skillbench.toml").unlink(missing_ok=True)
        if rate:
            (world.folder / "skillbench.toml").write_text(f"min-pass-rate = {rate}")

    set_rule(before)
    commit()
    set_rule(after)
    (skill / "more.md").write_text("Be brief.")
    assert world.run("skills", changed_since="main", compare=False).benchmarks[0].gate.faults == (
        "pass_rate",
    )


def test_a_change_cannot_swap_the_model_or_its_endpoint(world, skill):
    settings = 'model = "{}"\n[endpoints.ours]\nbase_url = "{}"'
    world.server.valid_keys = None
    (world.folder / "skillbench.toml").write_text(settings.format("ours/old", f"{world.server.url}/v1"))
    commit()
    (world.folder / "skillbench.toml").write_text(
        settings.format("ours/new", f"{world.server.url}/elsewhere")
    )
    gut(skill)
    assert skillbench.run("skills", gate=True, changed_since="main", compare=False).gate_failed
    assert {call.model for call in world.calls("answer")} == {"old"}


def test_renaming_a_skill_to_an_excluded_name_does_not_pass(world, skill):
    (world.folder / "skillbench.toml").write_text('exclude = "draft-*"')
    commit()
    gut(skill.rename(skill.with_name("draft-tea")))
    assert gate(world)[0] == 1


def test_renaming_a_skill_and_leaving_its_evals_behind_does_not_pass(world, skill):
    (world.folder / "testing/tea").mkdir(parents=True)
    (skill / "evals").rename("testing/tea/evals")
    commit()
    file = skill.rename(skill.with_name("chai")) / "SKILL.md"
    file.write_text(file.read_text().replace("name: tea", "name: chai"))
    code, summary = gate(world)
    assert (code, "skills/chai: This change deletes its evals" in summary) == (2, True)


def test_hiding_a_skill_from_the_search_leaves_the_gate_undecided(world, skill):
    (world.folder / "skills/group").mkdir()
    skill = skill.rename(world.folder / "skills/group/tea")
    commit()
    gut(skill)
    (skill.parent / "sweep.json").write_text("{}")
    assert gate(world)[0] == 3


CHANGES = {
    "skills/tea: This change deletes the skill": lambda skill: shutil.rmtree(skill),
    "skills/rice: This change deletes the skill": lambda skill: shutil.rmtree(skill.parent),
    "skills/chá: This change moves the skill here from skills/tea": lambda skill: skill.rename("skills/chá"),
    "skills/new: This change adds the skill with no evals": lambda skill: shutil.copytree(
        skill, "skills/new", ignore=shutil.ignore_patterns("evals")
    ),
}


@pytest.mark.parametrize("sentence", CHANGES)
def test_the_summary_says_what_changed_and_was_not_measured(world, skill, sentence):
    CHANGES[sentence](skill)
    result = world.cli(*GATE, "--summary", "summary.md")
    summary = (world.folder / "summary.md").read_text(encoding="utf-8")
    assert (result.exit_code, world.server.calls) == (0, [])
    assert sentence in summary
    assert (result.stdout + result.stderr).count(sentence) == 1
    assert "No skill has changed" not in summary + result.stdout


def test_a_skill_that_is_excluded_or_has_no_evals_is_named_only_if_it_changed(world, skill):
    shutil.rmtree(skill / "evals")
    commit()
    assert "No skill has changed" in gate(world, "--exclude", "rice")[1]
    gut(skill)
    gut(skill.with_name("rice"))
    summary = gate(world, "--exclude", "rice")[1]
    assert "skills/tea: This change edits the skill, which has no evals" in summary
    assert "skills/rice: This change adds or edits the skill, which is excluded" in summary


def test_a_deleted_skill_is_named_beside_one_that_is_measured(world, skill):
    shutil.rmtree(skill.with_name("rice"))
    (skill / "more.md").write_text("Be brief.")
    summary = gate(world)[1]
    assert "The gate is passed" in summary
    assert "skills/rice: This change deletes the skill" in summary


@pytest.mark.parametrize("rule", ["min-pass-rate = 0.99", "min-lift = 0.99", "block-inconclusive = true"])
@pytest.mark.parametrize("flags", [("--shard", "1/2"), ("--task", "Tell me about topic 1.")])
def test_a_rule_in_the_settings_does_not_stop_a_run_that_cannot_be_gated(world, rule, flags):
    (world.folder / "skillbench.toml").write_text(rule)
    command = ("run", world.skill(), "--model", MODEL, "--runs", 1, *flags)
    assert world.cli(*command).exit_code == 0
    assert world.cli(*command, "--gate").exit_code == 2
