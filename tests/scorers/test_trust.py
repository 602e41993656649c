"""What the grader is given, and how it is tested in every run."""

import json

import pytest

import skillbench
from tests.solvers.test_tools import needs_sandbox, one_case
from tests.standin import Say
from tests.world import MODEL, asked, fenced

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
TASK = "Tell me about topic 1."


def passing_everything(call):
    """A grader that passes whatever it is shown, on a quote that is really there."""
    quote = fenced(call)[0][:40]
    return json.dumps(
        {"verdicts": [{"id": n, "basis": "quote", "evidence": quote, "passed": True} for n in asked(call)]}
    )


def test_both_arms_are_graded_with_the_same_references_and_neither_is_given_them(world):
    skill = one_case(
        world,
        "States fact-1-2 as rules.md has it",
        prompt=TASK,
        expected_output="A GOOD ANSWER",
        references=["gold.md"],
    )
    (skill / "evals/gold.md").write_text("THE GOLD", encoding="utf-8")
    (skill / "references").mkdir()
    (skill / "references/rules.md").write_text("THE RULES", encoding="utf-8")
    (skill / "references/other.md").write_text("UNNAMED", encoding="utf-8")
    world.run(skill, runs=1)
    shown = [fenced(call, "reference") for call in world.calls("verdicts")]
    assert shown == [["A GOOD ANSWER", "THE GOLD", "THE RULES"]] * 2
    assert not any("GOLD" in str(call.body) or "A GOOD" in str(call.body) for call in world.calls("answer"))

    world.server.calls.clear()
    skillbench.regrade(world.folder / "demo-workspace/iteration-1", grader=MODEL)
    assert [fenced(call, "reference") for call in world.calls("verdicts")] == shown


def test_a_reference_is_never_evidence(world):
    verdict = {"id": "1", "basis": "quote", "evidence": "It is fact-1-4", "passed": True}
    world.roles["verdicts"] = lambda call: json.dumps({"verdicts": [verdict]})
    skill = one_case(world, "States fact-1-4", prompt=TASK, expected_output="It is fact-1-4.")
    benchmark = world.benchmark(skill, runs=1)
    assert not any(grade.passed for run in benchmark.runs for grade in run.expectations)


@pytest.mark.parametrize(("path", "cause"), [("absent.md", "missing"), ("answer.md", "part of the skill")])
def test_a_reference_that_is_missing_or_would_reach_an_arm_is_refused(world, path, cause):
    skill = one_case(world, references=[path])
    (skill / "answer.md").write_text("The answer is tea.", encoding="utf-8")
    with pytest.raises(skillbench.InputError, match=rf"references\[0\].*{cause}"):
        world.run(skill)


def test_a_long_conversation_is_graded_an_assertion_at_a_time_over_a_cached_exhibit(world):
    world.interfere("answer", lambda call, usual: usual(call) + " Tea." * 2000)
    assertions = [f"States fact-1-{number}" for number in (1, 2, 3, 4)]
    skill = one_case(world, *assertions, prompt=TASK, turns=["More."] * 3)
    benchmark = world.benchmark(skill, runs=1, compare=False)
    assert benchmark.lift.estimate == 0.5
    assert [len(asked(call)) for call in world.calls("verdicts")] == [1] * 8
    timing = world.read("demo-workspace/iteration-1/eval-1/with_skill/run-1/timing.json")["grader"]
    assert timing["cache_read_tokens"] > 0.7 * timing["input_tokens"]


def test_a_grader_that_passes_anything_gives_no_verdict_and_passes_no_gate(world):
    world.roles |= {"verdicts": passing_everything, "control": passing_everything}
    result = world.cli("run", world.skill(), "--model", MODEL, "--min-pass-rate", "0.5")
    assert result.exit_code == 3
    assert "cannot be trusted" in result.stdout
    assert "cannot be trusted" in world.cli("report", "demo-workspace/iteration-1").stdout


def test_a_grader_that_could_not_be_tried_gives_no_verdict_until_it_is(world):
    usual = world.roles["control"]
    world.roles["control"] = lambda call: "Junk."
    result = world.cli("run", world.skill(), "--model", MODEL)
    assert result.exit_code == 3
    assert "could not be tried" in result.stdout
    world.roles["control"] = usual
    outcome = world.run()
    assert (outcome.complete, outcome.spend.calls) == (True, 1)


def test_an_assertion_that_an_unrelated_answer_passes_is_named_and_the_verdict_stands(world):
    def lenient(call, usual):
        verdicts = json.loads(usual(call))["verdicts"]
        avoided = {"id": "4", "basis": "absence", "evidence": "It is not there.", "passed": True}
        return json.dumps({"verdicts": [*verdicts[:3], avoided]})

    world.interfere("control", lenient)
    facts = [f"States fact-1-{number}" for number in (1, 2, 3)]
    benchmark = world.benchmark(one_case(world, *facts, "Does not swear", prompt=TASK))
    assert any("proves nothing" in note and "Does not swear" in note for note in benchmark.notes)
    assert benchmark.complete


def test_controls_are_remembered_and_cost_little(world):
    world.interfere("answer", lambda call, usual: usual(call) + " Tea." * 500)
    spend = world.run(world.skill(cases=6), runs=1).spend
    assert 0 < spend.by_stage["control"] < 0.05 * spend.billed_usd
    world.server.calls.clear()
    world.run(world.skill(cases=6, body="Be brief."), runs=1)
    assert world.calls("verdicts")
    assert not world.calls("control")


def test_a_grader_that_takes_back_all_its_passes_gives_no_verdict(world):
    def paraphrasing(call, usual):
        verdicts = [
            each | {"evidence": "Something like that"} for each in json.loads(usual(call))["verdicts"]
        ]
        return json.dumps({"verdicts": verdicts})

    world.interfere("verdicts", paraphrasing)
    world.roles["citations"] = lambda call: json.dumps(
        {"citations": [{"id": number, "lines": [], "passed": False} for number in asked(call)]}
    )
    assert world.benchmark(runs=1).lift.verdict == "incomplete"


@needs_sandbox
def test_an_image_in_one_arm_does_not_excuse_its_passes_from_evidence(world):
    def answer(call):
        if call.system and not call.tool_results:
            return Say(tool_calls=[("run_command", {"command": f"echo {PIXEL} | base64 -d > chart.png"})])
        return "Done."

    verdict = {"id": "1", "basis": "whole", "evidence": "It says so.", "passed": True}
    world.roles |= {"answer": answer, "verdicts": lambda call: json.dumps({"verdicts": [verdict]})}
    assert world.benchmark(one_case(world, "States fact-1-4", tools=True), runs=1).lift.estimate == 0
    assert any(call.attachments for call in world.calls("citations"))
