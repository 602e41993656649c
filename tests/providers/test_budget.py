"""Bills are right, unknown is never zero, and a cap is never passed."""

import json
import random

import pytest

import skillbench
from skillbench_providers.catalog import Catalog
from skillbench_providers.types import Usage
from tests.standin import Fault, Say
from tests.world import MODEL, role


def test_a_cache_write_is_billed_once():
    usage = Usage(input_tokens=12_307, cache_write_tokens=12_304, output_tokens=550)
    assert Catalog().find(MODEL).prices.bill(usage) == pytest.approx(0.054399)


@pytest.mark.parametrize("model", [MODEL, "gpt-6.1-terra", "gemini-3.8-flash"])
def test_reasoning_tokens_are_billed_once(world, model):
    world.interfere("answer", lambda call, usual: Say(usual(call), output_tokens=900, reasoning_tokens=700))
    assert world.run(model=model, runs=1).spend.billed_usd == pytest.approx(world.server.billed_usd)
    assert (
        world.read("demo-workspace/iteration-1/eval-1/with_skill/run-1/timing.json")["output_tokens"] == 900
    )


def test_an_unknown_price_is_null_and_a_cap_on_it_is_refused(world):
    outcome = world.run(model="anthropic/claude-unheard-of")
    assert (outcome.spend.billed_usd, outcome.spend.by_stage["generate"]) == (None, None)
    assert outcome.spend.by_stage["grade"] > 0
    assert outcome.benchmarks[0].arms["with_skill"].estimated_cost_usd.total is None
    with pytest.raises(skillbench.InputError, match="no known price"):
        world.run(model="anthropic/claude-unheard-of", max_cost=5, fresh=True)


def test_missing_token_counts_are_null(world):
    world.interfere("answer", lambda call, usual: Say(usual(call), usage=False))
    outcome = world.run(model="openai/some-llama")
    assert outcome.benchmarks[0].arms["with_skill"].tokens.mean is None
    assert outcome.spend.billed_usd is None


def test_a_missing_key_for_the_grader_is_found_first_and_a_command_is_offered(world, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    process = world.spawn("run", world.skill("my skill").name, "--model", "gpt-6-luna")
    _, errors = process.communicate()
    assert (process.returncode, world.server.requests) == (2, [])
    assert "--model gpt-6-luna --grader openai/gpt-6.1-terra" in errors


def test_the_plan_names_who_pays(world):
    result = world.cli("run", world.skill(), "--model", "gemini-3.8-flash")
    assert "google/gemini-3.8-flash: billed to the key in GEMINI_API_KEY" in result.stderr
    assert "claude-haiku-4-5-20251001: billed to the key in ANTHROPIC_API_KEY" in result.stderr


def test_waiting_to_retry_is_not_the_models_time_and_the_wait_is_honoured(world, monkeypatch):
    waits = []

    async def sleep(seconds):
        waits.append(seconds)
        now[0] += seconds

    now, faults = [0.0], [Fault("overloaded", retry_after=40), Fault("empty_200")]
    monkeypatch.setattr("skillbench_providers.retry.sleep", sleep)
    monkeypatch.setattr("skillbench_providers.connection.perf_counter", lambda: now[0])
    world.interfere("answer", lambda call, usual: faults.pop() if faults and call.system else None)
    benchmark = world.benchmark(world.skill(cases=1), runs=1, model="openai/some-llama", concurrency=1)
    assert waits[1] == 40
    assert benchmark.arms["with_skill"].time_seconds.mean == 0


def test_fifty_calls_in_flight_stay_under_the_cap(world):
    world.interfere("answer", lambda call, usual: Say(usual(call), output_tokens=1_000, seconds=0.2))
    result = world.cli(
        "run", world.skill(cases=25), "--model", MODEL, "--max-tokens", 1_000, "--max-cost", 1.2, "--json"
    )
    assert result.exit_code == 3
    assert world.server.peak_in_flight >= 50
    assert 1.1 < world.server.billed_usd <= 1.2
    assert json.loads(result.stdout)["spend"]["billed_usd"] == pytest.approx(world.server.billed_usd)


@pytest.mark.wire
@pytest.mark.parametrize("seed", range(8))
def test_the_ledger_never_passes_the_cap_whatever_the_latencies_and_faults(world, seed):
    dice = random.Random(seed)
    cap = dice.uniform(0.03, 0.6)

    def storm(call, usual):
        if dice.random() < 0.15:
            return Fault(dice.choice(["dropped", "overloaded", "stream_ends_early"]))
        text = usual(call) if dice.random() < 0.9 else "{"
        return Say(
            text,
            output_tokens=dice.randint(1, call.max_tokens),
            seconds=dice.random() / 50,
            usage=dice.random() < 0.9,
        )

    for which in list(world.roles):
        world.interfere(which, storm)
    outcome = world.run(
        world.skill(body="Filler. " * 900), max_cost=cap, max_tokens=1_500, model="gpt-6.1-terra"
    )
    assert not outcome.complete
    assert 0 < world.server.billed_usd <= cap
    assert {call.max_tokens for call in world.server.calls if role(call) == "answer"} == {1_500}


def test_a_run_stopped_by_the_cap_is_a_fair_sample_and_resumes(world):
    world.interfere("answer", lambda call, usual: Say(usual(call), output_tokens=600))
    stopped = world.benchmark(world.skill(cases=8), max_cost=0.5)
    scored = [
        {(run.eval_name, run.run_number) for run in stopped.runs if run.configuration == arm}
        for arm in stopped.arms
    ]
    assert len(scored[0] ^ scored[1]) <= 1
    assert len(scored[0] | scored[1]) >= 8
    assert {case for case, run in scored[1] if run == 1} == set("12345678")
    assert len(stopped.runs) == len(world.calls("answer"))
    assert stopped.lift.verdict == "incomplete"
    assert world.benchmark().metadata.iteration == 1
    assert len(world.calls("answer")) == 48


@pytest.mark.parametrize(
    "prices", ["input = 0.01\noutput = 0.01", "input = 3\noutput = 0.1", "input = 0\noutput = 0"]
)
def test_a_cap_holds_when_the_server_charges_more_than_the_settings_say(world, prices):
    (world.folder / "skillbench.toml").write_text(
        f'[endpoints.mine]\nbase_url = "{world.server.url}/v1"\nconcurrency = 64\n'
        f'[prices."mine/claude-sonnet-4-6"]\n{prices}'
    )
    world.server.states_cost = True
    world.interfere("answer", lambda call, usual: Say(usual(call), output_tokens=call.max_tokens))
    world.run(model="mine/claude-sonnet-4-6", tools="none", max_tokens=1_000, max_cost=0.1)
    assert 0.05 < world.server.billed_usd <= 0.1
