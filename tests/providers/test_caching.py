"""A skill is written to the prompt cache once, and read from it by every other call."""

from dataclasses import replace

import pytest

from tests.standin import Fault, Say
from tests.world import MODEL, role

pytestmark = pytest.mark.wire  # The others wait for the first token of a real stream.

CACHING_MODELS = [MODEL, "gpt-6.1-terra", "gemini-3.8-flash"]
LONG_BODY = "Filler. " * 2_500


def cache_reads(world):
    """For each billed answer with a skill, in order of arrival: whether it read the cache."""
    answers = (entry for entry in world.server.ledger if role(entry.call) == "answer")
    return [entry.cache_read_tokens > 0 for entry in answers if entry.call.system]


def hold(world, which, until):
    """Keep the answers that `which` picks from beginning until a condition holds."""

    async def held(call, usual):
        await world.server.wait_until(until)
        return usual(call)

    world.interfere("answer", lambda call, usual: held(call, usual) if which(call) else None)


@pytest.fixture(autouse=True)
def slow_to_begin(world):
    """So that calls which went out together would all miss the cache."""
    world.interfere("answer", lambda call, usual: Say(usual(call), first_token_seconds=0.05))


@pytest.mark.parametrize("model", CACHING_MODELS)
def test_the_cache_is_written_once_and_read_by_all_others(world, model):
    outcome = world.run(world.skill(body=LONG_BODY), model=model)
    assert cache_reads(world) == [False] + [True] * 11
    assert outcome.spend.billed_usd == pytest.approx(world.server.billed_usd)


@pytest.mark.parametrize("model", CACHING_MODELS)
def test_the_baseline_is_answered_and_graded_while_the_cache_is_being_written(world, model):
    hold(world, lambda call: call.system, until=lambda: len(world.calls("verdicts")) >= 12)
    assert world.run(world.skill(body=LONG_BODY), model=model).complete
    assert cache_reads(world) == [False] + [True] * 11


@pytest.mark.parametrize("model", CACHING_MODELS)
def test_the_others_go_out_when_the_leader_begins_and_not_when_it_ends(world, model):
    def leader_outlasts_the_others(call, usual):
        if call.stream:
            return replace(usual(call), until=lambda: len(world.calls("verdicts")) == 23)
        return None

    world.interfere("answer", leader_outlasts_the_others)
    assert world.run(world.skill(body=LONG_BODY), model=model).complete


@pytest.mark.parametrize("model", CACHING_MODELS)
@pytest.mark.parametrize(("fault", "answers"), [("overloaded", 12), ("dropped", 12), ("bad_request", 11)])
def test_a_leader_that_fails_is_replaced(world, model, fault, answers):
    faults = [Fault(fault)]
    world.interfere("answer", lambda call, usual: faults.pop() if faults and call.system else None)
    world.run(world.skill(body=LONG_BODY), model=model)
    assert cache_reads(world) == [False] + [True] * (answers - 1)


def test_each_skill_and_model_of_a_sweep_has_a_leader_of_its_own_at_once(world):
    hold(world, lambda call: call.system, until=lambda: sum(call.stream for call in world.server.calls) == 4)
    skills = [world.skill(name, body=LONG_BODY) for name in ("one", "two")]
    assert world.run(skills, model=CACHING_MODELS[:2]).complete
    assert cache_reads(world) == [False] * 4 + [True] * 44


def test_a_skill_too_short_to_cache_waits_for_no_leader(world):
    hold(world, lambda call: True, until=lambda: len(world.calls("answer")) == 24)
    assert world.run().complete


def test_the_cache_lowers_the_spend_and_not_the_skills_cost(world):
    outcome = world.run(world.skill(body=LONG_BODY))
    listed = outcome.benchmarks[0].arms["with_skill"].estimated_cost_usd.total
    assert listed > 12 * 5_000 * 3e-6
    assert outcome.spend.by_stage["generate"] < listed / 3
