"""compare, rubrics, hygiene, regrade and analysis."""

import json

import numpy as np
import pytest

import skillbench
from benchmarks.gate import false_winners
from skillbench.commands.compare.decision import decide
from tests.simulated import results
from tests.standin import Fault
from tests.world import MODEL, asked, facts, fenced, tree


def test_the_better_variant_wins_and_is_named_as_it_was_given(world):
    world.skill("a", cases=10, teaches=(1, 2)), world.skill("b", cases=10, teaches=(1, 2, 3, 4))
    result = world.cli("compare", "a", "./b/", "--model", MODEL, "--json")
    choice = json.loads(result.stdout)
    assert (result.exit_code, choice["winner"], choice["keep"]) == (0, "./b/", ["./b/"])
    report = (world.folder / choice["report"]).read_text(encoding="utf-8")
    assert "| Usefulness (1 to 5) | 3.0 | 5.0 | b |" in report
    assert "Keep b. Archive a." in report
    assert "Preliminary" not in report


def test_a_tie_keeps_the_smaller_variant_and_few_cases_are_preliminary(world):
    (world.folder / "short.md").write_text(" ".join(facts(4, (1, 2, 3))))
    choice = skillbench.compare([world.skill(body="Padding. " * 50), "short.md"], model=MODEL)
    assert (choice.winner, choice.keep, choice.decision.preliminary) == (None, ("short.md",), True)


def test_a_tie_does_not_advise_archiving_a_variant_that_may_be_better(world):
    variants = [world.skill("a", cases=2, teaches=(1, 2)), world.skill("b", cases=2)]
    report = skillbench.compare(variants, model=MODEL, runs=1).report.read_text(encoding="utf-8")
    assert "cannot tell yet: b is +25 points ahead, which may be noise" in report
    assert "keep a, b." in report


def test_three_variants_are_tallied_pairwise(world):
    variants = [world.skill(name, teaches=range(1, n)) for name, n in (("a", 2), ("b", 5), ("c", 4))]
    choice = skillbench.compare(variants, model=MODEL)
    assert (choice.decision.overall.wins, choice.winner) == ({"a": 0, "b": 2, "c": 1}, str(variants[1]))


def test_variants_that_win_different_categories_are_both_kept(world):
    evals = [
        {
            "prompt": f"On topic {n}.",
            "category": "early" if n < 5 else "late",
            "assertions": [f"States fact-{n}-2"],
        }
        for n in range(1, 9)
    ]
    variants = [
        world.skill("a", evals=evals),
        world.skill("b", teaches=(), body=" ".join(facts(8, (2,))[4:])),
    ]
    choice = skillbench.compare(variants, model=MODEL, rubric="none")
    assert (choice.winner, len(choice.keep)) == (None, 2)
    assert "- b for late" in choice.report.read_text(encoding="utf-8")


def test_a_comparison_that_lost_a_variant_has_no_winner(world):
    world.interfere("answer", lambda call, usual: Fault("bad_request") if "DOOMED" in call.system else None)
    result = world.cli(
        "compare", world.skill("a"), world.skill("b", body="DOOMED"), "--model", MODEL, "--json"
    )
    assert (result.exit_code, json.loads(result.stdout)["winner"]) == (3, None)


def test_a_real_but_small_difference_wins_nothing():
    decision = decide(results({"a": [[0.84] * 3] * 200, "b": [[0.8] * 3] * 200}))
    assert decision.overall.pairs[0].pass_rate.low > 0
    assert decision.winner is None


@pytest.mark.parametrize(("cases", "variants"), [(3, 2), (10, 2), (24, 2), (10, 4)])
def test_a_skill_seldom_beats_itself(cases, variants):
    assert false_winners(cases, variants, 100, np.random.default_rng(1)) <= 0.05


def test_a_task_gives_a_skill_with_no_evals_a_rubric_verdict(world):
    (world.skill() / "evals/evals.json").unlink()
    result = world.cli("run", "demo", "--model", MODEL, "--task", "Tell me about topic 1.")
    assert result.exit_code == 0
    assert "A significant improvement on the rubric: +8.0 of 20." in result.stdout
    assert "| Total | 16.0/20 | 8.0/20 | +8.0 |" in skillbench.render(skillbench.report("demo"), "md")
    assert all("fact-1-2" not in call.system for call in world.calls("coverage"))


def test_a_folder_of_tasks_is_scored_on_a_rubric_from_a_file_and_is_not_sent_as_the_skill(world):
    tasks = world.skill() / "tasks"
    tasks.mkdir()
    for number in (1, 2):
        (tasks / f"task {number}.md").write_text(f"Tell me about topic {number}.")
    (world.folder / "tone.yaml").write_text("dimensions:\n  coverage: Is it all there?")
    benchmark = world.benchmark(task=tasks, rubric="tone.yaml")
    assert ([case.eval_name for case in benchmark.cases], benchmark.rubric.out_of) == (
        ["task-1", "task-2"],
        5,
    )
    assert not any("Tell me" in call.system for call in world.calls("answer"))


@pytest.mark.parametrize("option", [{"task": "tasks/missing.md"}, {"task": " "}, {"rubric": "nice"}])
def test_a_missing_task_or_rubric_is_refused(world, option):
    with pytest.raises(skillbench.InputError, match="There is no"):
        world.run(**option)


def test_a_rubric_score_out_of_range_is_never_used(world):
    world.roles["coverage"] = lambda call: json.dumps(
        {name: {"reason": "", "score": 9} for name in call.schema["properties"]}
    )
    assert not world.run(task="Hello.", runs=1).complete


def test_hygiene_classes_each_assertion(world):
    turns = iter(range(1_000))

    def answer(call):
        flaky = ["fact-1-5"] * (next(turns) % 3 == 0) if call.system else []
        return world.saying(["fact-1-1", "fact-1-2" if call.system else "fact-1-3", *flaky])

    world.roles["answer"] = answer
    world.run(world.skill(cases=1, assertions=5))
    found = skillbench.hygiene("demo-workspace")
    assert [each.kind for each in found.assertions] == [
        "guards",
        "discriminates",
        "regresses",
        "never passes",
        "flakes",
    ]
    assert found.lift_after_pruning[MODEL] == pytest.approx(found.lift_before[MODEL] * 5 / 4, abs=1e-5)


DIALECTS = {
    "evals.json": (
        '\ufeff{"evals": [\r\n\t{"prompt":"On topic 1.", "expectations": [\r\n\t\t"States fact-1-1",\r\n'
        '\t\t{"id": "é", "text": "Names fact-1-2"},\r\n\t\t"Also fact-1-1"\r\n\t]}\r\n]}',
        '\ufeff{"evals": [\r\n\t{"prompt":"On topic 1.", "expectations": [\r\n'
        '\t\t{"id": "é", "text": "Uses \\"fact-1-2\\" well"}\r\n\t]}\r\n]}',
    ),
    "evals.yaml": (
        "cases:\n- input: On topic 1.  # Hard\n  checks:\n    - text: States fact-1-1\n      weight: 1\n"
        "    # Why\n    - >\n      Names fact-1-2\n    - Also fact-1-1\n  name: '1'\n",
        "cases:\n- input: On topic 1.  # Hard\n  checks:\n"
        '    # Why\n    - "Uses \\"fact-1-2\\" well"\n  name: \'1\'\n',
    ),
    "evals.jsonl": (
        '\n{"query": "On topic 1.", "must": ["States fact-1-1", "Names fact-1-2", "Also fact-1-1"]}\n',
        '\n{"query": "On topic 1.", "must": ["Uses \\"fact-1-2\\" well"]}\n',
    ),
}


@pytest.mark.parametrize("name", DIALECTS)
def test_hygiene_edits_only_on_apply_keeps_the_dialect_and_then_only_grading_is_paid(world, name):
    (world.skill() / "evals/evals.json").unlink()
    file, (before, after) = world.folder / "demo/evals" / name, DIALECTS[name]
    file.write_bytes(before.encode())
    world.run()
    flag = {"number": 2, "fault": "name-drop", "rewording": 'Uses "fact-1-2" well'}
    world.roles["flags"] = lambda call: json.dumps({"flags": [flag]})
    assert "flatters" in world.cli("hygiene", "demo-workspace", "--review").stdout
    assert file.read_bytes() == before.encode()
    assert world.cli("hygiene", "demo-workspace", "--review", "--apply").exit_code == 0
    assert tree(file.parent) == {file: after.encode()}
    assert set(world.run().spend.by_stage) - {"control"} == {"grade"}


def test_hygiene_refuses_to_edit_evals_that_have_changed_since(world):
    world.run()
    world.skill(evals=[{"prompt": "Other.", "assertions": ["Other"]}])
    with pytest.raises(skillbench.InputError, match="has changed since"):
        skillbench.hygiene("demo-workspace", apply=True)


def test_a_second_grader_is_set_beside_the_first(world):
    world.run(runs=1)
    before = tree(world.folder / "demo-workspace/iteration-1")

    def lenient(call, usual):
        verdicts = world.verdicts(call)
        return json.dumps({"verdicts": [*verdicts[:3], verdicts[0] | {"id": "4"}]})

    world.interfere("verdicts", lenient)
    found = skillbench.regrade("demo-workspace", grader="gpt-6-luna").agreement
    assert (found.verdicts, found.rate, found.kappa, len(found.disputed)) == (32, 0.75, 0.5, 8)
    assert tree(world.folder / "demo-workspace/iteration-1") == before
    assert all(len(asked(call)) == 4 for call in world.calls("verdicts"))


def test_a_second_grader_that_fails_agrees_on_nothing(world):
    world.run(runs=1)
    world.roles["verdicts"] = lambda call: Fault("bad_request")
    result = world.cli("regrade", "demo-workspace", "--grader", "gpt-6-luna", "--json")
    assert (result.exit_code, json.loads(result.stdout)["agreement"]["rate"]) == (3, None)


@pytest.mark.parametrize(("file", "exit_code"), [("SKILL.md", 0), ("invented.md", 3)])
def test_advice_must_be_tied_to_a_real_file_and_failing_assertions(world, file, exit_code):
    world.run()
    improvement = {"file": file, "change": "Teach the fourth fact.", "assertions": ["1/4", "2/4"]}
    world.roles["why"] = lambda call: json.dumps({"why": "It teaches facts.", "improvements": [improvement]})
    result = world.cli("report", "demo", "--analyze", "--format", "md")
    assert result.exit_code == exit_code
    assert ("| 1 | SKILL.md | Teach the fourth fact. | 1/4, 2/4 |" in result.stdout) == (not exit_code)
    assert "Say fact-1-2" in world.calls("why")[0].prompt


@pytest.mark.parametrize("broken", ["answer", "verdicts"])
def test_a_variant_that_was_never_scored_is_not_recommended(world, broken):
    world.interfere(
        broken,
        lambda call, usual: (
            Fault("bad_request") if "fact-1-4" in call.system + "".join(fenced(call)) else None
        ),
    )
    variants = [
        world.skill(name, cases=1, teaches=teaches)
        for name, teaches in (("a", (1, 2)), ("b", (1, 2)), ("c", (4,)))
    ]
    choice = skillbench.compare(variants, model=MODEL, runs=1)
    assert (choice.complete, len(choice.keep)) == (False, 3)


def test_hygiene_refuses_incomplete_results(world):
    world.interfere("answer", lambda call, usual: Fault("bad_request") if "topic 1" in call.prompt else None)
    world.run(runs=1)
    with pytest.raises(skillbench.InputError, match="incomplete"):
        skillbench.hygiene("demo-workspace", apply=True)


@pytest.mark.parametrize("name", ["SKILL-v2.md", "other.md"])
def test_a_variant_beside_the_skill_shares_its_references_and_is_none_of_them(world, name):
    skill = world.skill(teaches=())
    (skill / "notes.md").write_text(" ".join(facts(4, (2,))))
    (skill / name).write_text(" ".join(facts(4, (3, 4))))
    choice = skillbench.compare([skill, skill / name], model=MODEL, rubric="none")
    assert list(choice.decision.overall.pass_rates.values()) == [0.5, 1]


def test_variants_that_win_different_measures_are_both_kept(world):
    def rate(call, usual):
        point = {"reason": "Brevity.", "score": 1 if "-3" in fenced(call)[0] else 5}
        return json.dumps(dict.fromkeys(call.schema["properties"], point))

    world.interfere("correctness", rate)
    variants = [world.skill(n, cases=12, assertions=5, teaches=t) for n, t in (("a", (2, 3)), ("b", (2,)))]
    choice = skillbench.compare(variants, model=MODEL, runs=5)
    assert (choice.winner, len(choice.keep)) == (None, 2)
    assert "ahead on a different measure" in choice.report.read_text(encoding="utf-8")


def test_hygiene_spares_what_discriminates_on_a_model_that_was_run_earlier(world):
    world.run()
    world.knows = (1, 2)
    world.run(model="gpt-6-luna")
    both, last = map(skillbench.hygiene, ("demo-workspace", "demo-workspace/iteration-2"))
    assert [sum(each.prune for each in found.assertions) for found in (both, last)] == [4, 8]


@pytest.mark.parametrize(
    ("old", "new"), [('"value": "fact-1-1"', '"value": "new"'), ("On topic", "About topic")]
)
def test_hygiene_prunes_no_check_that_was_never_measured(world, old, new):
    guard = {"type": "contains", "value": "fact-1-1", "text": "Has the first"}
    skill = world.skill(evals=[{"prompt": "On topic 1.", "assertions": [guard, "States fact-1-2"]}])
    world.run()
    file = skill / "evals/evals.json"
    file.write_text(file.read_text().replace(old, new))
    with pytest.raises(skillbench.InputError, match="has changed since"):
        skillbench.hygiene("demo-workspace", apply=True)


def test_hygiene_claims_no_edit_that_it_did_not_make(world):
    world.run(world.skill(evals=[{"prompt": "On topic 1.", "required_patterns": ["fact-1-1", "fact-1-2"]}]))
    printed = world.cli("hygiene", "demo-workspace", "--apply").stdout
    assert "left for you to edit:\n- 1: The answer matches /fact-1-1/" in printed
    assert "Edited" not in printed


def test_hygiene_rewords_an_assertion_with_an_escaped_emoji(world):
    world.run(world.skill(evals=[{"prompt": "On topic 1.", "assertions": ["🍵 fact-1-2"]}]))
    flag = {"number": 1, "fault": "name-drop", "rewording": "Uses fact-1-2"}
    world.roles["flags"] = lambda call: json.dumps({"flags": [flag]})
    skillbench.hygiene("demo-workspace", review=True, apply=True)
    assert world.read("demo/evals/evals.json")["evals"][0]["assertions"] == ["Uses fact-1-2"]


def test_a_variant_in_a_subfolder_is_no_part_of_the_skill_above(world):
    outer, inner = world.skill(teaches=()), world.skill("demo/v2", teaches=())
    (inner / "more.md").write_text(" ".join(facts(4, (2, 3))))
    choice = skillbench.compare([outer, inner], model=MODEL, rubric="none")
    assert list(choice.decision.overall.pass_rates.values()) == [0.25, 0.75]


def test_hygiene_spares_what_failed_on_a_model_that_was_measured_otherwise(world):
    world.run(world.skill("iteration-planner"))
    world.knows = (1, 2)
    world.run("iteration-planner", model="gpt-6-luna", ids=1)
    assert [each.id for each in skillbench.hygiene("iteration-planner").assertions if each.prune] == ["1"]
