"""Scripted turns and the simulated user."""

import json

import pytest

import skillbench
from skillbench.solvers.dialogue import MAX_SIMULATED_TURNS
from tests.solvers.test_tools import needs_sandbox, one_case
from tests.standin import Say
from tests.world import MODEL, fenced

QUESTION = "Which edition do you mean?"


def said(call):
    return [text for role, text in call.turns if role == "user"]


def ask_first(world):
    """With the skill, the model asks one question before it answers."""
    world.interfere("answer", lambda call, usual: QUESTION if call.system and len(said(call)) == 1 else None)


def echo(world):
    world.roles["answer"] = lambda call: f"Reply {len(said(call))} to <{said(call)[-1]}>."


def talk(world, *assertions, **more):
    return one_case(world, *assertions, prompt="Tell me about topic 1.", **more)


def grades(benchmark, arm="with_skill"):
    (run,) = (run for run in benchmark.runs if run.configuration == arm)
    return [grade.passed for grade in run.expectations]


def test_a_skill_that_asks_first_gets_its_answer_and_its_lift(world):
    ask_first(world)
    outcome = world.run(runs=2)
    assert outcome.benchmarks[0].lift.estimate == pytest.approx(0.5)
    assert outcome.spend.by_stage["user"] > 0
    assert all(
        QUESTION in call.prompt and "Use the default." in call.prompt for call in world.calls("summary")
    )


def test_the_model_under_test_plays_the_user_if_the_grader_has_no_key(world, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    ask_first(world)
    skill = talk(world, {"type": "contains", "value": "fact-1-2"})
    benchmark = world.benchmark(skill, runs=2, grader="openai/gpt-6.1-terra", compare=False)
    assert benchmark.lift.estimate == 1
    assert {call.system for call in world.calls("is_waiting")} == {""}


def test_the_simulated_user_sees_no_assertion_skill_or_arm(world):
    ask_first(world)
    world.run(talk(world, "States fact-1-2 PRIVATELY", user="The second edition."), runs=1)
    assert ["The second edition."] in [said(call)[1:] for call in world.calls("answer")]
    shown = "".join(json.dumps(call.body) for call in world.calls("is_waiting"))
    assert shown
    assert not any(word in shown for word in ("PRIVATELY", "Say fact", "_skill", "demo"))


def test_the_simulated_user_does_not_see_the_slash_command_that_names_the_skill(world):
    ask_first(world)
    world.run(one_case(world, "States fact-1-2", prompt="/demo Tell me about topic 1."), runs=1)
    assert {fenced(call, "user")[0] for call in world.calls("is_waiting")} == {"Tell me about topic 1."}


def test_plain_answers_cost_no_call_of_the_simulated_user(world):
    world.run()
    assert not world.calls("is_waiting")
    assert not world.calls("needs_finished_work")


@pytest.mark.parametrize(
    ("assertion", "more"), [({"type": "contains", "value": "?"}, {}), ("States fact-1-2", {"user": False})]
)
def test_nobody_answers_if_the_first_reply_is_graded_or_the_case_says_so(world, assertion, more):
    ask_first(world)
    world.run(talk(world, assertion, **more), runs=2)
    assert {len(said(call)) for call in world.calls("answer")} == {1}
    assert not world.calls("is_waiting")


def test_a_model_that_never_stops_asking_is_cut_off_and_not_scored(world):
    world.interfere("answer", lambda call, usual: QUESTION if call.system else None)
    benchmark = world.benchmark(talk(world), runs=1)
    assert max(len(said(call)) for call in world.calls("answer")) == MAX_SIMULATED_TURNS + 1
    assert benchmark.lift.verdict == "incomplete"


def test_a_broken_simulated_user_gives_no_score(world):
    ask_first(world)
    world.roles["is_waiting"] = lambda call: "Sure!"
    outcome = world.run(runs=1)
    assert outcome.benchmarks[0].lift.verdict == "incomplete"
    assert not outcome.complete


def test_scripted_turns_are_sent_in_order_and_each_is_checked_on_its_own_reply(world):
    echo(world)
    turns = [
        {
            "prompt": "Second.",
            "assertions": [{"type": "contains", "value": v} for v in ("Reply 2", "Reply 3")],
        },
        "Third.",
    ]
    whole = [{"type": "contains", "value": "Reply 1"}, {"type": "regex", "value": r"\AReply 3"}]
    benchmark = world.benchmark(talk(world, *whole, turns=turns), runs=1)
    assert said(world.calls("answer")[-1])[1:] == ["Second.", "Third."]
    assert grades(benchmark) == [True, True, True, False]


def test_the_grader_of_one_turn_sees_what_went_before_and_nothing_after(world):
    echo(world)
    world.run(talk(world, turns=[{"prompt": "Second.", "assertions": ["Is KIND"]}, "Third."]), runs=1)
    call = next(call for call in world.calls("verdicts") if "KIND" in call.prompt)
    assert fenced(call) == ["Reply 2 to <Second.>."]
    assert "Reply 1" in fenced(call, "task")[0]
    assert "Third." not in call.prompt


def test_what_the_user_wrote_is_never_evidence(world):
    world.roles["answer"] = lambda call: "Noted."
    benchmark = world.benchmark(talk(world, turns=["It is fact-1-2."]), runs=1)
    assert "It is fact-1-2" in fenced(world.calls("verdicts")[0])[0]
    assert not any(grade.passed for run in benchmark.runs for grade in run.expectations)


@needs_sandbox
def test_files_last_from_turn_to_turn_and_a_turn_is_checked_on_the_files_as_they_were(world):
    def answer(call):
        if call.turns[-1][0] == "tool":
            return ""
        return Say(tool_calls=[("run_command", {"command": f"ls > {len(said(call))}.txt"})])

    world.roles["answer"] = answer
    exists = [{"type": "file_exists", "path": name} for name in ("2.txt", "3.txt")]
    lasted = {"type": "file_contains", "path": "3.txt", "value": "1.txt"}
    skill = one_case(world, lasted, turns=[{"prompt": "Again.", "assertions": exists}, "Again."])
    assert grades(world.benchmark(skill, runs=1, max_turns=2)) == [True, True, False]
    world.server.calls.clear()
    assert grades(world.benchmark(skill, runs=1, max_turns=2)) == [True, True, False]
    assert not world.server.calls


def test_a_dialogue_is_remembered_whole_and_a_new_last_turn_buys_only_its_reply(world):
    ask_first(world)
    world.run(talk(world, turns=["Second."], user="Blue."), runs=1)
    assert skillbench.estimate(world.folder / "demo", model=MODEL, runs=1).calls == 0
    world.server.calls.clear()
    world.run(talk(world, turns=["Second.", "Third."], user="Blue."), runs=1)
    assert [said(call)[-1] for call in world.calls("answer")] == ["Third."] * 2


def test_the_estimate_counts_each_turn_and_the_user_that_a_case_describes(world):
    skill = talk(world, turns=["Second.", "Third."], user="Blue.")
    items = {item.stage: item for item in skillbench.estimate(skill, model=MODEL, runs=1).items}
    assert items["generate"].calls == 2 * 4
    assert items["user"].calls == 2 * 2
    assert "haiku" in items["user"].called


@pytest.mark.parametrize("options", [{"batch": True}, {"max_cost": 5}])
def test_a_dialogue_works_in_batches_and_under_a_cap(world, options):
    ask_first(world)
    assert world.benchmark(runs=1, **options).lift.estimate == pytest.approx(0.5)


@pytest.mark.parametrize("model", ["openai/gpt-5.2", "google/gemini-2.5-flash"])
def test_a_dialogue_works_on_other_providers(world, model):
    ask_first(world)
    assert world.benchmark(runs=1, model=model).lift.estimate == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("case", "place"),
    [
        ({"turns": [{"assertions": ["Is kind"]}]}, "turns[0]"),
        ({"turns": ["Fine.", 7.5, ["x"]]}, "turns[2]"),
        ({"turns": [{"prompt": "More.", "asertions": ["Is kind"]}]}, "Did you mean `assertions`"),
        ({"turns": ["More."] * 51}, "limit of 50 turns"),
        ({"user": 3}, "user"),
        ({"setup": ["git init", {"x": 1}]}, "setup[1]"),
    ],
)
def test_a_bad_turn_user_or_setup_is_refused_with_its_place_before_any_call(world, case, place):
    with pytest.raises(skillbench.InputError) as refusal:
        world.run(talk(world, **case))
    assert "evals.json" in str(refusal.value)
    assert place in str(refusal.value)
    assert not world.server.calls


def test_a_case_with_only_turns_opens_with_the_first(world):
    echo(world)
    first = {
        "role": "user",
        "content": "First.",
        "assertions": [{"type": "not_contains", "value": "Reply 2"}],
    }
    benchmark = world.benchmark(world.skill(evals=[{"turns": [first, "Second."]}]), runs=1)
    assert said(world.calls("answer")[-1]) == ["First.", "Second."]
    assert grades(benchmark) == [True]
