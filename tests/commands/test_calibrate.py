"""`calibrate` and `regrade`: graders against labels, and against each other."""

import json
import shutil

import pytest

import skillbench
from tests.standin import Fault, Say
from tests.world import GRADER_ID, MODEL, asked, fenced, tree

HAIKU = f"anthropic/{GRADER_ID}"
OTHER = "anthropic/claude-haiku-5-5"
ITERATION = "demo-workspace/iteration-1"


def write_lines(world, records):
    (world.folder / "labels.jsonl").write_text("\n".join(map(json.dumps, records)), encoding="utf-8")
    return "labels.jsonl"


def labels_file(world, answers=20):
    """Each answer states two of its four facts."""
    records = [
        {
            "task": f"On topic {case}.",
            "answer": f"It is fact-{case}-1. It is fact-{case}-2.",
            "assertion": f"States fact-{case}-{number}",
            "passed": number <= 2,
        }
        for number in (1, 2, 3, 4)
        for case in range(answers)
    ]
    return write_lines(world, records)


def passing(world, model, *numbers):
    """Have one model pass some assertions of every answer, on a quote that is really there."""

    def lenient(call, usual):
        quote = {"basis": "quote", "evidence": fenced(call)[0], "passed": True}
        verdicts = [each | quote if int(each["id"]) in numbers else each for each in world.verdicts(call)]
        return json.dumps({"verdicts": verdicts}) if model.endswith(call.model) else None

    world.interfere("verdicts", lenient)


def invent_quotes(world):
    invented = {"basis": "quote", "evidence": "Never written", "passed": True}
    world.roles["verdicts"] = lambda call: json.dumps(
        {"verdicts": [{"id": n, **invented} for n in asked(call)]}
    )
    world.roles["citations"] = lambda call: json.dumps(
        {"citations": [{"id": n, "lines": [], "passed": True} for n in asked(call)]}
    )


def pass_the_control(world):
    quote = {"basis": "quote", "evidence": "Limpets are sea snails", "passed": True}
    world.roles["control"] = lambda call: json.dumps({"verdicts": [{"id": n, **quote} for n in asked(call)]})


def mark(world, wrong=()):
    """Mark every verdict on the first case."""
    marks = [
        {"case": "1", "arm": arm, "run": 1, "assertion": grade["id"], "right": (arm, number) not in wrong}
        for arm in ("with_skill", "without_skill")
        for number, grade in enumerate(
            world.read(f"{ITERATION}/eval-1/{arm}/run-1/grading.json")["expectations"], 1
        )
    ]
    (world.folder / ITERATION / "feedback.json").write_text(json.dumps({"marks": marks}), encoding="utf-8")


def test_graders_are_scored_against_a_labels_file(world):
    passing(world, OTHER, 3)
    result = world.cli("calibrate", labels_file(world), "--grader", OTHER, "--grader", MODEL, "--json")
    found = json.loads(result.stdout)
    keys = ("model", "accuracy", "false_pass", "false_fail", "kappa")
    assert result.exit_code == 0
    assert [[each[key] for key in keys] for each in found["graders"]] == [
        [OTHER, 0.75, 0.5, 0, 0.5],
        [MODEL, 1, 0, 0, 1],
    ]
    assert found["graders"][0]["intervals"]["accuracy"] == pytest.approx(
        {"low": 0.645, "high": 0.832}, abs=1e-3
    )
    assert found["graders"][0]["usd_per_1000"] < found["graders"][1]["usd_per_1000"]
    assert found["cheapest_good"] == MODEL
    assert (len(found["disagreements"]), found["disagreements"][0]["place"]) == (20, "labels.jsonl:41")
    assert found["splits"][0] == {"assertion": "States fact-0-3", "split": 1, "answers": 1}
    assert {len(asked(call)) for call in world.calls("verdicts")} == {4}


def test_of_two_good_graders_the_cheaper_is_named_but_not_on_a_few_labels(world):
    assert skillbench.calibrate(labels_file(world), grader=[MODEL, HAIKU]).cheapest_good == HAIKU
    assert skillbench.calibrate(labels_file(world, 1), grader=[MODEL, HAIKU]).cheapest_good is None


def test_a_labels_file_is_not_paid_for_twice(world):
    first = skillbench.calibrate(labels_file(world))
    again = skillbench.calibrate("labels.jsonl")
    assert (again.spend.calls, again.graders) == (0, first.graders)


@pytest.mark.parametrize("reply", [Fault("bad_request"), "Not JSON."])
def test_a_grader_that_fails_on_many_labels_gets_no_figure(world, reply):
    world.interfere("verdicts", lambda call, usual: reply if "topic 1" in call.prompt else None)
    result = world.cli("calibrate", labels_file(world), "--json")
    (score,) = json.loads(result.stdout)["graders"]
    assert (result.exit_code, score["accuracy"], score["kappa"]) == (3, None, None)
    assert score["ungraded"] >= 44
    assert score["error"]


def test_a_grader_that_passes_anything_is_measured_and_never_recommended(world):
    pass_the_control(world)
    found = skillbench.calibrate(labels_file(world))
    assert (found.graders[0].fault, found.graders[0].accuracy, found.cheapest_good) == (
        "passes_anything",
        1,
        None,
    )


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ({"task": "T", "answer": "A", "assertion": "X", "passed": "false"}, "`passed` is not valid"),
        ({"task": "T", "answer": "A", "passed": True}, "`assertion` is missing"),
        ([], "The line is not a JSON object"),
    ],
)
def test_a_bad_label_is_refused_by_its_line_before_any_call(world, line, message):
    good = {"task": "T", "answer": "A", "assertion": "X", "passed": True}
    with pytest.raises(skillbench.InputError, match=f"labels.jsonl: line 2: {message}"):
        skillbench.calibrate(write_lines(world, [good, line]))
    assert not world.server.calls


def pairs_file(world):
    answers = {"answer_a": "It is fact-1-1.", "answer_b": "Nothing."}
    return write_lines(
        world, [{"task": f"Task {n}", **answers, "better": each} for n, each in enumerate("aaab")]
    )


def test_a_judge_is_scored_on_labelled_pairs_in_both_orders(world):
    (judge,) = skillbench.calibrate(pairs_file(world)).judges
    assert (judge.accuracy, judge.wrong_winner, judge.order_decided) == (0.75, 0.25, 0)

    world.roles["summary"] = lambda call: json.dumps({"summary": "The first.", "score_a": 9, "score_b": 1})
    (judge,) = skillbench.calibrate("labels.jsonl", grader=OTHER).judges
    assert (judge.accuracy, judge.wrong_winner, judge.order_decided) == (0, 0, 1)


def test_a_judge_that_fails_on_many_pairs_gets_no_figure(world):
    world.interfere("summary", lambda call, usual: "Not JSON." if "Task 3" in call.prompt else None)
    result = world.cli("calibrate", pairs_file(world))
    assert (result.exit_code, "%" in result.stdout, "no readable reply" in result.stdout) == (3, False, True)


def test_marks_score_the_stored_grader_without_a_call(world):
    world.run(runs=1)
    with pytest.raises(skillbench.InputError, match="has a label or a mark"):
        skillbench.calibrate("demo-workspace")
    mark(world, wrong=[("with_skill", 2)])
    found = skillbench.calibrate("demo-workspace")
    (score,) = found.graders
    assert (score.model, score.accuracy, score.false_pass, score.false_fail) == (HAIKU, 0.875, 0.2, 0)
    assert (found.spend.calls, found.hand_picked, found.verdict_survives) == (0, 8, None)


@pytest.mark.parametrize(("lenient_on", "survives"), [((4,), True), ((2, 3), False)])
def test_it_tells_whether_the_verdict_survives_and_shares_its_calls_with_regrade(world, lenient_on, survives):
    world.run()
    mark(world)
    passing(world, OTHER, *lenient_on)
    before = tree(ITERATION)
    assert skillbench.calibrate("demo-workspace", grader=OTHER).verdict_survives is survives
    assert skillbench.regrade("demo-workspace", grader=OTHER).spend.calls == 0
    assert tree(ITERATION) == before


def test_a_grader_that_fails_on_the_unlabelled_answers_leaves_the_verdict_unknown(world):
    world.run(runs=1)
    mark(world)
    world.interfere("verdicts", lambda call, usual: None if "topic 1" in call.prompt else "Not JSON.")
    found = skillbench.calibrate("demo-workspace", grader=OTHER)
    assert (found.graders[0].accuracy, found.verdict_survives, found.complete) == (1, None, False)


def test_an_answer_that_was_never_written_is_not_held_against_a_grader(world):
    world.interfere("answer", lambda call, usual: Fault("bad_request") if "topic 4" in call.prompt else None)
    world.run(runs=1)
    mark(world)
    found = skillbench.calibrate("demo-workspace", grader=[HAIKU, OTHER])
    assert [(score.accuracy, score.error) for score in found.graders] == [(1, None)] * 2


def test_a_dialogue_and_a_log_are_regraded_as_they_were_graded(world):
    def sort(call, usual):
        return json.dumps({"cases": [each | {"process": [1]} for each in json.loads(usual(call))["cases"]]})

    def answer(call, usual):
        return None if call.tool_results else Say(tool_calls=[("list_files", {})])

    world.interfere("cases", sort)
    world.interfere("answer", answer)
    turns = [{"prompt": "Go on.", "assertions": ["States fact-1-3"]}, "And more."]
    case = {
        "prompt": "Write on topic 1.",
        "assertions": ["Lists the files", "States fact-1-2"],
        "turns": turns,
    }
    world.run(world.skill(evals=[case]), runs=1, tools="files", compare=False)
    first = sorted(call.prompt for call in world.calls("verdicts"))
    assert (len(first), sum("the log of the steps" in prompt for prompt in first)) == (6, 2)

    world.server.calls.clear()
    assert skillbench.regrade("demo-workspace", grader=OTHER).agreement.verdicts == 6
    assert sorted(call.prompt for call in world.calls("verdicts")) == first


@pytest.mark.parametrize(
    ("fault", "cause"),
    [(invent_quotes, "could not show its evidence"), (pass_the_control, "passed an unrelated answer")],
)
def test_a_second_grader_that_cannot_be_trusted_gives_a_cause_and_no_figure(world, fault, cause):
    world.run(runs=1)
    fault(world)
    result = world.cli("regrade", "demo-workspace", "--grader", OTHER)
    assert (result.exit_code, cause in result.stdout, "Second grader" in result.stdout) == (3, True, False)


def test_regrading_a_folder_without_a_journal_says_that_it_pays_again_unless_given_a_workspace(world):
    world.run(runs=1)
    shutil.copytree(ITERATION, "theirs")
    before = tree("theirs")
    assert "pays again" in world.cli("regrade", "theirs", "--grader", OTHER).stderr
    paid = [skillbench.regrade("theirs", grader=OTHER, workspace="kept").spend.calls for _ in range(2)]
    assert paid[0] > 0 == paid[1]
    assert tree("theirs") == before
