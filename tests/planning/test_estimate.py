"""`estimate` prices the plan that `run` carries out."""

import json
import random
import shutil

import pytest

import skillbench
from tests.standin import Fault, Say
from tests.world import MODEL, topic


@pytest.fixture
def skill(world):
    dice = random.Random(0)
    world.interfere(
        "answer", lambda call, usual: usual(call) + " word" * round(dice.lognormvariate(6.6, 0.35))
    )
    return world.skill(cases=12, body="Filler. " * 4_000)


def test_it_needs_no_key_makes_no_call_and_writes_nothing(world, skill, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    estimate = json.loads(world.cli("estimate", skill, "--model", MODEL, "--json").stdout)
    assert estimate["calls"] == 2 + 72 + 72 + 24 + 3
    assert estimate["usd"]["low"] < estimate["usd"]["expected"] < estimate["usd"]["high"]
    assert estimate["batch_usd"]["expected"] == pytest.approx(estimate["usd"]["expected"] / 2, rel=0.1)
    assert estimate["overheads"][0]["usd_per_1000_uses"] == pytest.approx(32_700 / 3.5 * 3e-3, rel=0.02)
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
    assert (learnt.calls, learnt.remembered_calls) == (outcome.spend.calls, 74)


def test_what_the_journal_holds_is_free_unless_fresh(world, skill):
    world.run(skill)
    again = skillbench.estimate(skill, model=MODEL)
    assert (again.calls, again.usd.high) == (0, 0)
    assert skillbench.estimate(skill, model=MODEL, fresh=True).calls == 172


def test_an_unknown_price_gives_no_figure(world, skill):
    assert skillbench.estimate(skill, model="claude-unheard-of").usd.expected is None
    assert (
        "No price is known for anthropic/claude-unheard-of"
        in world.cli("estimate", skill, "--model", "claude-unheard-of").stdout
    )


@pytest.mark.parametrize(("format", "start"), [("md", "# Estimate"), ("csv", "skill,model,stage,")])
def test_it_is_written_for_documents_and_spreadsheets(world, skill, format, start):
    assert world.cli("estimate", skill, "--model", MODEL, "--format", format).stdout.startswith(start)


@pytest.mark.parametrize("model", [MODEL, "claude-opus-5-6", "gpt-6-luna"])
@pytest.mark.parametrize(("cases", "words"), [(1, 0), (3, 40_000), (40, 0)])
def test_a_cold_range_for_text_cases_spans_at_most_a_factor_of_five(world, model, cases, words):
    estimate = skillbench.estimate(world.skill(cases=cases, body="Word " * words), model=model)
    for usd in (estimate.live_usd, estimate.batch_usd):
        assert usd.low < usd.expected < usd.high <= 5 * usd.low


def test_the_range_narrows_over_more_cases_and_more_skills(world):
    def width(path):
        usd = skillbench.estimate(path, model=MODEL).usd
        return usd.high / usd.low

    for number in range(6):
        world.skill(f"tree/s{number}", cases=20)
    assert width(world.skill("small", cases=2)) > width("tree/s0") > width("tree")


@pytest.mark.parametrize("options", [{}, {"fresh": True}, {"batch": True}, {"tools": "files"}], ids=str)
def test_a_pilot_is_reused_by_the_run_and_tells_its_bill(world, options):
    def long_answer(call, usual):
        if call.tools and len(call.tool_results) < 2:
            return Say(tool_calls=[("list_files", {})])
        return usual(call) + " word" * (2_000 + 200 * (topic(call) % 5))

    world.interfere("answer", long_answer)
    skill = world.skill(cases=12)
    estimate = skillbench.estimate(skill, model=MODEL, runs=2, pilot=True, **options)
    assert estimate.pilot.billed_usd == pytest.approx(world.server.billed_usd)
    assert not world.server.batches
    outcome = world.run(runs=2, **options)
    assert estimate.usd.expected == pytest.approx(outcome.spend.billed_usd, rel=0.15)
    assert sum(not call.tool_results for call in world.calls("answer")) == 12 * 2 * 2
    assert outcome.benchmarks[0].metadata.iteration == 1


def test_a_pilot_that_gets_no_answer_gives_no_estimate(world, skill):
    world.roles["answer"] = lambda call: Fault("bad_request")
    assert world.cli("estimate", skill, "--model", MODEL, "--pilot").exit_code in (2, 3)
    assert world.cli("estimate", skill, "--model", MODEL, "--pilot", "--max-cost", 0.0001).exit_code == 3


@pytest.mark.parametrize(
    ("which", "reply"), [("answer", Say("It is", stop="cut")), ("verdicts", Fault("bad_request"))]
)
def test_a_pilot_in_which_nothing_gets_a_score_gives_no_estimate(world, skill, which, reply):
    world.roles[which] = lambda call: reply
    result = world.cli("estimate", skill, "--model", MODEL, "--pilot")
    assert (result.exit_code, "Live:" in result.output) == (3, False)


def test_a_gates_range_holds_both_a_pass_and_a_confirmed_failure(world, skill):
    world.run(skill, compare=False)
    shutil.copytree(skill, "old")
    options = {"model": MODEL, "baseline": "old", "gate": True, "compare": False}
    bills = []
    for teaches in ((1, 2, 3), ()):
        world.skill(cases=12, teaches=teaches, body="Edited. " * 4_000)
        usd = skillbench.estimate(skill, **options).usd
        bills.append(world.run(**options).spend.billed_usd)
        assert usd.low < bills[-1] < usd.high
    assert bills[1] > 5 * bills[0]


def test_runs_auto_is_priced_over_its_whole_range_and_is_free_once_finished(world, skill):
    assert skillbench.estimate(skill, model=MODEL, runs="auto").run_range == (1, 3, 8)
    world.run(runs="auto")
    assert skillbench.estimate(skill, model=MODEL, runs="auto").usd.high == 0


@pytest.mark.parametrize("tools", ["auto", "files"])
def test_what_the_shards_hold_is_free_in_a_merge(world, tools):
    options = {"model": MODEL, "runs": 1, "tools": tools}
    for part in (1, 2):
        world.run(shard=f"{part}/2", workspace=f"s{part}", **options)
    estimate = skillbench.estimate("demo", merge=["s1", "s2"], **options)
    assert not (world.folder / "demo-workspace").exists()
    assert estimate.calls == world.run(merge=["s1", "s2"], **options).spend.calls < 3


def test_a_waiting_batch_is_shown_apart_from_what_is_left_to_buy(world):
    options = {"model": MODEL, "runs": 1, "tools": "none", "compare": False, "batch": True}
    world.server.poll_fault = Fault("overloaded")
    world.run(**options)
    estimate = skillbench.estimate("demo", **options)
    (answers,) = (item for item in estimate.items if item.stage == "generate")
    assert (answers.calls, answers.waiting_calls, answers.usd.high) == (0, 8, 0)
    assert estimate.waiting_usd > 0


def test_every_turn_of_a_dialogue_is_priced(world):
    cases = [
        {"id": n, "prompt": f"On topic {n}.", "turns": ["Go on."], "assertions": ["States fact-1-1"]}
        for n in range(12)
    ]
    world.interfere("answer", lambda call, usual: usual(call) + " word" * 800)
    skill = world.skill(evals=cases)
    cold = skillbench.estimate(skill, model=MODEL)
    piloted = skillbench.estimate(skill, model=MODEL, pilot=True)
    bill = world.run().spend.billed_usd
    assert cold.usd.low < world.server.billed_usd < cold.usd.high
    assert piloted.usd.expected == pytest.approx(bill, rel=0.15)


def test_real_use_counts_the_references_that_a_run_saw_opened(world):
    skill = world.skill(cases=2, body="See references/a.md and references/b.md.")
    (skill / "references").mkdir()
    (skill / "references/a.md").write_text("a" * 3_500)
    (skill / "references/b.md").write_text("b" * 35_000)
    (inline,), (on_demand,) = (
        skillbench.estimate(skill, model=MODEL, load=load).overheads for load in ("inline", "on-demand")
    )
    assert inline == on_demand
    assert (inline.reference_tokens, inline.opened_tokens) == (11_000, None)
    assert inline.max_usd_per_1000_uses == pytest.approx(inline.usd_per_1000_uses + 33)

    def read_the_skill(call, usual):
        paths = ["/skill/SKILL.md", "/skill/references/a.md"][: topic(call)]
        if "SKILL.md" in call.system and not call.tool_results:
            return Say(tool_calls=[("read_file", {"path": path}) for path in paths])
        return None

    world.interfere("answer", read_the_skill)
    outcome = world.run(load="on-demand", runs=1)
    (measured,) = skillbench.estimate(skill, model=MODEL).overheads
    assert measured == outcome.benchmarks[0].metadata.real_use
    assert (measured.opened_tokens, measured.input_tokens) == (500, inline.input_tokens + 500)
    assert "it opened 500 on average" in (outcome.folder / "report.md").read_text(encoding="utf-8")
