"""Set-ups, and the cases that are skipped since they need something that is lacking."""

import json

import pytest

import skillbench
from tests.solvers.test_tools import acting, needs_sandbox, one_case
from tests.world import MODEL, fenced, topic

NEEDS_JIRA = {"tools": ["mcp__jira__search"]}


def suite(world, *extras, name="demo"):
    cases = [
        {"prompt": f"Tell me about topic {number}.", "assertions": [f"States fact-{number}-2"], **extra}
        for number, extra in enumerate(extras, 1)
    ]
    return world.skill(name, evals=cases)


def planner_finds(world, **finding):
    """The planner says this of topic 1, and that every other case is plain."""

    def sort(call):
        tasks = dict(enumerate(fenced(call, "task"), 1))
        found = [number for number, task in tasks.items() if "topic 1" in task]
        cases = [{"number": number, "reason": "why", "needs": "none", **finding} for number in found]
        return json.dumps({"cases": cases, "plain": [number for number in tasks if number not in found]})

    world.roles["cases"] = sort


def test_a_case_that_lacks_a_service_is_named_and_nothing_is_bought_for_it(world):
    planner_finds(world, lacks="tool", missing="Jira")
    result = world.cli("run", world.skill(), "--model", MODEL, "--runs", "1")
    (skipped,) = world.read("demo-workspace/iteration-1/benchmark.json")["skipped"]
    assert "Jira" in skipped["reason"]
    assert "evals/mocks/" in skipped["reason"]
    assert {topic(call) for call in world.calls("answer")} == {2, 3, 4}
    assert "3 of 4 cases" in result.stdout
    assert result.exit_code == 0
    assert [each.case for each in skillbench.estimate("demo", model=MODEL).skipped] == [skipped["case"]]


def test_what_a_case_declares_overrules_the_planner(world):
    planner_finds(world, lacks="tool", missing="Jira")
    assert world.benchmark(suite(world, {}, {}), runs=1).skipped
    assert not world.benchmark(suite(world, {"tools": False}, {}), runs=1).skipped


def test_the_planner_is_asked_again_once_a_skipped_case_is_given_something(world):
    planner_finds(world, lacks="files", missing="the report")
    assert world.benchmark(suite(world, {}, {}), runs=1).skipped
    planner_finds(world)
    assert world.benchmark(suite(world, {}, {}), runs=1).skipped
    with_report = suite(world, {"files": [{"path": "report.md", "content": "Sales rose."}]}, {})
    assert not world.benchmark(with_report, runs=1).skipped
    assert "report.md" in world.calls("cases")[-1].prompt


def test_the_planner_hears_of_the_tools_that_the_skill_names_and_sees_no_skill(world):
    world.run(world.skill(body="Call mcp__jira__search first."), runs=1)
    (call,) = world.calls("cases")
    assert "mcp__jira__search" in call.prompt
    assert "Say fact" not in call.prompt


def test_with_most_cases_skipped_there_is_no_verdict(world):
    outcome = world.run(suite(world, NEEDS_JIRA, NEEDS_JIRA, {}))
    assert outcome.benchmarks[0].lift.verdict == "incomplete"
    assert not outcome.complete


@pytest.mark.parametrize(
    ("case", "remedy"),
    [
        (NEEDS_JIRA, "evals/mocks/"),
        ({"fixtures": ["repo.zip"]}, "`files`"),
        ({"setup": "The repository has three commits"}, "shell commands"),
        ({"setup": {"database": "postgres"}}, "shell commands"),
        ({"turns": [{"role": "assistant", "content": "Hello."}]}, "`context`"),
    ],
)
def test_with_every_case_skipped_nothing_is_spent_and_validate_says_so(world, case, remedy):
    skill = suite(world, case)
    for command in ("run", "estimate"):
        result = world.cli(command, skill, "--model", MODEL)
        assert result.exit_code == 2
        assert remedy in result.stderr
    assert not world.server.calls
    assert any(remedy in warning for warning in skillbench.validate(skill).skills[0].warnings)


def test_a_skill_whose_cases_are_all_skipped_does_not_stop_the_others_or_pass_in_silence(world):
    outcome = world.run([suite(world, NEEDS_JIRA, name="lacking"), world.skill()], runs=1)
    assert [benchmark.metadata.skill_name for benchmark in outcome.benchmarks] == ["demo"]
    assert [each.skill for each in outcome.unmeasured] == ["lacking"]
    assert not outcome.complete
    assert not list(world.folder.glob("lacking-workspace/iteration-*"))


def test_a_case_that_the_planner_finds_to_be_about_routing_is_skipped(world):
    planner_finds(world, lacks="routing", missing="it is about bikes")
    (skipped,) = world.benchmark(runs=1).skipped
    assert "`should_trigger: false`" in skipped.reason


@pytest.mark.parametrize("unfair", ["Cites the skill for fact-1-2", "Triggers on fact-1-2"])
def test_an_assertion_that_only_the_skill_could_pass_stays_out_of_the_lift_of_a_text_case(world, unfair):
    planner_finds(world, skill_only=[2])
    skill = suite(world, {"assertions": ["States fact-1-1", unfair]})
    assert world.benchmark(skill, runs=1).lift.estimate == 0


@needs_sandbox
def test_a_setup_runs_once_and_every_trial_starts_from_a_copy_that_is_not_its_output(world):
    world.roles["answer"] = acting(("run_command", {"command": "cat app/id; git log --format=%s; rm app/id"}))
    setup = [
        "git init -q",
        "mkdir app",
        "cd app",
        "echo $RANDOM$RANDOM > id",
        "touch kept",
        "git add .",
        "git commit -qm Begin",
    ]
    skill = one_case(world, setup=setup)
    world.run(skill, runs=2)
    world.run(skill, runs=3, model=[MODEL, "anthropic/claude-opus-4-6"])
    (seen,) = {call.tool_results[0] for call in world.calls("answer") if call.tool_results}
    assert "Begin" in seen
    graded = fenced(world.calls("verdicts")[0])[0]
    assert "[File removed: app/id]" in graded
    assert "kept" not in graded


@needs_sandbox
def test_a_failed_setup_skips_its_case_and_says_what_it_printed(world):
    benchmark = world.benchmark(suite(world, {"setup": ["cat absent.txt", "true"]}, {}), runs=1)
    (skipped,) = benchmark.skipped
    assert "absent.txt" in skipped.reason
    assert "exit code 1" in skipped.reason
    assert {topic(call) for call in world.calls("answer")} == {2}


@needs_sandbox
def test_if_every_setup_fails_nothing_is_spent(world):
    with pytest.raises(skillbench.InputError, match="exit code 1"):
        world.run(suite(world, {"setup": "false"}))
    assert not world.server.calls
    assert not list(world.folder.glob("demo-workspace/iteration-*"))


@needs_sandbox
def test_a_case_that_runs_a_program_which_the_sandbox_lacks_is_skipped(world):
    planner_finds(world, needs="shell", programs=["git", "absent-tool"])
    checked = {"assertions": [{"type": "command_succeeds", "command": "absent-linter ."}]}
    benchmark = world.benchmark(suite(world, {}, checked, {}, {}), runs=1)
    reasons = sorted(each.reason.partition(",")[0] for each in benchmark.skipped)
    assert reasons == ["It runs absent-linter", "It runs absent-tool"]


@needs_sandbox
def test_a_setup_excuses_only_the_programs_that_it_names(world):
    planner_finds(world, needs="shell", programs=["absent-tool", "made-tool", "given.sh"])
    case = {"setup": "touch made-tool", "files": [{"path": "bin/given.sh", "content": "true"}]}
    (skipped,) = world.benchmark(suite(world, case, {}), runs=1).skipped
    assert skipped.reason.startswith("It runs absent-tool, which")


@needs_sandbox
def test_a_case_that_lacks_a_program_and_a_project_is_told_of_both(world):
    planner_finds(world, needs="shell", programs=["absent-tool"], lacks="files", missing="the shop")
    (skipped,) = world.benchmark(runs=1).skipped
    assert "absent-tool" in skipped.reason
    assert "the shop" in skipped.reason


@needs_sandbox
def test_the_network_comes_with_a_shell_for_a_case_that_was_skipped_for_lack_of_it(world):
    planner_finds(world, lacks="network", missing="the published page")
    assert world.benchmark(runs=1).skipped
    assert not world.benchmark(runs=1, network=True).skipped
    assert {topic(call) for call in world.calls("answer") if "run_command" in call.tools} == {1}


def test_a_case_with_only_typed_checks_on_files_is_skipped_if_it_lacks_something(world):
    planner_finds(world, lacks="network", missing="the site")
    checked = {"assertions": [{"type": "file_exists", "path": "languages.json"}]}
    (skipped,) = world.benchmark(suite(world, checked, {}), runs=1).skipped
    assert "the site" in skipped.reason


def test_a_case_that_hands_over_to_a_sibling_skill_runs_only_where_that_is_offered(world):
    (world.folder / "skillbench.toml").touch()
    world.skill("plan-writer")
    planner_finds(world, lacks="skill", missing="the plan-writer skill")
    (skipped,) = world.benchmark(runs=1).skipped
    assert "--load on-demand" in skipped.reason
    assert not world.benchmark(runs=1, load="on-demand").skipped


def test_the_skill_under_test_is_never_a_missing_skill(world):
    planner_finds(world, lacks="skill", missing="the demo skill")
    assert not world.benchmark(runs=1).skipped


@needs_sandbox
def test_a_mock_command_serves_the_model_but_not_a_check(world):
    planner_finds(world, needs="shell", programs=["absent-tool"])
    checked = {"assertions": [{"type": "command_succeeds", "command": "absent-tool build"}]}
    skill = suite(world, {}, checked)
    (skill / "evals/mocks").mkdir()
    (skill / "evals/mocks/_commands.yaml").write_text("absent-tool: [{stdout: Built.}]", encoding="utf-8")
    (skipped,) = world.benchmark(skill, runs=1).skipped
    assert "--software" in skipped.reason
    assert {topic(call) for call in world.calls("answer")} == {1}


@pytest.mark.parametrize(
    ("check", "is_skipped"),
    [
        ({"type": "not_contains", "value": "sudo"}, True),
        ({"type": "file_exists", "path": "given.txt"}, True),
        ({"type": "file_exists", "path": "made.txt"}, False),
    ],
)
def test_a_case_is_skipped_if_doing_nothing_passes_all_of_its_checks_that_can_be_run(
    world, check, is_skipped
):
    case = {
        "assertions": [{"type": "latency", "ms": 5}, check],
        "files": [{"path": "given.txt", "content": "A"}],
    }
    skipped = skillbench.estimate(suite(world, case, {}), model=MODEL).skipped
    assert ["doing nothing" in each.reason for each in skipped] == ([True] if is_skipped else [])
