"""A reply that is not an answer is never scored, and one that is an answer is graded whole."""

import base64
import itertools
import json

import pytest
from PIL import Image

import skillbench
from tests.solvers.test_tools import acting, needs_sandbox, one_case
from tests.standin import Say
from tests.world import MODEL, fenced

on_each_provider = pytest.mark.parametrize(
    "model", [MODEL, "gpt-6.1-terra", "gemini-3.8-flash", "openai/some-llama"]
)


@on_each_provider
@pytest.mark.parametrize("nothing", ["", " \n"])
def test_an_empty_reply_is_asked_for_again_left_unscored_and_not_remembered(world, model, nothing):
    usual = world.roles["answer"]
    world.interfere("answer", lambda call, _: Say(nothing) if call.system else None)
    skill = world.skill(cases=2)
    result = world.cli("run", skill, "--model", model, "--runs", 2, "--gate", "--json")
    (benchmark,) = json.loads(result.stdout)["benchmarks"]
    assert (result.exit_code, benchmark["lift"]["verdict"]) == (3, "incomplete")
    assert benchmark["completeness"]["with_skill"]["unscored"] == {"empty": 4}
    assert len(world.calls("answer")) == 4 + 4 * 3

    world.roles["answer"] = usual
    again = world.benchmark(model=model, runs=2, gate=True)
    assert (again.metadata.iteration, again.lift.estimate, again.gate.status) == (1, 0.5, "passed")
    assert world.run(model=model, runs=2, compare=False).spend.calls == 0


def test_one_empty_reply_costs_no_trial(world):
    replies = itertools.count()
    world.interfere("answer", lambda call, _: Say("") if next(replies) == 0 else None)
    assert world.benchmark().unscored == ()


def test_an_empty_reply_does_not_win_a_check_for_absence(world):
    world.interfere("answer", lambda call, _: Say("") if call.system else None)
    benchmark = world.benchmark(
        one_case(world, {"type": "not_contains", "value": "fact"}, prompt="On topic 1.")
    )
    assert (benchmark.lift.estimate, benchmark.lift.verdict) == (None, "incomplete")


@on_each_provider
@pytest.mark.parametrize("batch", [False, True])
def test_a_blocked_reply_is_unscored_and_named_in_every_report(world, model, batch):
    world.interfere("answer", lambda call, _: Say("It is", stop="refused") if call.system else None)
    outcome = world.run(model=model, runs=1, batch=batch)
    (benchmark,) = outcome.benchmarks
    assert (benchmark.lift.verdict, benchmark.completeness["with_skill"].unscored) == (
        "incomplete",
        {"blocked": 4},
    )
    assert len(world.calls("answer")) == 8
    for format in ("md", "summary", "json", "csv", "junit"):
        assert "blocked" in skillbench.render(skillbench.report(outcome.folder), format)


def test_the_category_of_a_block_is_kept(world):
    world.interfere(
        "answer", lambda call, _: Say(stop="refused", block_reason="cyber") if call.system else None
    )
    assert {trial.error for trial in world.benchmark(runs=1).unscored} == {"cyber"}


@on_each_provider
def test_text_beside_a_tool_call_is_graded_and_saved(world, model):
    def answer(call):
        log = [("write_file", {"path": "log.txt", "content": "1"})]
        return "Logged." if call.tool_results else Say(world.answer(call), tool_calls=log)

    world.roles["answer"] = answer
    skill = one_case(world, "States fact-1-2", {"type": "contains", "value": "fact-1-3"})
    outcome = world.run(skill, model=model, runs=1)
    saved = (outcome.folder / "eval-1/with_skill/run-1/outputs/response.md").read_text()
    assert outcome.benchmarks[0].lift.estimate == 1
    assert saved.endswith("It is fact-1-3.\n\nLogged.")


@pytest.mark.parametrize(("tool", "state"), [("write_file", "done"), ("list_files", "empty")])
def test_a_silent_ending_is_an_answer_only_if_the_trial_made_files(world, tool, state):
    call_tool = Say("", tool_calls=[(tool, {"path": "notes.md", "content": "It is fact-1-2."})])
    world.roles["answer"] = lambda call: Say("") if call.tool_results else call_tool
    (entry,) = world.run(one_case(world), runs=1).report.entries
    assert {trial.state for trial in entry.results.trials} == {state}


@needs_sandbox
def test_a_capped_trial_goes_on_from_its_last_turn_whatever_its_commands_print(world):
    def answer(call):
        if len(call.tool_results) == 8:
            return "Done."
        command = "echo x >> count; date +%N; ls -l --full-time"
        return Say(tool_calls=[("run_command", {"command": command})], output_tokens=1000)

    world.roles["answer"] = answer
    skill = one_case(world, {"type": "command_succeeds", "command": "test $(wc -l < count) = 8"})
    options = {"runs": 1, "max_tokens": 1000, "compare": False}
    assert not world.run(skill, max_cost=0.15, **options).complete
    assert 2 < len(world.calls("answer")) < 18

    benchmark = world.benchmark(skill, **options)
    assert (benchmark.cases[0].scores["with_skill"], len(world.calls("answer"))) == (1, 18)
    assert benchmark.arms["with_skill"].tokens.mean > 8000


@needs_sandbox
def test_images_in_a_comparison_say_whose_they_are(world):
    Image.new("RGB", (2, 2)).save(world.folder / "pixel.png")
    skill = one_case(world)
    data = base64.b64encode((world.folder / "pixel.png").read_bytes()).decode()
    world.roles["answer"] = acting(("run_command", {"command": f"echo {data} | base64 -d > chart.png"}))
    world.run(skill, runs=1, tools="shell")
    for call in world.calls("summary"):
        parts = [part.get("text", part["type"]) for part in call.body["messages"][0]["content"]]
        assert parts[:4] == ["Answer A's image, chart.png", "image", "Answer B's image, chart.png", "image"]
    assert len(fenced(world.calls("summary")[0])) == 2
