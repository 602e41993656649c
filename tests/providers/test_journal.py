"""Running again pays only for what is new."""

import asyncio
import json
import signal
import sys
import time

import pytest

import skillbench
from tests.standin import Say
from tests.world import MODEL, topic


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_three_runs_make_three_calls_again_makes_none_and_five_make_two_more(world):
    skill, made = world.skill(cases=1), []
    for runs in (3, 3, 5):
        world.run(skill, runs=runs)
        made.append(sum(not call.system for call in world.calls("answer")))
    assert made == [3, 3, 5]


def test_a_reused_call_keeps_its_figures_and_is_billed_nothing(world):
    world.run()
    outcome = world.run()
    first, second = (
        world.read(f"demo-workspace/iteration-{n}/eval-1/with_skill/run-1/timing.json") for n in (1, 2)
    )
    assert second == first | {
        "billed_usd": 0,
        "reused": True,
        "grader": first["grader"] | {"billed_usd": 0, "reused": True},
    }
    assert (outcome.spend.billed_usd, outcome.benchmarks[0].spend.billed_usd) == (0, 0)


def test_a_run_that_is_all_remembered_needs_no_key(world, monkeypatch):
    world.run()
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    assert world.benchmark().lift.estimate == 0.5


def test_new_assertions_pay_only_for_grading_and_say_that_the_answers_were_seen(world):
    world.run()
    outcome = world.run(world.skill(assertions=3))
    assert list(outcome.spend.by_stage) == ["grade"]
    (benchmark,) = outcome.benchmarks
    assert benchmark.delta_vs_prev_iteration is None
    assert "a difference in the assertions" in benchmark.notes[0]
    assert "Iteration 1 first gave them a lift of +50 points" in benchmark.notes[1]


def test_another_grader_is_not_compared_with_the_last(world):
    world.run()
    benchmark = world.benchmark(grader="claude-haiku-5-5")
    assert benchmark.delta_vs_prev_iteration is None
    assert "a difference in the grader" in benchmark.notes[0]


def test_identical_answers_share_one_grading(world):
    world.roles["answer"] = lambda call: "It is fact-1-1."
    outcome = world.run(world.skill(cases=1), compare=False)
    assert len(world.calls("verdicts")) == 1
    bills = [world.read(file)["grader"]["billed_usd"] for file in world.folder.rglob("run-*/timing.json")]
    assert sum(bills) == pytest.approx(outcome.spend.by_stage["grade"])


def test_twin_cases_take_separate_draws(world):
    world.run(world.skill(evals=[{"prompt": "On topic 1.", "assertions": ["States fact-1-1"]}] * 2))
    assert len(world.calls("answer")) == 12


def test_fresh_starts_an_epoch_that_later_runs_inherit(world):
    def answer(iteration):
        return (
            world.folder / f"demo-workspace/iteration-{iteration}/eval-1/with_skill/run-1/outputs/response.md"
        ).read_text()

    for fresh in (False, True, False):
        world.run(fresh=fresh)
    assert answer(1) != answer(2) == answer(3)


def test_an_unfinished_iteration_continues_even_under_fresh(world):
    assert not world.run(fresh=True, max_cost=0.25).complete
    benchmark = world.benchmark(fresh=True)
    assert (benchmark.metadata.iteration, len(world.calls("answer"))) == (1, 24)
    assert benchmark.spend.billed_usd == pytest.approx(world.server.billed_usd)


def test_answers_by_an_older_version_of_the_model_are_drawn_again(world):
    world.run()
    world.interfere("answer", lambda call, usual: Say(usual(call), served="claude-sonnet-4-6-20270101"))
    benchmark = world.benchmark(world.skill(body="Edited."))
    assert benchmark.metadata.served_models == ("claude-sonnet-4-6-20270101",)
    assert (len(world.calls("answer")), benchmark.unscored) == (48, ())


async def test_two_commands_in_one_workspace_do_not_harm_each_other(world):
    skill = world.skill()
    outcomes = await asyncio.gather(*(skillbench.arun(skill, model=MODEL, runs=runs) for runs in (3, 3, 2)))
    assert sorted(outcome.benchmarks[0].metadata.iteration for outcome in outcomes) == [1, 2, 3]
    assert {outcome.benchmarks[0].lift.estimate for outcome in outcomes} == {0.5}
    assert len(world.calls("answer")) == 24
    assert sum(outcome.spend.billed_usd for outcome in outcomes) == pytest.approx(world.server.billed_usd)


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize("stop", ["SIGKILL", "SIGINT"])
def test_a_stopped_run_pays_again_only_for_what_was_in_flight(world, stop):
    hang = True
    world.interfere(
        "answer", lambda call, usual: Say(usual(call), seconds=300) if hang and topic(call) == 4 else None
    )
    process = world.spawn("run", world.skill(), "--model", MODEL, "--no-compare")
    wait_until(lambda: len(world.calls("verdicts")) == 18)
    process.send_signal(getattr(signal, stop))
    _, errors = process.communicate(timeout=30)
    if stop == "SIGINT":
        assert process.returncode == 130
        assert "run the same command again" in errors
        assert "Traceback" not in errors
    hang = False
    benchmark = world.benchmark(compare=False)
    assert (benchmark.metadata.iteration, benchmark.lift.estimate) == (1, 0.5)
    assert len(world.calls("answer")) == 24 + 6


def test_a_damaged_journal_is_named_with_its_mend(world):
    world.run()
    (world.folder / "demo-workspace/.skillbench/journal.sqlite").write_bytes(b"not a database" * 100)
    result = world.cli("run", "demo", "--model", MODEL)
    assert result.exit_code == 2
    assert "journal.sqlite is damaged" in result.stderr


def test_fresh_gets_past_bad_replies_that_the_journal_holds(world):
    usual, world.roles["answer"] = world.roles["answer"], lambda call: Say("?", stop="garbled")
    assert not world.run(runs=1).complete
    world.roles["answer"] = usual
    assert world.run(runs=1, fresh=True).complete


def test_a_continued_iteration_is_the_same_to_the_viewer(world):
    first = world.run(max_cost=0.001)
    marker = world.read(first.folder / "iteration.json") | {"begun": "2020-01-01T00:00:00+00:00"}
    (first.folder / "iteration.json").write_text(json.dumps(marker))
    assert world.benchmark().metadata.timestamp == marker["begun"]


def test_the_change_is_since_the_last_iteration_that_can_be_compared_in_any_order(world):
    world.run()
    world.run(ids=1)
    evals = world.read("demo/evals/evals.json")["evals"]
    change = world.benchmark(world.skill(teaches=(2,), evals=evals[::-1])).delta_vs_prev_iteration
    assert (change.iteration, change.lift) == (1, -0.25)


def test_a_change_of_the_models_version_is_told_beside_the_change_in_lift(world):
    world.run()
    world.interfere("answer", lambda call, usual: Say(usual(call), served="claude-sonnet-4-6-20270101"))
    assert any("to claude-sonnet-4-6-20270101" in note for note in world.benchmark(fresh=True).notes)


@pytest.mark.parametrize(("assertions", "told"), [(3, True), (4, False)])
def test_new_assertions_on_old_answers_are_told_even_if_a_case_was_added(world, assertions, told):
    world.run()
    evals = json.loads(
        (world.skill("other", cases=5, assertions=assertions) / "evals/evals.json").read_text()
    )
    notes = world.benchmark(world.skill(evals=evals["evals"])).notes
    assert any("first gave them a lift of +50" in note for note in notes) == told


async def test_a_blocking_command_in_a_notebook_names_its_twin(world):
    with pytest.raises(skillbench.InputError, match=r"await skillbench\.arun"):
        world.run()
