"""What changed between iterations, the commit of each, and the trend over them."""

import json
import shutil
import subprocess

import pytest

import skillbench
from tests.standin import Fault
from tests.world import MODEL, topic, tree

FORMATS = ("md", "summary", "html")


def git(*arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    done = subprocess.run(["git", *identity, *arguments], check=True, capture_output=True, text=True)
    return done.stdout.strip()


def commit():
    git("init", "-q")
    git("add", "demo")
    git("commit", "-qm", "Edit", "--allow-empty")
    return git("rev-parse", "HEAD")


def teach(world, *taught):
    """Write a skill that teaches so many of the four facts of each case."""
    lessons = [f"Say fact-{case}-{n}." for case, count in enumerate(taught, 1) for n in range(1, count + 1)]
    return world.skill(teaches=(), body="\n".join(lessons) + "\n")


def moves(benchmark):
    return [(each.case, each.before, each.now) for each in benchmark.changes]


def test_an_edit_that_breaks_one_case_and_mends_another_shows_both_in_every_format(world):
    world.run(teach(world, 4, 1, 3, 3), compare=False)
    printed = world.cli("run", teach(world, 2, 3, 3, 3), "--model", MODEL, "--no-compare").stdout
    report = skillbench.report("demo")
    stored = world.read("demo-workspace/iteration-2/benchmark.json")
    assert stored == json.loads(skillbench.render(report, "json"))
    assert stored["changes"] == [
        {"case": "1", "before": 1, "now": 0.5, "beyond_noise": True},
        {"case": "2", "before": 0.25, "now": 0.75, "beyond_noise": True},
    ]
    assert [(each["text"], each["now"]) for each in stored["assertion_changes"]] == [
        ("States fact-1-3", 0),
        ("States fact-1-4", 0),
        ("States fact-2-2", 1),
        ("States fact-2-3", 1),
    ]
    for text in (printed, *(skillbench.render(report, format) for format in FORMATS)):
        assert "1 fell and 1 rose. Moves beyond noise: 2." in text
    assert "-Say fact-1-4." in skillbench.render(report, "md")


def test_a_move_of_single_answers_is_not_called_beyond_noise(world):
    world.run(teach(world, 4, 1, 3, 3), runs=1)
    benchmark = world.benchmark(teach(world, 2, 3, 3, 3), runs=1)
    assert [each.beyond_noise for each in (*benchmark.changes, *benchmark.assertion_changes)] == [False] * 6


def test_one_assertion_that_flips_in_three_runs_may_be_noise_however_steady_the_other_cases_are(world):
    world.run(teach(world, 4, 4, 4, 4), compare=False)
    (change,) = world.benchmark(teach(world, 3, 4, 4, 4), compare=False).changes
    assert not change.beyond_noise
    text = skillbench.render(skillbench.report("demo"), "md")
    assert "fell, may be noise" in text
    assert "takes six runs or more" in text


def test_an_assertion_that_always_passed_and_now_never_does_is_beyond_noise_given_enough_runs(world):
    world.run(teach(world, 4, 4, 4, 4), runs=7, compare=False)
    (change,) = world.benchmark(teach(world, 3, 4, 4, 4), runs=7, compare=False).assertion_changes
    assert change.beyond_noise


def test_changes_pass_over_iterations_that_are_incomplete_or_unlike_and_the_trend_shows_them(world):
    world.run(teach(world, 4, 4, 4, 4), runs=1)
    assert world.benchmark(teach(world, 1, 4, 4, 4), runs=1, ids="1,2").changes == ()
    usual = world.roles["answer"]
    world.interfere("answer", lambda call, _: Fault("bad_request") if topic(call) == 2 else None)
    assert world.benchmark(teach(world, 2, 4, 4, 4), runs=1).changes == ()
    world.roles["answer"] = usual
    benchmark = world.benchmark(teach(world, 3, 4, 4, 4), runs=1)
    assert (benchmark.changes_since.iteration, moves(benchmark)) == (1, [("1", 1, 0.75)])
    assert [point.unlike for point in benchmark.trend] == [(), ("cases",), (), ()]
    assert benchmark.trend[2].lift.verdict == "incomplete"
    assert "Not compared with iteration 3, which is incomplete." in benchmark.notes
    assert moves(skillbench.report("demo", previous="demo-workspace/iteration-2").benchmarks[0]) == []


def test_the_diff_covers_files_that_are_not_in_the_prompt(world):
    script = world.skill() / "scripts/count.py"
    script.parent.mkdir()
    script.write_text("print(1)\n")
    world.run(runs=1, tools="none")
    script.write_text("print(2)\n")
    assert world.benchmark(runs=1, tools="none").skill_diff.endswith("-print(1)\n+print(2)")


def test_results_record_the_commit_and_are_not_made_dirty_by_themselves(world):
    def stamp():
        world.run(runs=1)
        metadata = skillbench.report("demo").benchmarks[0].metadata
        return metadata.commit, metadata.dirty

    assert stamp() == (None, None)
    first = commit()
    assert stamp() == (first, False)
    (world.folder / "demo/notes.md").write_text("New.")
    assert stamp() == (first, True)
    second = commit()
    assert stamp() == (second, False)
    world.skill(body="An edit.")
    assert stamp() == (second, True)


@pytest.mark.parametrize("setting", ["core.fsmonitor", "filter.mine.clean"])
def test_recording_the_commit_runs_no_program_that_the_repository_names(world, setting):
    (world.skill() / ".gitattributes").write_text("* filter=mine\n")
    head = commit()
    git("config", setting, f"touch '{world.folder}/ran'; cat")
    world.skill(teaches=(2, 3, 4))
    metadata = world.benchmark(runs=1).metadata
    assert (metadata.commit, metadata.dirty, (world.folder / "ran").exists()) == (head, True, False)


def test_the_trend_and_the_changes_need_only_the_folder_that_ci_keeps(world):
    commits = []
    for taught in (2, 4, 3):
        teach(world, taught, 4, 4, 4)
        commits.append(commit())
        outcome = world.run(runs=1, compare=False)
        shutil.rmtree(outcome.folder)
    (benchmark,) = outcome.benchmarks
    assert [point.stamp.commit for point in benchmark.trend] == commits
    assert (benchmark.changes_since.commit, moves(benchmark)) == (commits[1], [("1", 1, 0.75)])
    assert "-Say fact-1-4." in benchmark.skill_diff
    assert f"+75 ({commits[1][:7]}) → +68.8 ({commits[2][:7]})" in skillbench.render(
        outcome.report, "summary"
    )


@pytest.mark.parametrize(
    "options", [{}, {"model": [MODEL, "gpt-6-luna"]}, {"rubric": "quality", "gate": True}]
)
def test_a_repeat_that_changes_nothing_adds_no_iteration_and_alters_no_result(world, options):
    first = world.run(**options)
    rewritten = ("written.json", "report.html")
    stored = {path: data for path, data in tree(first.folder).items() if path.name not in rewritten}
    again = world.run(**options)
    assert (again.folder, again.benchmarks, again.spend.calls) == (first.folder, first.benchmarks, 0)
    assert list(first.folder.parent.glob("iteration-*")) == [first.folder]
    assert [path for path, data in stored.items() if path.read_bytes() != data] == []


def test_a_run_that_costs_nothing_is_no_repeat_if_its_results_differ(world):
    world.run(runs=1)
    assert world.run(runs=1, gate=True).folder.name == "iteration-2"
    (world.folder / "demo-workspace/iteration-2/eval-1/with_skill/run-1/outputs/response.md").unlink()
    assert world.run(runs=1, gate=True).folder.name == "iteration-3"


def test_a_workspace_stands_for_the_iteration_that_was_written_last(world):
    assert not world.run(max_cost=0.25).complete
    world.run(runs=1)
    assert world.run().folder.name == "iteration-1"
    assert skillbench.report("demo").benchmarks[0].metadata.iteration == 1
    world.run(runs=2)
    assert skillbench.report("demo").benchmarks[0].metadata.iteration == 3


def test_a_tree_shows_the_latest_results_of_a_skill_that_was_run_again_alone(world):
    world.skill("skills/a")
    world.skill("skills/b")
    world.run("skills", runs=1)
    world.run(world.skill("skills/b", teaches=(1, 2, 3, 4)), runs=1)
    report = skillbench.report("skills")
    assert [row.lift for row in report.sweep.rows] == [0.5, 0.75]
    assert report.sweep.rows[1].timestamp[:10] in skillbench.render(report, "md")
