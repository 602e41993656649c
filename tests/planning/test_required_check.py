"""What a team needs before it requires the gate: it sees descriptions, wastes nothing, and is brief."""

import json
import re

import pytest

import skillbench
from tests.commands.test_triggers import described, keyword_model
from tests.planning.test_changes import commit
from tests.planning.test_gate import git
from tests.world import MODEL, role


def gate(world, *flags):
    """The exit code and the summary."""
    command = ("run", "skills", "--model", MODEL, "--gate", "--changed-since", "main")
    result = world.cli(*command, "--summary", "summary.md", *flags)
    return result.exit_code, (world.folder / "summary.md").read_text(encoding="utf-8")


def edit(file, old, new):
    file.write_bytes(file.read_bytes().replace(old.encode(), new.encode()))


def probes(world):
    return [call for call in world.server.calls if "open_skill" in call.tools]


@pytest.fixture
def skill(world):
    world.interfere("answer", lambda call, _: keyword_model(call) if "open_skill" in call.tools else None)
    described(world, "skills/charts", "For kwchart.")
    skill = described(world, "skills/ads", "For kwads.", ["kwads"] * 4, ["kwchart"] * 4)
    (world.folder / ".gitignore").write_text("*-workspace/\nsummary.md")
    git("init", "-b", "main")
    commit()
    return skill


@pytest.mark.parametrize("has_cases", [True, False])
@pytest.mark.parametrize("description", ["Formats Haskell code.", "For kwads and kwchart."])
def test_a_description_that_triggers_worse_fails_and_the_queries_are_named(
    world, skill, description, has_cases
):
    if not has_cases:
        (skill / "evals/evals.json").unlink()
        commit()
    edit(skill / "SKILL.md", "For kwads.", description)
    code, summary = gate(world)
    assert (code, summary.startswith("# Failed")) == (1, True)
    assert re.search(r"\| ads \(description\) \| should .*: Help with kw.* \| 100% \| 0% \|", summary)
    assert "on demand" not in summary


def test_a_description_that_triggers_as_well_passes_and_no_minimum_applies_to_it(world, skill):
    edit(skill / "SKILL.md", "For kwads.", "Use this for kwads.")
    assert gate(world)[0] == 0
    assert probes(world)
    outcome = world.run("skills", changed_since="main", min_lift=0.5)
    assert [each.gate.status for each in outcome.benchmarks] == ["failed", "passed"]


def test_with_no_trigger_queries_a_description_is_probed_with_the_prompts_of_the_cases(world, skill):
    cases = [{"prompt": f"A kwchart on topic {n}.", "assertions": [f"States fact-{n}-2"]} for n in (1, 2, 3)]
    charts = skill.with_name("charts")
    (charts / "evals/evals.json").write_text(json.dumps(cases))
    commit()
    edit(charts / "SKILL.md", "For kwchart.", "Formats Haskell code.")
    assert gate(world)[0] == 1


def test_a_pass_says_so_if_the_old_description_never_triggered_either(world, skill):
    edit(skill / "SKILL.md", "For kwads.", "Formats Haskell code.")
    (skill / "evals/trigger-evals.json").unlink()
    commit()
    edit(skill / "SKILL.md", "Haskell", "Erlang")
    code, summary = gate(world)
    assert code == 0
    assert summary.partition("<details")[0].count("the baseline scores only 0%") == 1


def test_queries_that_are_rewritten_with_the_description_are_pointed_out(world, skill):
    for name in ("SKILL.md", "evals/trigger-evals.json"):
        edit(skill / name, "kwads", "kwhaskell")
    assert "deletes or reverses the trigger query “Help with kwads, item 0”" in gate(world)[1]


def test_a_model_that_opens_no_skill_cannot_pass_a_description(world, skill):
    world.interfere("answer", lambda call, _: "No." if "open_skill" in call.tools else None)
    edit(skill / "SKILL.md", "For kwads.", "Formats Haskell code.")
    code, summary = gate(world)
    assert (code, summary.startswith("# Undecided"), "asked to by name" in summary) == (3, True, True)


def test_an_edit_of_the_body_buys_no_probe_and_no_comparison_unless_asked(world, skill):
    edit(skill / "SKILL.md", "Say", "Do say")
    code, summary = gate(world)
    assert (code, summary.startswith("# Passed")) == (0, True)
    assert not probes(world)
    assert not world.calls("summary")
    gate(world, "--compare")
    assert "summary" in map(role, world.server.calls)


@pytest.mark.parametrize("ending", ["\r\n", "  \n", "\t\r\n"])
def test_line_endings_and_trailing_spaces_cost_nothing(world, skill, ending):
    for name in ("SKILL.md", "evals/evals.json"):
        edit(skill / name, "\n", ending)
    assert (gate(world)[0], world.server.calls) == (0, [])


def test_a_skill_is_not_measured_against_itself(world, skill):
    assert world.run("skills", gate=True, baseline="git:main").benchmarks == ()
    edit(skill / "evals/evals.json", "States fact-1-1", "States fact-1-9")
    code, summary = gate(world)
    assert (code, world.server.calls) == (0, [])
    assert "edits only its evals" in summary
    assert "is now “States fact-1-9”" in summary


def test_new_evals_must_still_meet_a_minimum(world, skill):
    edit(skill / "evals/evals.json", "States fact-", "States fact-9")
    assert gate(world, "--min-pass-rate", "0.5")[0] == 1


def test_a_cap_that_is_too_low_spends_nothing_and_names_one_that_does(world, skill):
    edit(skill / "SKILL.md", "Say", "Do say")
    code, summary = gate(world, "--max-cost", "0.01")
    assert (code, summary.startswith("# Undecided"), world.server.requests) == (3, True, [])
    assert gate(world, *re.search(r"--max-cost [\d.]*\d", summary)[0].split())[0] == 0


def test_the_summary_of_many_skills_fits_on_a_screen_and_folds_the_rest(world, skill):
    for number in range(12):
        world.skill(f"skills/s{number}", cases=2)
    commit()
    for number in range(12):
        world.skill(f"skills/s{number}", cases=2, teaches=() if number < 7 else (1, 2, 3), body="More.")
        (world.skill(f"skills/bare{number}") / "evals/evals.json").unlink()
    code, summary = gate(world, "--runs", "1")
    shown, details = summary.split("<details>")
    assert (code, shown.startswith("# Failed\n\n**7 of 12 ")) == (1, True)
    assert len(shown.splitlines()) < 25
    assert shown.index("Not measured") < shown.index("What broke")
    assert all(f"bare{number}:" in details and f"s{number}," in details for number in range(12))


def test_triggers_takes_a_tree(world, skill):
    described(world, "skills/mail", "For kwmail.", ["kwmail", "kwpost"], ["kwads"])
    found = skillbench.triggers("skills", model=MODEL, workspace="out")
    assert {each.skill: each.recall for each in found.skills} == {"ads": 1, "mail": 0.5}
    assert found.without_queries == ("skills/charts",)
    assert (world.folder / "out/mail/triggers/triggers.md").is_file()
    assert re.search(r"mail +1/2 +1/1", world.cli("triggers", "skills", "--model", MODEL).stdout)


def test_probes_are_shown_in_a_sweep_but_enter_no_mean_or_pick(world, skill):
    edit(skill / "SKILL.md", "For kwads.", "Formats Haskell code.")
    models = [MODEL, "anthropic/claude-haiku-4-5"]
    sweep = world.run("skills", model=models, changed_since="main", gate=True).sweep
    assert sweep.skills == ["ads", "ads (description)"]
    assert list(sweep.picks) == list(sweep.averaged_skills) == ["ads"]
    assert [each.score for each in sweep.models] == [row.score for row in sweep.rows if row.skill == "ads"]
