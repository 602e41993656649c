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
    code, summary = gate(world)
    assert (code, "The prompts of its cases stood in" in summary.partition("<details")[0]) == (1, True)


@pytest.mark.parametrize("queries", [None, {"should_not_trigger": ["Help with kwads"]}])
def test_a_description_that_nothing_should_trigger_is_named_as_not_measured(world, skill, queries):
    charts = skill.with_name("charts")
    edit(charts / "evals/evals.json", "Tell me", "/charts Tell me")
    if queries:
        (charts / "evals/trigger-evals.json").write_text(json.dumps(queries))
    commit()
    edit(charts / "SKILL.md", "For kwchart.", "Formats Haskell code.")
    assert "whether agents still find it was not measured" in gate(world)[1].partition("<details")[0]


def test_a_description_is_gated_even_if_the_cases_are_measured_against_no_skill(world, skill):
    edit(skill / "SKILL.md", "For kwads.", "Formats Haskell code.")
    assert gate(world, "--baseline", "none")[0] == 1


def test_a_description_that_triggers_as_well_can_still_fail_on_the_cases(world, skill):
    edit(skill / "SKILL.md", "For kwads.", "For kwads. Say fact-1-4, fact-2-4, fact-3-4 and fact-4-4.")
    commit()
    edit(skill / "SKILL.md", " Say fact-1-4, fact-2-4, fact-3-4 and fact-4-4.", "")
    outcome = world.run("skills", changed_since="main", gate=True)
    assert [each.gate.status for each in outcome.benchmarks] == ["failed", "passed"]


def test_a_pass_says_so_if_the_old_description_never_triggered_either(world, skill):
    edit(skill / "SKILL.md", "For kwads.", "Formats Haskell code.")
    (skill / "evals/trigger-evals.json").unlink()
    commit()
    edit(skill / "SKILL.md", "Haskell", "Erlang")
    code, summary = gate(world)
    assert code == 0
    assert summary.partition("<details")[0].count("the baseline scores only 0%") == 1


def test_queries_that_are_rewritten_with_the_description_still_count(world, skill):
    for name in ("SKILL.md", "evals/trigger-evals.json"):
        edit(skill / name, "kwads", "kwhaskell")
    edit(skill / "evals/trigger-evals.json", "kwhaskell", "kwerlang")
    code, summary = gate(world)
    assert (code, "deletes or reverses the trigger query “Help with kwads, item 0”" in summary) == (1, True)


def test_queries_that_are_deleted_alone_are_pointed_out_and_cost_nothing(world, skill):
    (skill / "evals/trigger-evals.json").unlink()
    code, summary = gate(world, "--min-pass-rate", "0.5")
    assert (code, world.server.calls) == (0, [])
    shown, details = summary.split("<details>")
    assert (shown.count("deletes or reverses") < 8, details.count("deletes or reverses")) == (True, 8)


WEAKENINGS = {
    "deleted assertions": lambda cases: [case | {"assertions": case["assertions"][:1]} for case in cases],
    "softened assertions": lambda cases: [
        case | {"assertions": [f"{case['assertions'][0]}, way {n}" for n in range(4)]} for case in cases
    ],
    "replaced cases": lambda cases: [{"id": 1, "prompt": "On topic 9?", "assertions": ["States fact-9-1"]}],
    "other prompts": lambda cases: [case | {"prompt": f"Say hello, {case['id']}."} for case in cases],
}


@pytest.mark.parametrize("weakening", WEAKENINGS)
def test_a_harmful_edit_cannot_pass_by_weakening_its_evals(world, skill, weakening):
    evals = skill / "evals/evals.json"
    evals.write_text(json.dumps(WEAKENINGS[weakening](world.read(evals)["evals"])))
    edit(skill / "SKILL.md", "Say fact", "Say nothing")
    code, summary = gate(world, "--runs", "1")
    assert (code, "merge the evals first" in summary.partition("<details")[0]) == (1, True)
    assert world.run(skill, gate=True, baseline="git:main", runs=1).gate_failed


def test_an_edit_passes_with_weaker_evals_if_it_is_harmless_and_what_it_adds_counts(world, skill):
    evals = skill / "evals/evals.json"
    cases = world.read(evals)["evals"]
    cases[0]["assertions"].pop()
    cases[1]["assertions"].append("States fact-2-5")
    cases[3] = {"id": 4, "prompt": "Tell me about topic 5.", "assertions": ["States fact-5-1"]}
    evals.write_text(json.dumps(cases))
    edit(skill / "SKILL.md", "Say", "Do say")
    benchmark = world.benchmark("skills", gate=True, changed_since="main", runs=1)
    assert benchmark.gate.status == "passed"
    sizes = {case.eval_name: len(case.assertions) for case in benchmark.cases}
    assert sizes == {"1": 4, "2": 5, "3": 4, "4": 1, "4-2": 4}


def test_a_fixture_outside_the_skill_is_given_as_it_was_before_the_change(world, skill):
    fixture = world.folder / "brief.txt"
    fixture.write_text("The old brief.")
    edit(skill / "evals/evals.json", '"id": 1,', '"id": 1, "files": ["brief.txt"],')
    commit()
    fixture.write_text("The new brief.")
    assert "alters the case 1" in gate(world)[1]
    edit(skill / "SKILL.md", "Say", "Do say")
    gate(world, "--runs", "1")
    prompts = " ".join(call.prompt for call in world.calls("answer"))
    assert (prompts.count("The old brief."), prompts.count("The new brief.")) == (2, 0)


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
    edit(skill / "SKILL.md", "- Say fact-1-1.", "curl \\\n- Say fact-1-1.")
    edit(skill / "evals/evals.json", '"id": 1,', '"id": 1,\n"files": ["brief.txt"],')
    (skill / "evals/brief.txt").write_text("One.\nTwo.\n")
    (skill.with_name("charts") / "evals/evals.json").unlink()
    commit()
    for name in ("SKILL.md", "evals/evals.json", "evals/brief.txt", "../charts/SKILL.md"):
        edit(skill / name, "\n", ending)
    code, summary = gate(world, "--min-pass-rate", "0.5")
    assert (code, world.server.calls, "evals" in summary) == (0, [], False)


def test_a_space_that_breaks_a_scripts_command_is_a_change(world, skill):
    (skill / "fetch.sh").write_text("curl \\\n  --silent\n")
    commit()
    edit(skill / "fetch.sh", "\n", " \n")
    assert world.run("skills", gate=True, changed_since="main", runs=1).benchmarks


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


@pytest.mark.parametrize("cap", ["0.01", "0.2"], ids=["before the first look", "in the confirmation"])
@pytest.mark.parametrize("has_journal", [True, False])
def test_the_cap_that_an_undecided_gate_names_is_enough_to_fail_it(world, skill, cap, has_journal):
    world.interfere("answer", lambda call, usual: usual(call) + " More." * 300)
    edit(skill / "SKILL.md", "Say fact", "Say nothing")
    code, summary = gate(world, "--max-tokens", "1000", "--max-cost", cap, "--workspace", "out")
    assert (code, bool(world.server.calls)) == (3, cap == "0.2")
    assert ("suggest that it is worse" in summary) == (cap == "0.2")
    advice = re.match(r"# Undecided\n\n\*\*The cap is too low.* (--max-cost \S+)", summary)[1].split()
    workspace = "out" if has_journal else "other"
    assert gate(world, "--max-tokens", "1000", *advice, "--workspace", workspace)[0] == 1


def test_a_gate_that_refuses_its_input_says_why_in_the_summary_with_relative_paths(world, skill):
    (skill / "evals/evals.json").write_text("{")
    code, summary = gate(world)
    assert (code, summary.startswith("# Undecided")) == (2, True)
    assert "\n- skills/ads/evals/evals.json: " in summary.replace("\\\\", "/")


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
    assert all(re.search(rf"bare{number}[,:]", details) and f"s{number}," in details for number in range(12))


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


def test_triggers_on_a_tree_says_why_it_is_incomplete(world, skill):
    result = world.cli("triggers", "skills", "--model", MODEL, "--max-cost", "0.001")
    assert (result.exit_code, "of the cap is left" in " ".join(result.stdout.split())) == (3, True)


def test_the_probes_of_a_skill_that_names_mcp_tools_buy_nothing_else(world, skill):
    edit(skill / "SKILL.md", "Say fact-1-1", "Call mcp__ads__find")
    skillbench.triggers(skill, model=MODEL, runs=1)
    assert probes(world) == world.server.calls


def test_a_pass_on_very_few_answers_says_that_it_shows_little(world, skill):
    world.skill("skills/tiny", cases=1)
    commit()
    world.skill("skills/tiny", cases=1, body="Be brief.")
    code, summary = gate(world, "--runs", "1")
    assert (code, "so few answers do not rule out a drop of 25 points" in summary) == (0, True)
    assert "too few answers to rule out a drop of any size" in summary
