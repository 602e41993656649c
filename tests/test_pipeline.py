"""The main job, from a skill's folder to the files and the verdict."""

import importlib.util
import json
import os
import random
import sys

import pytest

import skillbench
from skillbench_providers.types import Reply, Usage
from tests.standin import Fault
from tests.world import MODEL, tree

PROVIDERS = [
    "anthropic/claude-sonnet-4-6",
    "openai/gpt-6.1-terra",
    "google/gemini-3.8-flash",
    "ollama/llama3",
    "mine/claude-sonnet-4-6",
    pytest.param(
        "litellm/anthropic/claude-sonnet-4-6",
        marks=pytest.mark.skipif(not importlib.util.find_spec("litellm"), reason="needs the litellm extra"),
    ),
]


@pytest.mark.wire
@pytest.mark.parametrize("stormy", [False, True])
@pytest.mark.parametrize("model", PROVIDERS)
def test_each_provider_returns_the_planted_truth_and_the_ledgers_bill(world, monkeypatch, model, stormy):
    (world.folder / "skillbench.toml").write_text(f'[endpoints.mine]\nbase_url = "{world.server.url}/v1"')
    world.server.valid_keys, world.server.states_cost = None, model.startswith("mine")
    dice = random.Random(1)
    faults = [Fault("throttled", retry_after=0.01), *map(Fault, ("overloaded", "server_error", "dropped"))]
    if stormy:
        monkeypatch.setattr("skillbench_providers.connection.DEFAULT_PAUSE_SECONDS", 0.01)
        monkeypatch.setattr("skillbench_providers.limiter.WINDOW_SECONDS", 0.02)
        world.interfere("verdicts", lambda call, usual: usual(call)[:-9] if dice.random() < 0.1 else None)
        for role in list(world.roles):
            world.interfere(role, lambda call, usual: dice.choice(faults) if dice.random() < 0.2 else None)

    outcome = world.run(world.skill(body="Filler. " * 2_500), model=model, grader=model)

    (benchmark,) = outcome.benchmarks
    assert (benchmark.lift.estimate, benchmark.lift.verdict) == (0.5, "helps")
    assert [arm.pass_rate.mean for arm in benchmark.arms.values()] == [0.75, 0.25]
    assert [arm.scored for arm in benchmark.completeness.values()] == [12, 12]
    assert (benchmark.comparison.wins, benchmark.comparison.judged) == (4, 4)
    assert outcome.spend.billed_usd == pytest.approx(world.server.billed_usd, abs=1e-9)
    assert (world.server.billed_usd > 0) == (not model.startswith("ollama"))


def test_the_workspace_holds_the_documented_files(world):
    world.run()
    iteration = world.folder / "demo-workspace" / "iteration-1"
    case = iteration / "eval-2"
    for file in ("benchmark-claude-sonnet-4-6.json", "report.md", "feedback.json"):
        assert (iteration / file).is_file()
    assert world.read(case / "eval_metadata.json") == world.read(case / "with_skill" / "eval_metadata.json")
    assert "fact-2-3" in (case / "with_skill/run-3/outputs/response.md").read_text()
    summary = world.read(case / "without_skill/run-1/grading.json")["summary"]
    assert summary == {"passed": 1, "failed": 3, "total": 4, "pass_rate": 0.25}
    timing = world.read(case / "with_skill/run-1/timing.json")
    assert timing["total_tokens"] == timing["input_tokens"] + timing["output_tokens"]
    assert timing["estimated_cost_usd"] == pytest.approx(
        3e-6 * timing["input_tokens"] + 15e-6 * timing["output_tokens"]
    )
    ab = world.read(case / "ab-claude-sonnet-4-6.json")
    assert (ab["with_skill_won"], ab["scores"], len(ab["orders"])) == (True, {"A": 6, "B": 2}, 2)
    benchmark = world.read(iteration / "benchmark.json")
    assert list(benchmark["run_summary"]) == ["with_skill", "without_skill", "delta"]
    assert (len(benchmark["runs"]), benchmark["value_tier"]) == (24, "strong")
    pooled = world.read(iteration / "benchmark-claude-sonnet-4-6.json")
    assert pooled["overall"]["with_skill"] == {"passed": 36, "failed": 12, "total": 48, "pass_rate": 0.75}
    assert len(pooled["discriminating_assertions_failed_by_baseline"]) == 8


def test_the_skill_is_left_as_it_was_and_no_key_is_written(world):
    before = tree(world.skill())
    world.run()
    assert tree(world.folder / "demo") == before
    assert not any(b"stand-in-anthropic-key" in data for data in tree(world.folder).values())


def test_feedback_survives_a_run_that_continues_its_iteration(world):
    world.run(max_cost=0.25)
    feedback = world.folder / "demo-workspace/iteration-1/feedback.json"
    feedback.write_text('{"1": "Too terse."}')
    assert world.benchmark().metadata.iteration == 1
    assert feedback.read_text() == '{"1": "Too terse."}'


def test_ids_choose_cases_and_an_unknown_one_is_refused(world):
    assert world.benchmark(ids="1, 3").metadata.evals_run == (1, 3)
    with pytest.raises(skillbench.InputError, match=r"'9'.*1, 2, 3, 4"):
        world.run(ids=[1, 9])


def test_effort_is_sent_only_when_asked_for(world):
    world.run(model=f"{MODEL}@low", runs=1)
    assert {call.effort for call in world.calls("answer")} == {"low"}
    assert {call.effort for call in world.calls("verdicts")} == {None}


async def test_a_users_own_provider_needs_one_method(world):
    class Parrot:
        async def complete(self, request):
            return Reply(text=f"It is {request.system}", usage=Usage(input_tokens=1, output_tokens=1))

    evals = [
        {"prompt": f"Case {n}", "assertions": [{"type": "contains", "value": "fact-1-2"}]} for n in range(4)
    ]
    outcome = await skillbench.arun(
        world.skill(evals=evals), model="my/parrot", providers={"my": Parrot()}, compare=False
    )
    assert outcome.benchmarks[0].lift.estimate == 1
    assert outcome.spend.billed_usd is None
    assert world.server.requests == []


def test_the_change_since_the_last_iteration_is_reported(world):
    world.run()
    change = world.benchmark(world.skill(teaches=(1, 2, 3, 4))).delta_vs_prev_iteration
    assert (change.iteration, change.previous_lift, change.lift) == (1, 0.5, 0.25)


def test_a_judge_that_always_picks_the_first_answer_gives_ties_and_says_so(world):
    world.roles["summary"] = lambda call: json.dumps({"summary": "A.", "score_a": 9, "score_b": 2})
    benchmark = world.benchmark()
    assert (benchmark.comparison.ties, benchmark.comparison.order_decided) == (4, 4)
    assert any("changed its mind with the order in 4 of 4" in note for note in benchmark.notes)


def test_a_gap_of_half_a_point_is_a_tie(world):
    def narrowly(call, usual):
        seen = json.loads(usual(call))
        return json.dumps(seen | {side: 7.5 if seen[side] > 2 else 7 for side in ("score_a", "score_b")})

    world.interfere("summary", narrowly)
    comparison = world.benchmark().comparison
    assert (comparison.ties, comparison.order_decided) == (4, 0)


def test_a_refusal_that_the_model_writes_is_an_answer_and_is_graded(world):
    world.interfere("answer", lambda call, usual: "No, I will not." if call.system else None)
    benchmark = world.benchmark()
    assert (benchmark.lift.estimate, benchmark.lift.verdict) == (-0.25, "hurts")


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere, paths do not depend on the locale")
def test_a_path_that_the_locale_cannot_read_is_written_as_it_is(world):
    skills = [world.skill(f"ação {number}/démo{number}", cases=1) for number in (1, 2)]
    ascii_only = os.environ | {"PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "LC_ALL": "C"}

    def printed(*arguments):
        process = world.spawn(*arguments, env=ascii_only)
        output, errors = process.communicate()
        assert process.returncode == 0, errors
        return output

    assert json.loads(printed("validate", skills[0], "--json"))["skills"][0]["path"] == str(skills[0])
    assert str(skills[0]) in printed("validate", skills[0])
    folder = json.loads(printed("run", *skills, "--model", MODEL, "--json"))["folder"]
    assert "démo2" in printed("report", folder)


def test_a_provider_that_returns_no_reply_is_named(world):
    class Careless:
        async def complete(self, request):
            return "Text."

    with pytest.raises(skillbench.InputError, match="returned str"):
        world.run(model="my/own", providers={"my": Careless()}, tools="none")
