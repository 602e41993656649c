"""`report` on our own folders and on other tools', and `import`."""

import json
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import skillbench
from tests.standin import Fault, Say
from tests.world import MODEL, topic, tree


def lay_out(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(
            content if isinstance(content, str) else json.dumps(content), encoding="utf-8"
        )
    return folder


def grading(*passes, key="expectations", **more):
    return {
        key: [
            {"text": f"AssertionRecord {n}", "passed": passed, "evidence": "…"}
            for n, passed in enumerate(passes)
        ],
        **more,
    }


def two_cases(path, key="expectations", arms=("with_skill", "without_skill")):
    """Means of 100% against 37.5%, and 6/6 against 2/6 pooled."""
    verdicts = {"a": ([True] * 2, [True, False]), "b": ([True] * 4, [True, False, False, False])}
    return {
        path.format(case=case, arm=arm): grading(*passes, key=key)
        for case, sides in verdicts.items()
        for arm, passes in zip(arms, sides, strict=True)
    }


@pytest.mark.parametrize(
    "files",
    [
        two_cases("eval-{case}/{arm}/run-1/grading.json"),
        two_cases("{case}/{arm}/grading.json", "assertion_results"),
        two_cases("runs/eval-{case}/{arm}/grading.json", "assertions"),
        two_cases("iteration-2/{case}/{arm}/grading.json") | {"iteration-10/iteration.json": {}},
        two_cases("eval-{case}/{arm}/run-1/grading.json", arms=("gpt-5.4-with", "gpt-5.4-without")),
        two_cases("{case}/{arm}/grading.json", arms=("with_skill", "old_skill")),
        two_cases("{case}/{arm}/grading.json", arms=("with_skill", "baseline")),
    ],
)
def test_each_layout_is_recomputed_from_its_verdicts_and_left_untouched(tmp_path, files):
    before = tree(lay_out(tmp_path, files))
    (benchmark,) = skillbench.report(tmp_path).benchmarks
    subject, baseline = benchmark.arms.values()
    assert (benchmark.lift.estimate, baseline.pass_rate.mean) == (0.625, 0.375)
    assert (subject.pooled.passed, baseline.pooled.passed, baseline.pooled.total) == (6, 2, 6)
    assert (subject.time_seconds.mean, subject.tokens.mean, benchmark.notes) == (None, None, ())
    assert tree(tmp_path) == before


def test_a_stored_summary_that_disagrees_with_its_verdicts_is_named(tmp_path):
    summary = {
        "run_summary": {
            "with_skill": {"pass_rate": {"mean": 1.0}},
            "without_skill": {"pass_rate": {"mean": 0.45}},
        }
    }
    files = two_cases("{case}/{arm}/grading.json") | {"benchmark.json": summary}
    files["a/without_skill/grading.json"]["summary"] = {"pass_rate": 1.0}
    assert skillbench.report(lay_out(tmp_path, files)).benchmarks[0].notes == (
        "benchmark.json gives a pass rate of 0.45 (without skill), but the verdicts give 0.375.",
        "a/without_skill/grading.json gives a pass rate of 1 (without skill), but the verdicts give 0.5.",
    )


def test_a_bare_total_of_tokens_is_priced_at_three_parts_input_and_says_so(tmp_path):
    timing = {"model": "claude-sonnet-4-6", "total_tokens": 19_179, "duration_ms": 1_500}
    files = {
        "a/with_skill/timing.json": timing,
        "a/with_skill/outputs/output.json": {"id": 1, "answer": "Hi."},
    }
    trial = (
        skillbench.report(lay_out(tmp_path, two_cases("{case}/{arm}/grading.json") | files))
        .entries[0]
        .results.trials[0]
    )
    assert (trial.answer, trial.timing.total_duration_seconds) == ("Hi.", 1.5)
    assert trial.timing.estimated_cost_usd == pytest.approx(0.115074)
    assert "75% input" in trial.timing.pricing_note


@pytest.mark.parametrize(("a_is", "wins"), [("with", 1), ("without", 0)])
def test_another_tools_comparison_is_mapped_back_to_arms(tmp_path, a_is, wins):
    ab = {"a/ab-x.json": {"a_is": a_is, "winner": "A", "scores": {"A": 8.5, "B": 7}}}
    comparison = (
        skillbench.report(lay_out(tmp_path, two_cases("{case}/{arm}/grading.json") | ab))
        .benchmarks[0]
        .comparison
    )
    assert (comparison.wins, comparison.losses) == (wins, 1 - wins)


@pytest.mark.parametrize("damage", [None, "{", grading("false", True), {"results": []}])
def test_a_missing_or_damaged_grading_is_never_a_zero(world, damage):
    files = two_cases("old/{case}/{arm}/grading.json") | {"old/a/without_skill/grading.json": damage}
    lay_out(world.folder, {name: content for name, content in files.items() if content})
    result = world.cli("report", "old", "--json")
    assert (result.exit_code, json.loads(result.stdout)["lift"]["estimate"]) == (3, 0.75)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"readme.md": "Hi"}, "no results here"),
        ({"claude_with_skill/eval-1-grading.json": grading(True)}, "no results here"),
        (two_cases("{case}/{arm}/grading.json", arms=("aaa", "zzz")), "The arms found are: aaa, zzz"),
        ({"a/with_skill/grading.json": grading(True)}, "The arms found are: with_skill"),
    ],
)
def test_a_folder_that_cannot_be_read_is_an_error_and_not_a_lift_of_zero(tmp_path, files, cause):
    with pytest.raises(skillbench.InputError, match=cause):
        skillbench.report(lay_out(tmp_path, files))


KEYS = st.sampled_from(
    [
        "expectations",
        "assertions",
        "passed",
        "text",
        "id",
        "summary",
        "pass_rate",
        "scores",
        "A",
        "B",
        "a_is",
        "orders",
        "metadata",
        "format_version",
        "run_summary",
        "with_skill",
        "total_tokens",
        "duration_ms",
        "folders",
        "answer",
        "reviews",
        "eval_id",
        "state",
    ]
)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=8,
)
NAMES = [
    *(f"a/with_skill/{name}.json" for name in ("grading", "timing", "outputs/output")),
    *(f"{name}.json" for name in ("a/eval_metadata", "a/ab-x", "benchmark", "feedback", "sweep")),
]


@settings(
    derandomize=True, max_examples=150, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
@given(name=st.sampled_from(NAMES), content=JSON)
def test_no_file_makes_the_reader_end_in_a_traceback(tmp_path_factory, name, content):
    folder = lay_out(
        tmp_path_factory.mktemp("results"),
        two_cases("{case}/{arm}/grading.json") | {name: json.dumps(content)},
    )
    with suppress(skillbench.InputError):
        assert skillbench.render(skillbench.report(folder), "md").startswith("# ")


def test_our_own_iteration_recomputes_to_the_same_document(world):
    world.run()
    world.interfere(
        "answer", lambda call, usual: Fault("bad_request") if topic(call) == 2 and call.system else None
    )
    world.run(world.skill(body="Edited."))
    assert json.loads(world.cli("report", "demo", "--json").stdout) == world.read(
        "demo-workspace/iteration-2/benchmark.json"
    )


def test_a_newer_format_is_refused(world):
    world.run()
    lay_out(world.folder, {"demo-workspace/iteration-1/benchmark.json": {"format_version": 99}})
    with pytest.raises(skillbench.InputError, match="newer skillbench"):
        skillbench.report("demo-workspace")


GOOD, POOR = "It is fact-{0}-1. It is fact-{0}-2. It is fact-{0}-3.", "It is fact-{0}-1."
PAIRS = [
    {"eval_name": n, "response_with_skill": GOOD.format(n), "response_without_skill": POOR.format(n)}
    for n in range(1, 5)
]


def answers(path):
    sides = {"with_skill": GOOD, "without_skill": POOR}
    return {path.format(case=n, arm=arm): text.format(n) for n in range(1, 5) for arm, text in sides.items()}


@pytest.mark.parametrize(
    "files",
    [
        {"source": {"model": "gpt-5.4", "outputs": PAIRS}},
        answers("source/{arm}/{case}.md"),
        answers("source/eval-{case}/{arm}.txt"),
        answers("source/eval-{case}/{arm}/run-1/outputs/response.md"),
    ],
)
def test_answers_made_elsewhere_are_graded_and_compared(world, files):
    lay_out(world.folder, files)
    result = world.cli("import", "source", "--skill", world.skill(), "--json")
    (benchmark,) = json.loads(result.stdout)["benchmarks"]
    assert (result.exit_code, benchmark["lift"]["estimate"], benchmark["comparison"]["wins"]) == (0, 0.5, 4)
    assert benchmark["run_summary"]["with_skill"]["tokens"]["mean"] is None
    assert world.calls("answer") == []


def grades(variant, passing, ids="1234"):
    verdicts = [{"id": number, "passed": int(number) <= passing, "notes": "Seen."} for number in ids]
    return [{"eval_id": case, "variant": variant, "assertions": verdicts} for case in range(1, 5)]


def test_grades_made_elsewhere_are_aggregated_with_no_key(world, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    files = {
        "a1": grades("SET_A", 4),
        "b1": grades("SET_B", 1),
        "a2": grades("SET_A", 2),
        "b2": grades("SET_B", 1),
    }
    lay_out(world.folder, files)
    (benchmark,) = skillbench.import_results(list(files), skill=world.skill()).benchmarks
    assert (benchmark.lift.estimate, benchmark.metadata.runs_per_configuration) == (0.5, 2)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (grades("SET_A", 4), "The arms here are: with_skill"),
        (grades("SET_C", 4), "'SET_C' is not an arm"),
        (grades("SET_A", 4, ids="123"), "one for each of the case's assertions"),
        ({"outputs": [PAIRS[0] | {"eval_name": "nine"}]}, "no case 'nine'"),
        ({"answers": []}, "outputs"),
        ([], "no answers or grades"),
    ],
)
def test_an_import_that_does_not_fit_the_evals_is_refused(world, content, cause):
    lay_out(world.folder, {"source": content})
    with pytest.raises(skillbench.InputError, match=cause):
        skillbench.import_results("source", skill=world.skill())
    assert not (world.folder / "demo-workspace").exists()


def test_a_sweep_is_read_back_whole(world):
    outcome = world.run(model=[MODEL, "gpt-6-luna"])
    assert skillbench.report("demo").sweep == outcome.sweep


def test_an_imported_folder_may_hold_an_old_version_and_produced_files(world):
    files = {
        name.replace("without_skill", "old_skill"): text
        for name, text in answers("old/{case}/{arm}/outputs/notes.md").items()
    }
    lay_out(world.folder, files)
    (benchmark,) = skillbench.import_results("old", skill=world.skill()).benchmarks
    assert (benchmark.baseline, benchmark.lift.estimate) == ("old_skill", 0.5)


def test_an_imported_answer_that_was_cut_stays_unscored(world):
    world.interfere("answer", lambda call, usual: Say("It", stop="cut") if call.system else None)
    world.run(workspace="old", runs=1)
    (benchmark,) = skillbench.import_results("old", skill="demo").benchmarks
    assert (benchmark.lift.verdict, benchmark.completeness["with_skill"].unscored) == (
        "incomplete",
        {"cut": 4},
    )


def test_a_duration_may_have_a_fraction(tmp_path):
    files = two_cases("{case}/{arm}/grading.json") | {"a/with_skill/timing.json": {"duration_ms": 1500.2}}
    (entry,) = skillbench.report(lay_out(tmp_path, files)).entries
    assert entry.benchmark.arms["with_skill"].time_seconds.mean == 1.5


def numbered(*topics):
    return [{"prompt": f"On topic {n}.", "assertions": [f"States fact-{n}-2"]} for n in topics]


def test_cases_that_are_named_by_their_position_are_followed_when_they_move(world):
    first = world.run(world.skill(evals=numbered(1, 2)), runs=1).folder
    (first / "feedback.json").write_text(json.dumps({"eval-1": "On the first topic."}))
    second = world.run(world.skill(evals=numbered(3, 1, 2)), runs=1).folder
    (entry,) = skillbench.report(second).entries
    assert (list(entry.reviews.by_case), sorted(entry.previous.trials)) == (["2"], ["2", "3"])
    assert "fact-1-2" in entry.previous.trials["2"][0].answer
    assert skillbench.import_results(first, skill="demo").benchmarks[0].lift.estimate == 1
    world.skill(evals=numbered(3, 4))
    with pytest.raises(skillbench.InputError, match="no longer have the prompt"):
        skillbench.import_results(first, skill="demo")


@pytest.mark.parametrize(("other", "cause"), [("./0.json", "given twice"), ("1.json", "different models")])
def test_sources_that_are_not_further_runs_are_refused(world, other, cause):
    pair = {"eval_name": "1", "response_with_skill": "Yes.", "response_without_skill": "No."}
    lay_out(
        world.folder, {f"{n}.json": {"model": m, "outputs": [pair]} for n, m in enumerate(("one", "two"))}
    )
    with pytest.raises(skillbench.InputError, match=cause):
        skillbench.import_results(["0.json", other], skill=world.skill())


def test_an_import_can_leave_cases_out(world):
    first = world.run(runs=1).folder
    with pytest.raises(skillbench.InputError, match="given twice"):
        skillbench.import_results([first.parent, first], skill="demo")
    assert skillbench.import_results(first, skill="demo", ids="2").benchmarks[0].metadata.evals_run == (2,)


@pytest.mark.parametrize("arms", [("with", "baseline"), ("new_skill", "no_skill"), ("With-Skill", "without")])
def test_every_command_knows_the_same_names_of_arms(world, arms):
    files = answers("old/{case}/{arm}/outputs/response.md") | {
        f"old/{case}/{arm}/grading.json": grading(True, arm == "with_skill")
        for case in range(1, 5)
        for arm in ("with_skill", "without_skill")
    }
    renamed = {
        name.replace("/with_skill/", f"/{arms[0]}/").replace("/without_skill/", f"/{arms[1]}/"): content
        for name, content in files.items()
    }
    lay_out(world.folder, renamed)
    (read,) = skillbench.report("old").benchmarks
    (imported,) = skillbench.import_results("old", skill=world.skill()).benchmarks
    assert list(read.arms) == list(imported.arms) == ["with_skill", "without_skill"]
    assert world.cli("hygiene", "old", "--json").stdout.count('"prune": true') == 4


def test_a_cost_from_a_bare_total_of_tokens_is_marked_as_a_guess(tmp_path):
    timing = {"a/with_skill/timing.json": {"model": "claude-sonnet-4-6", "total_tokens": 19_179}}
    report = skillbench.report(lay_out(tmp_path, two_cases("{case}/{arm}/grading.json") | timing))
    for format in ("md", "summary", "html", "json"):
        assert "The costs are a guess" in skillbench.render(report, format), format
    assert "at list price" not in skillbench.render(report, "md")


def test_a_mark_that_was_saved_under_another_tools_name_for_an_arm_is_kept(tmp_path):
    mark = {"case": "a", "arm": "baseline", "run": 1, "assertion": "#1", "right": False}
    files = two_cases("{case}/{arm}/grading.json", arms=("with_skill", "baseline"))
    (entry,) = skillbench.report(lay_out(tmp_path, files | {"feedback.json": {"marks": [mark]}})).entries
    assert [(each.arm, each.right) for each in entry.feedback.marks] == [("without_skill", False)]
