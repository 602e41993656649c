"""`estimate` prices the plan that `run` carries out."""

import json
import random

import pytest

import skillbench
from tests.world import MODEL


@pytest.fixture
def skill(world):
    dice = random.Random(0)
    world.interfere(
        "answer", lambda call, usual: usual(call) + " word" * round(dice.lognormvariate(6.2, 0.35))
    )
    return world.skill(cases=12, body="Filler. " * 4_000)


def test_it_needs_no_key_makes_no_call_and_writes_nothing(world, skill, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    estimate = json.loads(world.cli("estimate", skill, "--model", MODEL, "--json").stdout)
    assert estimate["calls"] == 2 + 72 + 72 + 24
    assert estimate["usd"]["low"] < estimate["usd"]["expected"] < estimate["usd"]["high"]
    assert estimate["batch_usd"]["expected"] == pytest.approx(estimate["usd"]["expected"] / 2, rel=0.1)
    assert estimate["overheads"][0]["usd_per_1000_uses"] == pytest.approx(8_200 * 3e-6 * 1_000, rel=0.02)
    assert (world.server.requests, list(world.folder.iterdir())) == ([], [skill])


@pytest.mark.parametrize("model", [MODEL, "gpt-6.1-terra", "gemini-3.8-flash"])
def test_a_cold_range_holds_the_bill_and_one_run_brings_it_within_a_tenth(world, skill, model):
    cold = skillbench.estimate(skill, model=model)
    outcome = world.run(skill, model=model)
    assert cold.usd.low < outcome.spend.billed_usd < cold.usd.high
    assert cold.calls == outcome.spend.calls
    world.skill(cases=12, body="Another filler. " * 3_000)
    learnt = skillbench.estimate(skill, model=model)
    outcome = world.run(skill, model=model)
    assert learnt.usd.expected == pytest.approx(outcome.spend.billed_usd, rel=0.1)
    assert (learnt.calls, learnt.remembered_calls) == (outcome.spend.calls, 72)


def test_what_the_journal_holds_is_free_unless_fresh(world, skill):
    world.run(skill)
    again = skillbench.estimate(skill, model=MODEL)
    assert (again.calls, again.usd.high) == (0, 0)
    assert skillbench.estimate(skill, model=MODEL, fresh=True).calls == 169


def test_an_unknown_price_gives_no_figure(world, skill):
    assert skillbench.estimate(skill, model="claude-unheard-of").usd.expected is None
    assert (
        "No price is known for anthropic/claude-unheard-of"
        in world.cli("estimate", skill, "--model", "claude-unheard-of").stdout
    )


@pytest.mark.parametrize(("format", "start"), [("md", "# Estimate"), ("csv", "skill,model,stage,")])
def test_it_is_written_for_documents_and_spreadsheets(world, skill, format, start):
    assert world.cli("estimate", skill, "--model", MODEL, "--format", format).stdout.startswith(start)
