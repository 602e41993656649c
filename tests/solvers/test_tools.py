"""Trials with tools, from the plan to the grades."""

import base64
import json
import os
import shutil
from pathlib import Path

import docx
import pytest

import skillbench
from skillbench.locales import ENGLISH
from skillbench.sandbox.engines import find_sandbox
from skillbench.viewer.files import FileEmbedder
from tests.sandbox.test_example import SOLUTIONS
from tests.standin import Fault, Say
from tests.world import MODEL, asked, fenced, topic

needs_sandbox = pytest.mark.skipif(not os.environ.get("CI") and not find_sandbox(), reason="needs a sandbox")


def acting(*turns):
    """A model that makes these calls, one a turn, and then reports what they returned."""

    def answer(call):
        done = len(call.tool_results)
        return Say(tool_calls=[turns[done]]) if done < len(turns) else "Done. " + " ".join(call.tool_results)

    return answer


def writing(world, path="out/notes.md"):
    def answer(call):
        if not call.tools or call.tool_results:
            return "Done."
        return Say("MY PLAN", tool_calls=[("write_file", {"path": path, "content": world.answer(call)})])

    return answer


def one_case(world, *assertions, prompt="Write notes on topic 1.", **more):
    return world.skill(
        evals=[{"prompt": prompt, "assertions": list(assertions or ["States fact-1-2"]), **more}]
    )


@needs_sandbox
def test_the_example_with_a_script_passes_its_file_checks_only_with_the_skill(world):
    skill = shutil.copytree(
        Path(__file__).parents[2] / "examples/freight-manifest", world.folder / "freight-manifest"
    )
    names = {case["prompt"]: case["name"] for case in world.read(skill / "evals/evals.json")["evals"]}

    def answer(call):
        (name,) = (name for prompt, name in names.items() if prompt in call.prompt)
        return acting(("run_command", {"command": SOLUTIONS[name]}))(call)

    world.roles["answer"] = answer
    benchmark = world.benchmark(skill, runs=1)
    checks = {
        arm: [
            g.passed
            for run in benchmark.runs
            if run.configuration == arm
            for g in run.expectations
            if g.basis == "check"
        ]
        for arm in benchmark.arms
    }
    assert all(checks["with_skill"])
    assert sum(checks["without_skill"]) < len(checks["without_skill"]) / 2
    assert list(world.folder.glob("*-workspace/iteration-1/*/with_skill/run-1/outputs/manifest.txt"))


@pytest.mark.parametrize(
    "model", [MODEL, "gpt-6.1-terra", "gemini-3.8-flash", "ollama/llama3", "openai/some-llama"]
)
def test_the_grader_sees_what_was_produced_and_not_the_log(world, model):
    world.roles["answer"] = writing(world)
    outcome = world.run(one_case(world), model=model, runs=1, tools="files")
    assert outcome.benchmarks[0].lift.estimate == 1
    assert not any("write_file" in call.prompt for call in world.calls("verdicts"))
    trial = outcome.folder / "eval-1/with_skill/run-1"
    assert "fact-1-2" in (trial / "outputs/out/notes.md").read_text()
    assert world.read(trial / "transcript.json")["steps"][0]["tool"] == "write_file"
    turns = [entry for entry in world.server.ledger if "Say fact" in entry.call.system]
    assert world.read(trial / "timing.json")["output_tokens"] == sum(entry.output_tokens for entry in turns)


def test_auto_gives_tools_to_the_cases_that_need_them_in_both_arms_and_says_why(world):
    prompts = ["Tell me about topic 1.", "Write a file on topic 2.", "Tell me about topic 3."]
    evals = [{"prompt": prompt, "assertions": ["Is right"]} for prompt in prompts]
    evals[2]["files"] = [{"path": "data.txt", "content": "1"}]
    result = world.cli("run", world.skill(evals=evals), "--model", MODEL, "--runs", 1)
    offered = {(topic(call), bool(call.system)): call.tools for call in world.calls("answer")}
    assert [bool(offered[case, True]) for case in (1, 2, 3)] == [False, True, True]
    assert all(offered[case, True] == offered[case, False] for case in (1, 2, 3))
    assert (len(world.calls("answer")), len(world.calls("cases"))) == (6, 1)
    assert "case 2: it says what to do" in result.stderr
    assert "case 3: it has input files" in result.stderr


def test_cases_whose_needs_cannot_be_learnt_are_not_run_on_a_guess(world):
    world.roles["cases"] = lambda call: "No idea."
    with pytest.raises(skillbench.InputError, match=r"could not say what it needs.*--tools none"):
        world.run(runs=1)
    assert not world.calls("answer")


def test_a_case_that_gets_the_planning_blocked_is_skipped_alone(world):
    blocked = Say(stop="refused")
    world.interfere("cases", lambda call, usual: blocked if "topic 2" in call.prompt else None)
    benchmark = world.benchmark(runs=1)
    assert [each.case for each in benchmark.skipped] == ["2"]
    assert "blocked" in benchmark.skipped[0].reason
    assert len(benchmark.cases) == 3


def test_a_finished_trial_is_remembered_with_its_files_and_can_be_checked_anew(world):
    world.roles["answer"] = writing(world)
    world.run(one_case(world))
    assert skillbench.estimate("demo", model=MODEL).calls == 0
    check = {"type": "file_contains", "path": "out/*.md", "value": "fact-1-3"}
    outcome = world.run(one_case(world, check))
    assert (outcome.spend.calls, outcome.benchmarks[0].lift.estimate) == (0, 1)


def test_editing_a_file_that_only_tools_can_read_reruns_that_arm(world):
    asset = one_case(world) / "assets" / "logo.bin"
    asset.parent.mkdir()
    for content in (b"\0one", b"\0two"):
        asset.write_bytes(content)
        world.run(runs=1, tools="files")
    assert [bool(call.system) for call in world.calls("answer")].count(True) == 2
    assert len(world.calls("answer")) == 3


@needs_sandbox
def test_only_the_skills_arm_can_read_the_skill_and_no_arm_the_evals(world):
    skill = one_case(world, "MARKER")
    commands = f"cat /skill/SKILL.md /skill/evals/* {skill}/evals/evals.json; env"
    world.roles["answer"] = acting(
        ("run_command", {"command": commands}), ("read_file", {"path": "/skill/evals/evals.json", "page": 1})
    )
    world.run(skill, runs=1, tools="shell")
    seen = {
        bool(call.system): " ".join(call.tool_results)
        for call in world.calls("answer")
        if len(call.tool_results) == 2
    }
    assert ("fact-1-2" in seen[True], "fact-1-2" in seen[False]) == (True, False)
    assert not any(marker in text for text in seen.values() for marker in ("MARKER", "stand-in"))


def test_without_a_sandbox_a_skill_with_scripts_is_refused_before_spending(world, monkeypatch):
    monkeypatch.setattr("skillbench.sandbox.engines.find_sandbox", lambda *hidden: None)
    (world.skill() / "scripts").mkdir()
    (world.folder / "demo/scripts/go.py").write_text("print(1)")
    with pytest.raises(skillbench.InputError, match=r"no sandbox.*bubblewrap"):
        world.run()
    assert world.server.requests == []
    world.run(tools="files", runs=1)
    assert not any("run_command" in call.tools for call in world.calls("answer"))


def test_a_file_check_with_no_tools_is_refused_rather_than_failed(world):
    with pytest.raises(skillbench.InputError, match="needs tools"):
        world.run(one_case(world, {"type": "file_exists", "path": "a.txt"}), tools="none")


def test_a_trial_that_never_stops_is_cut_and_unscored(world):
    world.roles["answer"] = acting(*[("list_files", {"path": "."})] * 99)
    benchmark = world.benchmark(one_case(world), runs=1, max_turns=3)
    assert [(trial.state, trial.error) for trial in benchmark.unscored] == [("cut", "out of turns")] * 2
    assert len(world.calls("answer")) == 6


def test_the_process_is_graded_on_the_log_and_what_only_the_skill_can_do_is_not_counted(world):
    need = {"number": 1, "reason": "files", "needs": "files", "process": [2], "skill_only": [1, 3]}
    world.roles |= {"answer": writing(world), "cases": lambda call: json.dumps({"cases": [need]})}
    skill = one_case(
        world, "States fact-1-1", "Plans before it writes fact-1-1", "Reads SKILL.md for fact-1-2"
    )
    benchmark = world.benchmark(skill, runs=1)
    assert [(grade.blind, grade.counted) for grade in benchmark.runs[0].expectations[1:]] == [
        (False, True),
        (False, False),
    ]
    assert (benchmark.runs[0].result.total, benchmark.lift.estimate) == (2, 0)
    assert any("left out of the lift" in note for note in benchmark.notes)
    assert all(
        "MY PLAN" in fenced(call)[0] for call in world.calls("verdicts") if "Plans" in str(asked(call))
    )


def test_an_output_that_the_grader_cannot_see_is_named(world, monkeypatch):
    monkeypatch.setattr("skillbench.scorers.exhibit.MAX_CHARACTERS", 5)
    world.roles["answer"] = writing(world, "response.md")
    outcome = world.run(one_case(world), runs=1)
    assert "could not be shown to the grader" in " ".join(outcome.benchmarks[0].notes)
    assert (outcome.folder / "eval-1/with_skill/run-1/outputs/response.md").read_text() == "MY PLAN\n\nDone."


@pytest.mark.parametrize(
    ("path", "is_about_the_file", "state"),
    [("notes.bin", True, "unseen"), ("notes.bin", False, "done"), ("not-really.docx", True, "done")],
)
def test_a_failure_is_no_score_if_it_may_rest_on_a_file_that_the_grader_could_not_see(
    world, path, is_about_the_file, state
):
    content = "It is fact-1-2.\0" if path == "notes.bin" else "It is fact-1-2."
    world.roles["answer"] = acting(("write_file", {"path": path, "content": content}))
    world.roles["could_pass"] = lambda call: json.dumps({"could_pass": is_about_the_file})
    ran = world.cli("run", one_case(world), "--model", MODEL, "--runs", 1)
    trial = skillbench.report("demo").entries[0].results.trials[0]
    if state == "unseen":
        assert (ran.exit_code, trial.state, trial.pass_rate) == (3, state, None)
        assert "States fact-1-2" in trial.error
    else:
        assert (ran.exit_code, trial.state, trial.pass_rate) == (0, state, 0)
    assert world.run(runs=1).spend.calls == 0


def test_large_references_are_listed_and_read_on_demand(world):
    reference = world.skill(cases=1) / "references" / "big.md"
    reference.parent.mkdir()
    reference.write_text("It is fact-1-4. " + "Filler. " * 30_000)
    world.roles["answer"] = acting(("read_file", {"path": "/skill/references/big.md", "page": 1}))
    assert world.benchmark(runs=1).lift.estimate == 0.25
    assert all(len(call.system) < 1_000 for call in world.calls("answer"))


def test_on_demand_shows_how_often_the_skill_was_opened_beside_the_inline_lift(world):
    world.run()
    world.server.calls.clear()

    def answer(call):
        if call.system and topic(call) == 1 and not call.tool_results:
            return Say(tool_calls=[("read_file", {"path": "/skill/SKILL.md", "page": 1})])
        return world.saying(["fact-1-2", "fact-1-3"] * bool(call.tool_results) + world.stated(call))

    world.roles["answer"] = answer
    outcome = world.run(load="on-demand")
    loading = outcome.benchmarks[0].loading
    assert (loading.opened, loading.trials, loading.inline_lift, outcome.benchmarks[0].lift.estimate) == (
        3,
        12,
        0.5,
        0.125,
    )
    assert not any("fact-" in call.system for call in world.calls("answer"))
    assert skillbench.report("demo").benchmarks[0].loading == loading


def test_input_files_that_would_configure_an_agent_cli_are_refused(world):
    skill = one_case(world, files=[{"path": ".claude/settings.json", "content": "{}"}])
    with pytest.raises(skillbench.InputError, match="would make the agent CLI run hooks"):
        world.run(skill, model="claude-code/sonnet")


def test_a_cap_that_an_agent_cli_cannot_keep_is_refused(world):
    with pytest.raises(skillbench.InputError, match="makes its own calls"):
        world.run(model="claude-code/sonnet", max_cost=5)


def test_an_outage_while_sorting_buys_no_answers_on_a_guess(world):
    usual, world.roles["cases"] = world.roles["cases"], lambda call: Fault("overloaded")
    assert not world.run(runs=1).complete
    world.roles["cases"] = usual
    assert world.run(runs=1).complete
    assert [call.tools for call in world.calls("answer")] == [[]] * 8


def test_a_case_in_which_nothing_counts_and_a_long_file_name_are_read_back_as_they_were(world):
    need = {"number": 1, "reason": "files", "needs": "files", "process": [], "skill_only": [1]}
    world.roles |= {"answer": writing(world, "n" * 250), "cases": lambda call: json.dumps({"cases": [need]})}
    outcome = world.run(one_case(world, "Reads SKILL.md"), runs=1)
    assert skillbench.report("demo").benchmarks == outcome.benchmarks


def test_reading_the_skill_is_no_read_that_earns_a_lift(world):
    world.roles["answer"] = lambda call: acting(
        *[("read_file", {"path": "/skill/SKILL.md"})] * bool(call.system)
    )(call)
    skill = one_case(world, *({"type": "tool_called", "tool": tool} for tool in ("Read", "Skill")))
    (ours, _) = (benchmark := world.benchmark(skill, runs=1, load="on-demand", tools="files")).runs
    assert ([grade.passed for grade in ours.expectations], benchmark.lift.estimate) == ([False, True], 0)


@pytest.mark.parametrize("paths", [("response.md", "_response.md"), ("response.md/a.txt",)])
def test_a_file_named_like_the_answer_is_kept_beside_it(world, paths):
    world.roles["answer"] = acting(*(("write_file", {"path": path, "content": path}) for path in paths))
    (entry,) = skillbench.report(world.run(one_case(world), runs=1).folder).entries
    trial = entry.results.trials[0]
    assert {output.path: output.source.read_text() for output in trial.outputs} == {p: p for p in paths}
    assert trial.answer.startswith("Done.")


def test_imported_trials_are_graded_on_their_log_as_they_first_were(world):
    def sort(call, usual):
        (case,) = json.loads(usual(call))["cases"]
        return json.dumps({"cases": [case | {"process": [1]}]})

    world.interfere("cases", sort)
    world.roles["answer"] = lambda call: (
        "Done." if call.tool_results else Say(world.answer(call), tool_calls=[("list_files", {})])
    )
    first = world.run(one_case(world), runs=1, tools="files")
    again = skillbench.import_results(first.folder, skill="demo", workspace="elsewhere")
    assert [each.benchmarks[0].lift.estimate for each in (first, again)] == [1, 1]


def test_the_analyst_sees_the_files_that_were_graded(world):
    world.roles["answer"] = writing(world)
    world.roles["why"] = lambda call: json.dumps({"why": "It knew more.", "improvements": []})
    skillbench.analyze(world.run(one_case(world), runs=1).folder)
    assert "out/notes.md" in fenced(world.calls("why")[0])[0].rpartition("Done.")[2]


@needs_sandbox
def test_a_document_is_searched_and_shown_as_its_text(world):
    document = docx.Document()
    document.add_heading("It is fact-1-2")
    document.save(source := world.folder / "made.docx")
    write = f"echo {base64.b64encode(source.read_bytes()).decode()} | base64 -d > a.docx"
    world.roles["answer"] = acting(("run_command", {"command": write}))
    check = {"type": "file_contains", "path": "a.docx", "pattern": "^It is"}
    (entry,) = skillbench.report(world.run(one_case(world, check), runs=1).folder).entries
    trial = entry.results.trials[0]
    shown = FileEmbedder(ENGLISH).add(trial.outputs[0], trial.documents["a.docx"])
    assert (trial.pass_rate, shown["text"]) == (1, "[Heading 1] It is fact-1-2")
    assert base64.b64decode(shown["base64"]) == source.read_bytes()


@needs_sandbox
def test_names_outside_ascii_work_with_tools_in_an_ascii_locale(world):
    check = {"type": "file_contains", "path": "写.txt", "value": "绿"}
    skill = one_case(world, check, files=[{"path": "茶.txt", "content": "绿"}])
    world.roles["answer"] = acting(
        ("run_command", {"command": "cp 茶.txt 写.txt"}), ("read_file", {"path": "写.txt"})
    )
    ascii_locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    process = world.spawn(
        "run", skill, "--model", MODEL, "--runs", 1, "--tools", "shell", env=os.environ | ascii_locale
    )
    _, errors = process.communicate(timeout=60)
    assert process.returncode == 0, errors
    trial = skillbench.report(skill).entries[0].results.trials[0]
    assert (trial.pass_rate, trial.steps[1].result, trial.outputs[0].path) == (1, "绿", "写.txt")


def test_a_file_that_is_too_long_is_shown_by_its_two_ends(world):
    content = "It is fact-1-2. " + "Filler. " * 30_000 + "It is fact-1-3."
    world.roles["answer"] = lambda call: (
        "Done."
        if call.tool_results
        else Say(tool_calls=[("write_file", {"path": "a.txt", "content": content})], output_tokens=9)
    )
    benchmark = world.benchmark(one_case(world, "States fact-1-2", "States fact-1-3"), runs=1)
    assert benchmark.arms["with_skill"].pass_rate.mean == 1
