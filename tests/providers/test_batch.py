"""--batch gives the same result for half the price, and can be left and collected later."""

import pytest

from skillbench_providers.catalog import Catalog
from skillbench_providers.types import Request
from tests.standin import Fault, Say
from tests.world import MODEL, role

BATCHING_MODELS = [MODEL, "gpt-6.1-terra", "gemini-3.8-flash"]
LONG_BODY = "Filler. " * 2_500

on_each_provider = pytest.mark.parametrize("model", BATCHING_MODELS)


def paid_answers(world):
    return [entry for entry in world.server.ledger if role(entry.call) == "answer"]


def submit_and_kill(world, model):
    world.server.batches_ready = False
    with world.spawn("run", world.skill(), "--model", model, "--batch", "--tools", "none") as process:
        assert any("Waiting for batch" in line for line in process.stderr)
        process.kill()
    world.server.batches_ready = True


@on_each_provider
def test_a_batched_run_finds_the_planted_lift_and_its_bill_is_the_ledgers(world, model):
    outcome = world.run(model=model, grader=model, batch=True, tools="none")
    assert (outcome.benchmarks[0].lift.estimate, outcome.complete) == (0.5, True)
    assert [role(call) for call in world.server.calls if not call.batch] == ["grader check", "control"]
    assert len(world.server.batches[0].calls) == 24
    assert outcome.spend.billed_usd == pytest.approx(world.server.billed_usd)
    assert outcome.benchmarks[0].arms["with_skill"].time_seconds.mean is None


@on_each_provider
def test_one_live_call_warms_the_cache_for_the_batch(world, model):
    outcome = world.run(world.skill(body=LONG_BODY), model=model, batch=True)
    skilled = [(e.call.batch, e.cache_read_tokens > 0) for e in paid_answers(world) if e.call.system]
    assert skilled == [(False, False)] + [(True, True)] * 11
    assert outcome.spend.billed_usd == pytest.approx(world.server.billed_usd)


@on_each_provider
def test_a_killed_command_run_again_collects_its_batch_without_paying_twice(world, model):
    submit_and_kill(world, model)
    outcome = world.run(model=model, batch=True, tools="none")
    assert (outcome.benchmarks[0].metadata.iteration, outcome.benchmarks[0].lift.estimate) == (1, 0.5)
    assert len(world.calls("answer")) == 24
    assert outcome.benchmarks[0].spend.billed_usd == pytest.approx(world.server.billed_usd)


def test_a_batch_is_collected_at_its_own_prices_even_without_the_flag(world):
    def let_the_cache_lapse(call, usual):
        world.server.cache.clear()

    world.interfere("answer", let_the_cache_lapse)
    world.server.poll_fault = Fault("overloaded")
    first = world.run(world.skill(body=LONG_BODY), batch=True, compare=False)
    assert any(entry.call.batch and entry.cache_write_tokens for entry in paid_answers(world))
    world.server.poll_fault = None
    second = world.run(compare=False)
    assert (second.complete, len(world.calls("answer"))) == (True, 24)
    assert first.spend.billed_usd + second.spend.billed_usd == pytest.approx(world.server.billed_usd)


def test_a_batch_that_the_provider_has_forgotten_is_sent_again(world):
    submit_and_kill(world, MODEL)
    world.server.batches.clear()
    assert world.benchmark(batch=True, tools="none").lift.estimate == 0.5
    assert len(world.calls("answer")) == 48


@on_each_provider
def test_failed_and_expired_items_are_sent_again_and_no_others(world, model):
    faults = [Fault("expired"), Fault("server_error"), Fault("overloaded"), Fault("throttled")]
    world.interfere("answer", lambda call, usual: faults.pop() if faults else None)
    outcome = world.run(model=model, batch=True)
    assert outcome.benchmarks[0].unscored == ()
    assert (len(world.calls("answer")), len(paid_answers(world))) == (28, 24)
    assert outcome.spend.billed_usd == pytest.approx(world.server.billed_usd)


@on_each_provider
def test_an_item_that_can_never_work_fails_alone(world, model):
    faults = [Fault("bad_request")]
    world.interfere("answer", lambda call, usual: faults.pop() if faults else None)
    benchmark = world.benchmark(model=model, batch=True)
    assert [trial.state for trial in benchmark.unscored] == ["failed"]
    assert len(world.calls("answer")) == 24


def test_a_batch_too_large_for_the_provider_is_split(world, monkeypatch):
    monkeypatch.setattr("skillbench_providers.batch.MAX_REQUESTS", 10)
    assert world.run(batch=True).complete
    assert max(len(batch.calls) for batch in world.server.batches) == 10


def test_a_batch_too_large_for_the_accounts_queue_goes_in_parts_one_at_a_time(world, monkeypatch):
    monkeypatch.setattr("skillbench_providers.batch.MIN_BYTES", 1)
    world.server.batch_queue = 7
    outcome = world.run(model="gpt-6.1-terra", batch=True, tools="none")
    assert (outcome.benchmarks[0].unscored, len(world.calls("answer"))) == ((), 24)
    assert outcome.spend.billed_usd == pytest.approx(world.server.billed_usd)


def test_a_queue_that_other_work_has_filled_is_given_up(world):
    world.server.batch_queue = 0
    assert not world.run(model="gpt-6.1-terra", batch=True, tools="none").complete


def test_a_cap_reserves_only_the_batch_price(world):
    live_price = Catalog().find(MODEL).prices.ceiling(Request.of(prompt="", max_tokens=16_000))
    world.run(batch=True, tools="none", max_cost=24 * live_price * 0.6)
    assert len(world.server.batches[0].calls) == 24


@on_each_provider
def test_a_cap_holds(world, model):
    world.interfere("answer", lambda call, usual: Say(usual(call), output_tokens=call.max_tokens))
    outcome = world.run(model=model, batch=True, max_tokens=10_000, max_cost=0.3)
    assert not outcome.complete
    assert 0.1 < world.server.billed_usd <= 0.3


@pytest.mark.parametrize("fault", ["overloaded", "bad_request"])
def test_a_cap_holds_when_a_batch_is_paid_for_and_cannot_be_collected(world, fault):
    world.interfere("answer", lambda call, usual: Say(usual(call), output_tokens=call.max_tokens))
    world.server.poll_fault = Fault(fault)
    assert not world.run(batch=True, max_tokens=10_000, max_cost=0.5).complete
    assert 0 < world.server.billed_usd <= 0.5


def test_a_provider_without_batches_goes_live_beside_one_with_them(world):
    assert world.benchmark(model="ollama/llama", batch=True, tools="none").lift.estimate == 0.5
    assert {
        (call.wire, call.batch)
        for call in world.server.calls
        if role(call) not in ("grader check", "control")
    } == {
        ("ollama", False),
        ("anthropic", True),
    }


def test_a_batch_that_cannot_be_asked_after_is_not_sent_again_by_the_next_command(world):
    submit_and_kill(world, MODEL)
    world.server.poll_fault = Fault("bad_request")
    assert not world.run(batch=True, tools="none").complete
    assert len(world.server.batches) == 1


@on_each_provider
def test_a_batch_that_was_accepted_with_an_error_is_found_and_not_sent_again(world, model):
    world.server.submit_faults = [Fault("server_error")] * 9
    outcome = world.run(model=model, batch=True, tools="none")
    assert (outcome.complete, len(world.calls("answer"))) == (True, 24)
    assert outcome.spend.billed_usd == pytest.approx(world.server.billed_usd)


@on_each_provider
@pytest.mark.parametrize("lists_batches", [True, False])
def test_a_cap_holds_when_batches_are_accepted_with_an_error(world, model, lists_batches):
    world.interfere("answer", lambda call, usual: Say(usual(call), output_tokens=call.max_tokens))
    world.server.submit_faults = [Fault("server_error")] * 99
    world.server.lists_batches = lists_batches
    outcome = world.run(model=model, batch=True, tools="none", max_tokens=10_000, max_cost=0.3)
    assert 0 < world.server.billed_usd <= 0.3
    assert bool(outcome.broken_calls) != lists_batches
