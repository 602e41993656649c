"""Running again pays only for what is new."""

import asyncio
import json
import shutil
import signal
import sys
import threading
import time
from functools import partial

import pytest

import skillbench
from skillbench.locales import ENGLISH
from tests.standin import Fault, Say
from tests.world import MODEL, topic, tree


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
    outcome = world.run(compare=False)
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
    assert set(outcome.spend.by_stage) - {"control"} == {"grade"}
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

    for options in ({}, {"fresh": True}, {"compare": False}):
        world.run(**options)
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
    outcomes = await asyncio.gather(*(skillbench.arun(skill, model=MODEL, runs=runs) for runs in (3, 1, 2)))
    assert sorted(outcome.benchmarks[0].metadata.iteration for outcome in outcomes) == [1, 2, 3]
    assert {outcome.benchmarks[0].lift.estimate for outcome in outcomes} == {0.5}
    assert len(world.calls("answer")) == 24
    assert sum(outcome.spend.billed_usd for outcome in outcomes) == pytest.approx(world.server.billed_usd)


posix_only = pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")


def run_with_six_answers_held(world, released):
    world.interfere(
        "answer", lambda call, usual: Say(usual(call), until=released) if topic(call) == 4 else None
    )
    process = world.spawn("run", world.skill(), "--model", MODEL, "--no-compare")
    wait_until(lambda: len(world.calls("verdicts")) == 18)
    return process


def read_until(stream, words):
    return next(line for line in stream if words in line)


@posix_only
@pytest.mark.parametrize("stop", ["kill", "two interrupts"])
def test_a_run_that_is_stopped_at_once_pays_again_only_for_what_was_in_flight(world, stop):
    released = threading.Event()
    process = run_with_six_answers_held(world, released.is_set)
    if stop == "kill":
        process.kill()
    else:
        process.send_signal(signal.SIGINT)
        read_until(process.stderr, "Press Ctrl-C again")
        process.send_signal(signal.SIGINT)
        errors = process.stderr.read()
        assert process.wait(30) == 130
        assert "calls in flight, which may be billed" in errors
        assert "run the same command again" in errors
        assert "Traceback" not in errors
    process.wait(30)
    released.set()
    benchmark = world.benchmark(compare=False)
    assert (benchmark.metadata.iteration, benchmark.lift.estimate) == (1, 0.5)
    assert len(world.calls("answer")) == 24 + 6


@posix_only
@pytest.mark.parametrize("interrupt", [signal.SIGINT, signal.SIGTERM])
def test_one_interrupt_starts_nothing_new_and_keeps_what_arrives(world, interrupt):
    released = threading.Event()
    process = run_with_six_answers_held(world, released.is_set)
    process.send_signal(interrupt)
    read_until(process.stderr, "Press Ctrl-C again")
    released.set()
    errors = process.stderr.read()
    assert (process.wait(30), len(world.calls("verdicts"))) == (130, 18)
    assert f"Spent by this command: {ENGLISH.usd(world.server.billed_usd)}" in errors

    benchmark = world.benchmark(compare=False)
    assert (benchmark.metadata.iteration, benchmark.lift.estimate) == (1, 0.5)
    assert len(world.calls("answer")) == 24
    assert benchmark.spend.billed_usd == pytest.approx(world.server.billed_usd)


@pytest.mark.parametrize("tools", ["none", "files"])
def test_lowering_the_limit_on_tokens_reuses_the_answers_that_fit(world, tools):
    world.interfere(
        "answer", lambda call, usual: Say(usual(call), output_tokens=900 if topic(call) == 1 else 100)
    )
    world.run(runs=1, tools=tools)
    assert skillbench.estimate("demo", model=MODEL, runs=1, tools=tools, max_tokens=1000).calls == 0
    assert world.run(runs=1, tools=tools, max_tokens=1000).spend.calls == 0

    benchmark = world.benchmark(runs=1, tools=tools, max_tokens=500)
    assert [(trial.eval_name, trial.state) for trial in benchmark.unscored] == [("1", "cut")] * 2
    assert len(world.calls("answer")) == 8 + 2


def test_raising_the_limit_on_tokens_buys_only_the_answers_that_were_cut(world):
    world.interfere(
        "answer", lambda call, usual: Say(usual(call), output_tokens=900 if topic(call) == 1 else 100)
    )
    assert not world.run(max_tokens=500).complete
    assert world.run(max_tokens=2000).complete
    assert len(world.calls("answer")) == 24 + 6


def test_fresh_touches_only_what_it_draws(world):
    world.run()
    (world.folder / "demo/evals/trigger-evals.json").write_text('[{"query": "Hi", "should_trigger": false}]')
    world.cli("triggers", "demo", "--model", "gpt-6.1-terra", "--fresh")
    redrawn = world.run(ids=1, fresh=True)
    again = world.run()
    assert again.spend.calls == 0
    answer = "eval-1/with_skill/run-1/outputs/response.md"
    assert (again.folder / answer).read_text() == (redrawn.folder / answer).read_text()


def test_fresh_does_not_go_on_with_an_unfinished_run_that_was_not_fresh(world):
    assert not world.run(max_cost=0.25).complete
    bought = len(world.calls("answer"))
    world.run(fresh=True)
    assert len(world.calls("answer")) == bought + 24 > 24


@pytest.mark.parametrize("cap", [0.001, None])
@pytest.mark.parametrize("models", [[MODEL], [MODEL, "gpt-6.1-terra"]])
def test_a_clone_without_the_journal_replaces_no_stored_answer_or_grade(world, cap, models):
    usual = world.roles["verdicts"]
    world.interfere("verdicts", lambda call, _: Fault("bad_request") if topic(call) == 4 else None)
    first = world.run(model=models)
    assert not first.complete
    world.roles["verdicts"] = usual
    shutil.rmtree(world.folder / "demo-workspace/.skillbench")
    stored = {path: data for path, data in tree(first.folder).items() if path.name != "iteration.json"}

    second = world.run(model=models, max_cost=cap)

    assert stored.items() <= tree(first.folder).items()
    assert (second.folder.name, second.benchmarks[0].metadata.iteration) == ("iteration-2", 2)
    assert world.run(model=models).folder.name == "iteration-2"


def test_grades_by_an_older_version_of_the_grader_are_made_again(world):
    world.run(compare=False)
    world.interfere("verdicts", lambda call, usual: Say(usual(call), served="claude-haiku-4-5-20270101"))
    benchmark = world.benchmark(world.skill(body="Edited."), compare=False)
    assert benchmark.metadata.served_graders == ("claude-haiku-4-5-20270101",)


@posix_only
def test_more_skills_than_the_limit_on_open_files_can_run(world):
    import resource

    for number in range(70):
        world.skill(f"skills/s{number}", cases=1)
    limit = partial(resource.setrlimit, resource.RLIMIT_NOFILE, (64, 64))
    process = world.spawn("run", "skills", "--model", MODEL, "--runs", 1, "--json", preexec_fn=limit)
    output, errors = process.communicate(timeout=120)
    assert process.returncode == 0, errors
    assert len(json.loads(output)["benchmarks"]) == 70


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
