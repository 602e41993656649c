"""`triggers`, on a simulated model that opens a skill whose description shares a keyword with the query."""

import json
import random
import re

import pytest

import skillbench
from skillbench.loading.skills import read_skill
from skillbench.loading.suites import read_queries
from tests.standin import Fault, Say
from tests.world import MODEL, tree

KEYWORD = re.compile(r"kw\w+")


def opening(name):
    return Say(tool_calls=[("open_skill", {"name": name})])


def keyword_model(call):
    for name, description in re.findall(r"^- ([\w-]+): (.*)$", call.system, re.MULTILINE):
        wanted = f"the {name} skill" in call.prompt or set(KEYWORD.findall(description)) & set(
            KEYWORD.findall(call.prompt)
        )
        if wanted and not call.tool_results:
            return opening(name)
    return "I can answer that."


def described(world, name, description, positives=(), negatives=()):
    skill = world.skill(name)
    text = (skill / "SKILL.md").read_text()
    (skill / "SKILL.md").write_text(text.replace("Facts.", description))
    sides = {"should_trigger": positives, "should_not_trigger": negatives}
    if positives:
        queries = {
            side: [f"Help with {word}, item {n}" for n, word in enumerate(words)]
            for side, words in sides.items()
        }
        (skill / "evals/trigger-evals.json").write_text(json.dumps(queries))
    return skill


@pytest.fixture
def skill(world):
    world.interfere("answer", lambda call, usual: keyword_model(call) if "open_skill" in call.tools else None)
    described(world, "charts", "For kwchart.")
    return described(
        world, "demo", "For kwpdf and kwdoc.", ["kwpdf"] * 3 + ["kwchart"], ["kwdoc"] + ["kwzip"] * 4
    )


@pytest.mark.parametrize("model", [MODEL, "gpt-6.1-terra", "gemini-3.8-flash", "ollama/llama3"])
def test_precision_recall_and_who_took_each_miss(world, skill, model):
    found = json.loads(world.cli("triggers", skill, "--model", model, "--json").stdout)
    assert (found["precision"], found["recall"], found["negatives"]["rate"]) == (0.75, 0.75, 0.8)
    assert (found["positives"]["low"], found["positives"]["high"]) == pytest.approx(
        (0.3006, 0.9544), abs=1e-4
    )
    assert found["queries"][3]["taken_by"] == "charts"
    assert len(world.server.calls) == 27 + 3


def test_another_skill_and_then_ours_is_a_firing(world, skill):
    world.roles["answer"] = lambda call: opening("demo" if call.tool_results else "charts")
    assert skillbench.triggers(skill, model=MODEL).recall == 1
    assert len(world.server.calls) == 2 * 27


@pytest.mark.parametrize("failure", [Fault("server_error"), Say("", reasoning_tokens=99_999)])
def test_probes_that_fail_give_no_figure(world, skill, failure):
    world.roles["answer"] = lambda call: failure
    result = world.cli("triggers", skill, "--model", MODEL, "--json")
    found = json.loads(result.stdout)
    assert (result.exit_code, found["precision"], found["recall"], found["negatives"]["rate"]) == (
        3,
        None,
        None,
        None,
    )


def test_concurrency_changes_nothing_and_the_skills_are_untouched(world, skill):
    before = tree(skill) | tree(world.folder / "charts")
    one, ten = (skillbench.triggers(skill, model=MODEL, concurrency=n, fresh=True) for n in (1, 10))
    assert one.queries == ten.queries
    assert len(world.server.calls) == 60
    assert tree(skill) | tree(world.folder / "charts") == before


def test_compare_sets_trigger_rates_side_by_side(world, skill):
    described(world, "narrow", "For kwpdf.")
    report = skillbench.compare([skill, "narrow"], model=MODEL, runs=1).report.read_text(encoding="utf-8")
    assert "| Stays closed when it should | 80% | 100% |" in report


def proposing(*descriptions):
    return lambda call: json.dumps(
        {"descriptions": [{"hypothesis": "Wider.", "description": d} for d in descriptions]}
    )


@pytest.fixture
def narrow(world, skill):
    return described(world, "demo", "For kwpdf.", ["kwpdf", "kwform", "kwscan", "kwsign"] * 6, ["kwzip"] * 9)


def test_a_description_that_lacks_three_uses_gains_them_and_no_other_byte_changes(world, narrow):
    dice = random.Random(0)
    world.interfere(
        "answer",
        lambda call, usual: "Distracted." if dice.random() < 0.05 and "item" in call.prompt else None,
    )

    def propose(call):
        words = " ".join(sorted(set(KEYWORD.findall(call.prompt)) - {"kwzip"}))
        return proposing(f'For: "{words}".', "For kwzip.", "Far too long. " * 99)(call)

    world.roles["descriptions"] = propose
    head = b"\xef\xbb\xbf---\r\nname: demo  # Short\r\ndescription: "
    tail = b"\r\n\r\nlicense: MIT\r\n---\r\nBody.\nMixed ends.\r\n"
    (narrow / "SKILL.md").write_bytes(head + b">\r\n  For\r\n  kwpdf." + tail)
    found = skillbench.optimize_description(narrow, model=MODEL, apply=True)
    assert (found.changed, found.applied, found.gain.verdict) == (True, True, "helps")
    assert (narrow / "SKILL.md").read_bytes() == head + b'"For: \\"kwform kwpdf kwscan kwsign\\"."' + tail
    assert {each.reason for each in found.rounds} >= {"better", "too_large", "outranked"}
    held_out = [
        query.prompt
        for n, query in enumerate(read_queries(read_skill(narrow)), 1)
        if str(n) in found.split.held_out
    ]
    assert not any(f"{query}\n" in call.prompt for query in held_out for call in world.calls("descriptions"))


def test_a_model_that_never_opens_a_skill_stops_the_search_before_any_rewrite(world, narrow):
    world.roles["answer"] = lambda call: "No."
    result = world.cli("optimize", "description", narrow, "--model", MODEL)
    assert (result.exit_code, len(world.server.calls)) == (3, 3)
    assert "control query" in result.stderr


def test_a_tiny_set_is_refused(world, skill):
    with pytest.raises(skillbench.InputError, match="too few queries"):
        skillbench.optimize_description(
            described(world, "demo", "For it.", ["a", "b"], ["c"] * 5), model=MODEL
        )


def test_a_winner_cannot_rest_on_one_query(world, skill):
    world.roles["descriptions"] = proposing("For kwpdf and kwrare.")
    skill = described(world, "demo", "For kwpdf.", ["kwpdf", "kwpdf", "kwrare"], ["kwzip"] * 3)
    found = skillbench.optimize_description(skill, model=MODEL)
    assert (found.changed, found.rounds[0].reason) == (False, "narrow")


def test_a_recall_of_zero_is_reported_only_if_the_model_can_open_the_skill(world, skill):
    assert skillbench.triggers(described(world, "demo", "Vague.", ["kwa"], ["kwb"]), model=MODEL).recall == 0
    world.roles["answer"] = lambda call: "No."
    assert world.cli("triggers", skill, "--model", MODEL, "--fresh").exit_code == 3


def test_no_variant_is_listed_beside_its_rival(world, skill):
    described(world, "rival", "For kwpdf."), described(world, "bystander", "For kwtea.")
    skillbench.compare([skill, "rival"], model=MODEL, runs=1)
    listings = {call.system for call in world.calls("answer") if "open_skill" in call.tools}
    assert sorted(("- demo:" in s, "- rival:" in s, "- bystander:" in s) for s in listings) == [
        (False, True, True),
        (True, False, True),
    ]


def test_probes_are_estimated_batched_and_remembered(world, skill):
    result = world.cli("triggers", skill, "--model", MODEL, "--batch")
    assert "Plan: 9 cases, 3 runs: 27 calls" in result.stderr
    assert all(call.batch for call in world.server.calls)
    assert skillbench.triggers(skill, model=MODEL).spend.calls == 0


def test_an_empty_probe_is_asked_again_and_a_blocked_one_is_no_miss(world, skill):
    replies = iter([Say("")])
    world.interfere("answer", lambda call, _: next(replies, None))
    assert skillbench.triggers(skill, model=MODEL).failed_probes == 0
    world.roles["answer"] = lambda call: Say(stop="refused")
    assert skillbench.triggers(skill, model=MODEL, fresh=True).recall is None


def test_probes_by_two_versions_of_a_model_are_not_mixed(world, skill):
    skillbench.triggers(skill, model=MODEL, runs=1)
    world.roles["answer"] = lambda call: Say(tool_calls=[("open_skill", {"name": "demo"})], served="newer")
    assert skillbench.triggers(skill, model=MODEL, runs=2).negatives.count == 0
    assert {query.trigger_rate for query in skillbench.triggers(skill, model=MODEL, runs=2).queries} == {1}


def test_a_model_that_asks_a_question_is_told_to_go_ahead(world, skill):
    world.roles["answer"] = lambda call: opening("demo") if "go ahead" in str(call.body) else "Which file?"
    assert skillbench.triggers(skill, model=MODEL).recall == 1


def test_the_reply_to_a_missed_query_is_shown(world, skill):
    world.interfere("answer", lambda call, usual: "Which file?" if "kwchart" in call.prompt else None)
    assert "Which file?" in world.cli("triggers", skill, "--model", MODEL).stdout
