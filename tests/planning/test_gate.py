"""New against old, and whether to merge."""

import json
import re
import subprocess
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest

import skillbench
from benchmarks import gate as simulation
from skillbench.stats.gate import DROP_THAT_MATTERS, Rules, decide, is_in_doubt
from tests.simulated import results
from tests.standin import Fault
from tests.world import MODEL, facts, tree

GATE = ("run", "skills", "--model", MODEL, "--no-compare", "--gate", "--changed-since", "main")


def git(*arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    return subprocess.run(["git", *identity, *arguments], check=True, capture_output=True, text=True).stdout


@pytest.fixture
def repository(world):
    """Thirty skills on main, each of which teaches two facts a case through a reference file."""
    for number in range(30):
        reference = world.skill(f"skills/skill-{number}", teaches=(1,)) / "references" / "facts.md"
        reference.parent.mkdir()
        reference.write_text(" ".join(facts(4, (2, 3))))
    (world.folder / ".gitignore").write_text("*-workspace/")
    git("init", "-b", "main")
    git("add", ".")
    git("commit", "-m", "Skills")
    return world.folder / "skills" / "skill-7"


def test_with_no_change_nothing_runs(world, repository):
    result = world.cli(*GATE, "--summary", "summary.md")
    assert (result.exit_code, world.server.requests) == (0, [])
    assert "No skill has changed" in result.stdout
    assert "No skill has changed" in (world.folder / "summary.md").read_text()


def test_a_harmless_edit_runs_that_skill_alone_and_pays_for_one_arm(world, repository):
    world.run(repository, compare=False)
    world.server.calls.clear()
    with (repository / "references/facts.md").open("a") as file:
        file.write(" Be brief.")
    status = git("status", "--porcelain")
    result = world.cli(*GATE, "--json")
    (benchmark,) = json.loads(result.stdout)["benchmarks"]
    assert (result.exit_code, benchmark["gate"]["status"]) == (0, "passed")
    assert list(benchmark["run_summary"]) == ["with_skill", "old_skill", "delta"]
    assert ["Be brief" in call.system for call in world.calls("answer")] == [True] * 12
    assert git("status", "--porcelain") == status


def test_a_harmful_edit_fails_on_new_draws_and_names_what_broke(world, repository):
    (repository / "references/facts.md").write_text(" ".join(facts(4, (2,))))
    result = world.cli(*GATE, "--summary", "out/summary.md", "--junit", "out/junit.xml")
    assert result.exit_code == 1
    assert len(world.calls("answer")) == 16 + 48
    summary = (world.folder / "out/summary.md").read_text()
    assert "| 2 | States fact-2-3 | 100% | 0% |" in summary
    assert "fact-2-2" not in summary
    failures = ElementTree.parse(world.folder / "out/junit.xml").findall(".//testcase[failure]")
    assert [test.get("name") for test in failures] == [
        "Verdict",
        *(f"States {fact}" for fact in facts(4, (3,))),
    ]
    stored = skillbench.report("skills/skill-7-workspace").benchmarks[0]
    assert (stored.gate.status, stored.spend.billed_usd) == ("failed", pytest.approx(world.server.billed_usd))


def test_a_lucky_baseline_is_cleared_by_new_draws(world, repository):
    world.knows = (1, 4)
    world.run(repository, compare=False)
    world.knows = (1,)
    (repository / "references/more.md").write_text("Be brief.")
    outcome = world.run(repository, gate=True, baseline="git:main")
    assert outcome.benchmarks[0].lift.verdict == "hurts"
    assert (outcome.benchmarks[0].gate.suspected, outcome.gate_failed) == (("worse",), False)


def test_a_confirmation_that_cannot_finish_is_neither_a_pass_nor_a_failure(world, repository):
    (repository / "references/facts.md").unlink()
    world.interfere(
        "answer", lambda call, usual: Fault("no_money") if len(world.calls("answer")) > 24 else None
    )
    assert world.cli(*GATE).exit_code == 3


def test_a_failed_gate_outranks_another_skills_incomplete_run(world, repository):
    (repository / "references/facts.md").unlink()
    (repository.with_name("skill-8") / "references/more.md").write_text("DOOMED")
    world.interfere("answer", lambda call, usual: Fault("bad_request") if "DOOMED" in call.system else None)
    assert world.cli(*GATE).exit_code == 1


def test_deleted_and_reworded_assertions_are_pointed_out(world, repository):
    evals = world.read(repository / "evals/evals.json")
    evals["evals"][0]["assertions"].pop()
    evals["evals"][1]["assertions"][0] = "Mentions fact-2-1"
    evals["evals"].pop()
    (repository / "evals/evals.json").write_text(json.dumps(evals))
    assert world.benchmark("skills", changed_since="main").notes == (
        "This change deletes an assertion of 1: “States fact-1-4”",
        "This change alters an assertion of 2: “States fact-2-1” is now “Mentions fact-2-1”",
        "This change deletes the case 4.",
    )


def test_cases_that_share_a_prompt_are_not_taken_for_each_other(world, repository):
    evals = world.read(repository / "evals/evals.json")
    evals["evals"][1]["prompt"] = evals["evals"][0]["prompt"]
    (repository / "evals/evals.json").write_text(json.dumps(evals))
    git("commit", "-am", "Share a prompt")
    evals["evals"][1]["assertions"].pop()
    (repository / "evals/evals.json").write_text(json.dumps(evals))
    assert world.benchmark("skills", changed_since="main", runs=1).metadata.remarks == (
        "This change deletes an assertion of 2: “States fact-2-4”",
    )


def test_what_others_changed_on_main_is_not_taken_for_ours(world, repository):
    git("branch", "ours")
    (repository / "references/facts.md").unlink()
    git("commit", "-am", "Theirs")
    git("switch", "ours")
    world.skill("skills/new")
    (benchmark,) = world.run("skills", changed_since="main", gate=True).benchmarks
    assert (benchmark.metadata.skill_name, benchmark.baseline) == ("new", "without_skill")


@pytest.mark.parametrize("ref", ["nowhere", "--output=x"])
def test_an_unknown_revision_is_refused(world, repository, ref):
    before = tree(world.folder)
    with pytest.raises(skillbench.InputError, match="knows no revision"):
        world.run(repository, baseline=f"git:{ref}")
    assert tree(world.folder) == before


def test_a_skill_against_a_copy_of_itself_takes_separate_draws(world):
    skill = world.skill()
    assert world.benchmark(baseline=skill).lift.estimate == 0
    assert len(world.calls("answer")) == 24


@pytest.mark.parametrize(
    ("teaches", "rule", "faults"),
    [
        ((1, 2, 3), {"min_pass_rate": 0.8}, ("pass_rate",)),
        ((1, 2, 3), {"min_pass_rate": 0.75, "min_lift": 0.5}, ()),
        ((1, 2, 3), {"min_lift": 0.6}, ("lift",)),
        ((1,), {"gate": True}, ()),
        ((1,), {"block_inconclusive": True}, ("inconclusive",)),
    ],
)
def test_each_rule_gates(world, teaches, rule, faults):
    outcome = world.run(world.skill(teaches=teaches), compare=False, **rule)
    assert (outcome.benchmarks[0].gate.faults, outcome.gate_failed) == (faults, bool(faults))


@pytest.mark.parametrize(
    ("cases", "skills", "tries"), [(3, 1, 1_000), (10, 1, 300), (24, 1, 100), (3, 30, 60)]
)
def test_a_skill_against_itself_seldom_trips_the_gate(cases, skills, tries):
    assert simulation.false_alarms(cases, 0.6, skills, tries, np.random.default_rng(0)) <= 0.05


def test_a_drop_from_90_to_70_is_mostly_caught():
    assert simulation.power(1, 200, np.random.default_rng(0)) >= simulation.MIN_POWER


def test_a_skill_that_hurt_and_then_does_nothing_is_not_shown_to_help():
    first, again = (results({"new": [[score] * 6] * 4, "old": [[0.5] * 6] * 4}) for score in (0, 0.5))
    assert decide(first, Rules(block_inconclusive=True), again).faults == ("inconclusive",)


def test_a_gate_with_nothing_measured_is_not_passed():
    assert decide(results({"new": [[]], "old": [[]]}), Rules()).status == "undecided"


def test_a_large_drop_on_a_tiny_suite_is_confirmed(world):
    old = world.skill("old", cases=2, teaches=(2, 3, 4))
    assert world.run(world.skill(cases=2, teaches=()), baseline=old, gate=True, runs=1).gate_failed


def test_deleting_a_skills_evals_does_not_pass_the_gate(world, repository):
    (repository / "evals/evals.json").unlink()
    result = world.cli(*GATE)
    assert result.exit_code == 2
    assert "deletes its evals" in result.stderr


def test_a_skill_whose_cases_use_the_repositorys_files_is_seen_to_be_unchanged(world, repository):
    (world.folder / "data.csv").write_text("1")
    world.skill(
        "skills/reader", evals=[{"prompt": "Sum it.", "files": ["data.csv"], "assertions": ["Says 1"]}]
    )
    git("add", ".")
    git("commit", "-m", "Reader")
    assert world.run("skills", changed_since="main").benchmarks == ()


def test_tasks_inside_the_skill_reach_neither_version(world, repository):
    (repository / "tasks").mkdir()
    (repository / "tasks/one.md").write_text("MARKER")
    git("add", ".")
    git("commit", "-m", "Task")
    world.run(repository, task=repository / "tasks", baseline="git:main", runs=1)
    assert [("MARKER" in call.system) for call in world.calls("answer")] == [False, False]


def test_a_trees_report_is_of_the_latest_command_even_if_one_skill_ran(world, repository):
    world.run([repository, repository.with_name("skill-8")], workspace="out", runs=1)
    (repository / "references/facts.md").unlink()
    world.run("skills", workspace="out", runs=1, changed_since="main")
    assert [benchmark.lift.estimate for benchmark in skillbench.report("out").benchmarks] == [0]


@pytest.mark.parametrize("name", ["skill-7", "renamed"])
def test_a_moved_skill_is_held_to_its_old_version(world, repository, name):
    moved = repository.rename(repository.with_name("elsewhere"))
    assert world.run("skills", changed_since="main").benchmarks == ()
    (moved / "SKILL.md").write_text((moved / "SKILL.md").read_text().replace("skill-7", name))
    (moved / "references/facts.md").write_text(" ".join(facts(4, (2,))))
    assert world.cli(*GATE).exit_code == 1


def test_a_confirmation_is_not_drawn_again_for_another_language(world, repository):
    (repository / "references/facts.md").unlink()
    assert [world.cli(*GATE, "--lang", lang).exit_code for lang in ("en", "pt-BR")] == [1, 1]
    assert len(world.calls("answer")) == 16 + 48


@pytest.fixture
def edited(world):
    """A skill of 24 cases with three remembered runs, and then a harmless edit. `old` is what it was."""
    world.skill("old/demo", cases=24)
    world.run(world.skill(cases=24), compare=False)
    world.server.calls.clear()
    return world.skill(cases=24, body="Be brief.")


def gated(world, **options):
    return world.benchmark(baseline=world.folder / "old/demo", gate=True, compare=False, **options)


def test_a_harmless_edit_passes_on_one_run_against_every_remembered_answer(world, edited):
    benchmark = gated(world)
    gate = benchmark.gate
    assert (gate.status, gate.answers, gate.baseline_answers) == ("passed", 24, 72)
    assert 0 < gate.ruled_out_drop < DROP_THAT_MATTERS
    assert (len(world.calls("answer")), len(world.calls("verdicts"))) == (24, 24)
    stored = skillbench.report("demo-workspace")
    assert (stored.benchmarks[0].gate, stored.benchmarks[0].lift) == (gate, benchmark.lift)
    assert re.search(r"a drop of more than 6\.\d points .* is ruled out", skillbench.render(stored, "md"))


def test_a_gate_that_is_repeated_buys_nothing(world, edited):
    first = gated(world).gate
    world.server.calls.clear()
    assert (gated(world).gate, world.server.calls) == (first, [])


def test_a_gate_uses_the_runs_that_the_new_version_already_has(world, edited):
    world.run(compare=False)
    world.server.calls.clear()
    assert (gated(world).gate.answers, world.server.calls) == (72, [])


@pytest.mark.parametrize("runs", [2, 3])
def test_a_gate_takes_the_runs_that_the_user_asks_for(world, edited, runs):
    gate = gated(world, runs=runs).gate
    assert (gate.status, gate.answers, gate.baseline_answers) == ("passed", 24 * runs, 72)


def test_a_gate_stops_early_in_batches_too(world, edited):
    assert (gated(world, batch=True).gate.status, len(world.calls("answer"))) == ("passed", 24)


def test_clear_harm_goes_from_one_run_straight_to_new_draws(world, edited):
    world.skill(cases=24, teaches=(2,))
    assert gated(world).gate.faults == ("worse",)
    assert len(world.calls("answer")) == 24 + 2 * 6 * 24


def test_a_gate_that_was_stopped_in_doubt_is_undecided_and_then_goes_on(world):
    world.skill("old/demo")
    world.skill(body="Be brief.")
    world.interfere("answer", lambda call, _: Fault("no_money") if len(world.calls("answer")) > 8 else None)
    assert gated(world).gate.status == "undecided"
    world.roles["answer"] = world.answer
    world.server.calls.clear()
    benchmark = gated(world)
    assert (benchmark.gate.status, benchmark.metadata.iteration) == ("passed", 1)
    assert len(world.calls("answer")) == 24 - 8


def test_each_model_of_a_sweep_stops_when_its_own_gate_knows(world, edited):
    models = [MODEL, "anthropic/claude-haiku-5-5"]
    world.interfere(
        "answer",
        lambda call, _: world.saying([]) if "haiku" in call.model and "Be brief" in call.system else None,
    )
    outcome = world.run(baseline="old/demo", gate=True, compare=False, model=models)
    assert [each.gate.status for each in outcome.benchmarks] == ["passed", "failed"]
    assert sum("sonnet" in call.model for call in world.calls("answer")) == 24


def test_a_gate_that_reaches_the_cap_is_undecided_and_buys_no_answer_twice(world, edited):
    # Answers far longer than the remembered ones use up a cap that was expected to do.
    world.interfere("answer", lambda call, usual: usual(call) + " More." * 2000)
    assert gated(world, max_tokens=4000, max_cost=0.3).gate.status == "undecided"
    assert 0 < len(world.calls("answer")) < 24
    assert (gated(world, max_tokens=4000).gate.status, len(world.calls("answer"))) == ("passed", 24)


def one_run(ours, theirs=(0.7, 0.8, 0.9), cases=24):
    """The first look. The cases take the scores in `ours` in turn."""
    new = [[ours[case % len(ours)]] for case in range(cases)]
    return results({"new": new, "old": [list(theirs)] * cases})


@pytest.mark.parametrize(
    ("first", "rules", "in_doubt"),
    [
        (one_run((0.7, 0.9)), Rules(), False),
        (one_run((0.7, 0.9), cases=4), Rules(), True),
        (one_run((0.7, 0.85), cases=200), Rules(), False),
        (one_run((0.7, 0.88), cases=200), Rules(), True),
        (one_run((0.7, 0.9)), Rules(min_pass_rate=0.5, min_lift=-0.2), False),
        (one_run((0.7, 0.9)), Rules(min_pass_rate=0.78), True),
        (one_run((0.7, 0.9)), Rules(min_pass_rate=0.95), False),
        (one_run((0.7, 0.9)), Rules(min_lift=0), True),
        (one_run((0.7, 0.9)), Rules(block_inconclusive=True), True),
        (one_run((1, 0.95)), Rules(block_inconclusive=True), False),
    ],
    ids=[
        "a drop is ruled out",
        "too few cases",
        "a small drop is clear",
        "a small drop is hinted at",
        "far above the minimums",
        "near the minimum rate",
        "far below the minimum rate",
        "near the minimum lift",
        "not shown to help",
        "shown to help",
    ],
)
def test_the_screening_adds_runs_only_while_it_is_in_doubt(first, rules, in_doubt):
    assert is_in_doubt(first, rules) is in_doubt


def test_unscored_answers_count_against_an_early_pass():
    whole = one_run((0.7, 0.9))
    lost = tuple(replace(trial, state="cut", grades=()) for trial in whole.trials[:2])
    assert is_in_doubt(replace(whole, trials=lost + whole.trials[2:]), Rules())


def test_most_harmless_edits_on_the_standard_workload_take_one_run():
    assert np.median(simulation.runs_taken(simulation.STANDARD, 40, np.random.default_rng(0))) == 1
