"""An empty or blocked reply is no score and no part of an answer's price, wherever it comes from."""

import itertools
import json

import pytest

import skillbench
from tests.standin import Say
from tests.world import MODEL, fenced


@pytest.mark.parametrize("nothing", ["", " \n"])
@pytest.mark.parametrize("source", ["answers.json", "folder"])
def test_an_imported_blank_answer_is_unscored(world, nothing, source):
    pair = {"eval_name": "1", "response_with_skill": nothing, "response_without_skill": "It is fact-1-1."}
    (world.folder / "answers.json").write_text(json.dumps({"outputs": [pair]}))
    for arm in ("with_skill", "without_skill"):
        outputs = world.folder / "folder/eval-1" / arm / "outputs"
        outputs.mkdir(parents=True)
        (outputs / "response.md").write_text(pair[f"response_{arm}"])
    (benchmark,) = skillbench.import_results(source, skill=world.skill(cases=1)).benchmarks
    assert benchmark.completeness["with_skill"].unscored == {"empty": 1}
    assert (benchmark.lift.verdict, len(world.calls("verdicts"))) == ("incomplete", 1)


def test_a_stored_blank_answer_loses_the_grades_that_it_was_given(world):
    folder = world.run(runs=1).folder
    for answer in folder.glob("eval-*/with_skill/**/response.md"):
        answer.write_text("")
    (benchmark,) = skillbench.report(folder).benchmarks
    assert benchmark.completeness["with_skill"].unscored == {"empty": 4}
    assert (benchmark.lift.verdict, benchmark.comparison.judged) == ("incomplete", 0)


def test_the_history_gives_an_iteration_with_blank_answers_the_lift_of_its_own_report(world):
    folder = world.run(runs=1).folder
    for answer in folder.glob("eval-*/with_skill/**/response.md"):
        answer.write_text("")
    (summary,) = folder.glob("benchmark-*.json")  # The first release, which scored them, wrote no version.
    stored = json.loads(summary.read_text())
    del stored["method_version"]
    summary.write_text(json.dumps(stored))
    world.cli("run", world.skill(body="An edit."), "--model", MODEL, "--runs", 1)
    (benchmark,) = skillbench.report("demo").benchmarks
    assert benchmark.trend[0].lift == skillbench.report(folder).benchmarks[0].lift
    assert benchmark.delta_vs_prev_iteration is None


def test_a_discarded_reply_is_spend_and_not_the_price_of_the_answer(world):
    attempts = itertools.count()
    world.interfere(
        "answer",
        lambda call, _: Say("", reasoning_tokens=500) if call.system and next(attempts) < 2 else None,
    )
    outcome = world.run(world.skill(cases=1), runs=1)
    assert outcome.spend.billed_usd == pytest.approx(world.server.billed_usd)
    retried, clean = (
        each.report.entries[0].results.trials[0].timing for each in (outcome, world.run(runs=1, fresh=True))
    )
    assert (retried.total_tokens, retried.estimated_cost_usd) == (
        clean.total_tokens,
        clean.estimated_cost_usd,
    )
    assert retried.billed_usd > clean.billed_usd


def test_an_answer_beside_a_tool_call_is_graded_when_nothing_follows_it(world):
    world.interfere(
        "answer",
        lambda call, usual: (
            Say("") if call.tool_results else Say(usual(call), tool_calls=[("list_files", {})])
        ),
    )
    assert world.benchmark(world.skill(cases=1), runs=1, tools="files").lift.estimate == 0.5
    assert world.run(runs=1, tools="files").spend.calls == 0


def test_a_preamble_is_not_taken_for_the_answer_after_one_empty_reply(world):
    attempts = itertools.count()

    def stumble(call, usual):
        if not call.tool_results:
            return Say("Let me look.", tool_calls=[("list_files", {})])
        return Say("") if next(attempts) == 0 else None

    world.interfere("answer", stumble)
    assert world.run(world.skill(cases=1), runs=1, tools="files").complete
    assert all("It is fact" in fenced(call)[0] for call in world.calls("verdicts"))


def test_blocked_answers_do_not_bring_the_advice_to_run_again(world):
    world.interfere("answer", lambda call, _: Say(stop="refused") if call.system else None)
    printed = world.cli("run", world.skill(cases=1), "--model", MODEL).stdout
    report = (world.folder / "demo-workspace/iteration-1/report.md").read_text(encoding="utf-8")
    for text in (printed, report):
        assert "would only replay the blocked replies" in text
        assert "same command again" not in text


def test_a_blocked_grader_is_named_as_the_cause(world):
    world.roles["verdicts"] = lambda call: Say(stop="refused", block_reason="bio")
    benchmark = world.benchmark(world.skill(cases=1), runs=1)
    assert benchmark.completeness["with_skill"].unscored == {"grader_blocked": 1}
    assert any("blocked the grader's reply" in note and "bio" in note for note in benchmark.notes)


def test_a_blocked_probe_says_so(world):
    skill = world.skill()
    (skill / "evals/trigger-evals.json").write_text('[{"query": "Hi", "should_trigger": true}]')
    world.roles["answer"] = lambda call: Say(stop="refused", block_reason="cyber")
    printed = world.cli("triggers", skill, "--model", MODEL).stdout
    assert "the provider blocked the reply" in printed
    assert "cyber" in printed
