"""A pass needs evidence, and a grader that fails is never taken for an answer that fails."""

import json
from pathlib import Path

import pytest

import skillbench
from skillbench.scorers.checks import CHECKS
from tests.standin import Fault, Say
from tests.world import MODEL, asked

ADVICE = "Do not boil the water. Never add milk."


def passing(evidence, basis="quote"):
    def grade(call):
        verdicts = [
            {"id": number, "basis": basis, "evidence": evidence, "passed": True} for number in asked(call)
        ]
        return json.dumps({"verdicts": verdicts})

    return grade


def citing(lines, passed=True):
    return lambda call: json.dumps(
        {"citations": [{"id": number, "lines": lines, "passed": passed} for number in asked(call)]}
    )


def first_trial(world, answer, assertion):
    world.roles["answer"] = lambda call: answer
    skill = world.skill(evals=[{"prompt": "On tea.", "assertions": [assertion]}])
    return world.run(skill, runs=1).report.entries[0].results.trials[0]


def test_a_truthful_quote_passes_and_the_answers_own_passage_is_stored(world):
    world.roles["verdicts"] = passing("Before you pour: Let the water cool")
    trial = first_trial(
        world, "Hello.\n\n**Before you pour:**\n- ✅ Let the water cool", "Says to let it cool"
    )
    assert trial.pass_rate == 1
    assert "✅ Let the water cool" in trial.grades[0].evidence
    assert world.calls("citations") == []


@pytest.mark.parametrize(
    "grader",
    [
        passing("Do ... boil the water"),
        passing("milk ... add"),
        passing("", "absence"),
        passing("It is implied.", "whole"),
    ],
)
def test_a_pass_without_evidence_does_not_stand_as_given(world, grader):
    world.roles |= {"verdicts": grader, "citations": citing([], passed=False)}
    assert first_trial(world, ADVICE, "Says to boil the water").pass_rate == 0


def test_the_grader_is_shown_what_was_rejected_and_may_point_at_lines(world):
    world.roles |= {"verdicts": passing("Made up"), "citations": citing([2])}
    trial = first_trial(world, "Hello.\n\nLet it cool.", "Says to let it cool")
    assert (trial.pass_rate, trial.grades[0].evidence) == (1, "Let it cool.")
    (call,) = world.calls("citations")
    assert "2| Let it cool." in call.prompt
    assert "Made up" in call.prompt


@pytest.mark.parametrize(
    "second", [citing([]), citing([99]), lambda call: "No idea.", lambda call: Say(stop="refused")]
)
def test_only_the_verdict_that_cannot_be_shown_goes_unscored_and_is_asked_for_again(world, second):
    def misquote_one(call, usual):
        first, *others = world.verdicts(call)
        return json.dumps({"verdicts": [first | {"evidence": "Made up"}, *others]})

    world.interfere("verdicts", misquote_one)
    world.roles["citations"] = second
    outcome = world.run(runs=1)
    trial = outcome.report.entries[0].results.trials[0]
    assert ([grade.id for grade in trial.unverified], trial.pass_rate) == (["1"], pytest.approx(2 / 3))
    assert outcome.benchmarks[0].completeness["with_skill"].unverified_verdicts == 4
    assert not outcome.complete

    world.roles["citations"] = world.cite
    assert world.benchmark(runs=1).lift.estimate == 0.5


def test_a_grader_that_paraphrases_every_quote_lets_no_gutted_skill_through(world):
    def paraphrase(call, usual):
        return json.dumps({"verdicts": [each | {"evidence": "It says so."} for each in world.verdicts(call)]})

    world.interfere("verdicts", paraphrase)
    world.roles["citations"] = citing([])
    old = world.skill("old")
    result = world.cli("run", world.skill(teaches=()), "--model", MODEL, "--baseline", old, "--gate")
    assert result.exit_code == 3


def test_an_absence_needs_no_quote(world):
    world.roles["verdicts"] = passing("There is no sugar in it.", "absence")
    assert first_trial(world, ADVICE, "Does not mention sugar").pass_rate == 1
    assert world.calls("needs_quote") == world.calls("citations") == []


def test_where_no_rule_tells_a_model_is_asked_once_and_sees_no_answer(world):
    world.roles |= {
        "verdicts": passing("Kein Zucker.", "absence"),
        "needs_quote": lambda call: '{"needs_quote": false}',
    }
    evals = [{"prompt": "On topic 1.", "assertions": ["Erwähnt keinen Zucker"]}]
    assert world.benchmark(world.skill(evals=evals)).arms["with_skill"].pass_rate.mean == 1
    (call,) = world.calls("needs_quote")
    assert "fact-" not in call.prompt


@pytest.mark.parametrize("role", ["verdicts", "summary"])
def test_a_block_is_not_asked_for_five_times(world, role):
    world.roles[role] = lambda call: Say(stop="refused")
    world.run(world.skill(cases=1), runs=1)
    assert len(world.calls(role)) == 2


def test_the_judge_is_not_asked_for_its_reasoning_and_the_stored_file_keeps_that_name(world):
    outcome = world.run(runs=1)
    assert not any("reasoning" in json.dumps(call.body) for call in world.calls("summary"))
    assert (
        world.read(outcome.folder / "eval-1/ab-claude-sonnet-4-6.json")["reasoning"]
        == "One states more facts."
    )


@pytest.mark.parametrize("role", ["verdicts", "summary", "cases", "grader check"])
def test_running_again_asks_again_after_junk(world, role):
    usual, world.roles[role] = world.roles[role], lambda call: "Junk."
    world.cli("run", world.skill(), "--model", MODEL, "--runs", 1)
    world.roles[role] = usual
    assert skillbench.estimate("demo", model=MODEL, runs=1).calls > 0

    (entry,) = world.run(runs=1).report.entries
    assert (entry.benchmark.lift.estimate, entry.benchmark.comparison.wins) == (0.5, 4)
    assert {case.tools for case in entry.results.cases} == {"none"}
    assert world.run(runs=1).spend.calls == 0


@pytest.mark.parametrize(
    ("reply", "exit_code"), [(Fault("bad_request"), 2), (Fault("unknown_model"), 2), ("Junk.", 3)]
)
@pytest.mark.parametrize("tools", ["auto", "none"])
def test_a_grader_that_cannot_work_is_found_before_any_answer_is_bought(world, reply, exit_code, tools):
    world.server.brain = lambda call: reply if call.schema else world.brain(call)
    result = world.cli("run", world.skill(), "--model", MODEL, "--tools", tools)
    assert (result.exit_code, world.calls("answer")) == (exit_code, [])


def test_the_check_in_the_architecture_page_works_as_written(world, monkeypatch):
    page = (Path(__file__).parents[2] / "docs/architecture.md").read_text(encoding="utf-8")
    names = {"__name__": __name__}
    exec(page.split("```python\n")[1].split("```")[0], names)
    monkeypatch.setattr("skillbench.scorers.checks.CHECKS", [*CHECKS, names["MaxWords"]])
    assert (
        first_trial(world, "One two three.", {"type": "maxWords", "value": 2}).grades[0].evidence == "3 words"
    )
    with pytest.raises(skillbench.InputError, match=r"assertions\[0\].*`value` of a max_words check"):
        first_trial(world, "One.", {"type": "max_words", "value": "few"})
