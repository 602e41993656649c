"""Many models and skills in one command, shards, and --runs auto."""

import csv
import json
import random

import pytest

import skillbench
from skillbench.locales import ENGLISH
from skillbench.reports.sweep import describe_sweep
from skillbench.stats.aggregate import aggregate
from tests.simulated import results
from tests.standin import Fault, Say
from tests.world import MODEL, topic

MODELS = [MODEL, "openai/gpt-6-luna"]


def ranked(*entrants, cases=30):
    """Each entrant is its scores with and without the skill, and its cost per answer."""
    found = [
        results(
            {"with_skill": [[ours] * 3] * cases, "without_skill": [[theirs] * 3] * cases},
            (usd, usd),
            model=f"x/{name}",
            grader=grader,
        )
        for name, ours, theirs, usd, grader in entrants
    ]
    return describe_sweep(found, list(map(aggregate, found)), ENGLISH)


def test_the_cheapest_model_that_is_as_good_as_the_best_is_named():
    summary = ranked(
        ("dear", 0.9, 0.5, 9, "g/g"), ("fair", 0.89, 0.3, 3, "g/g"), ("poor", 0.6, 0.2, 1, "g/g")
    )
    assert (summary.best, summary.cheapest_as_good) == ("x/dear", "x/fair")
    assert any(
        text.startswith("x/poor with the skill") and "x/dear without it" in text for text in summary.findings
    )


def test_too_little_data_names_no_model():
    summary = ranked(("dear", 0.9, 0.5, 9, "g/g"), ("fair", 0.89, 0.3, 3, "g/g"), cases=2)
    assert summary.cheapest_as_good is None
    assert "cannot tell" in summary.findings[0]


def test_an_unpriced_model_is_not_taken_for_a_free_one():
    assert ranked(("dear", 0.9, 0.5, 9, "g/g"), ("odd", 0.9, 0.3, None, "g/g")).cheapest_as_good is None


def test_results_of_different_graders_are_not_ranked_together():
    summary = ranked(("dear", 0.9, 0.5, 9, "g/strict"), ("fair", 0.9, 0.3, 3, "g/lax"))
    assert (summary.best, summary.findings) == (
        None,
        ("The models are not ranked, because of a difference in the grader.",),
    )


def test_a_sweep_writes_each_model_in_its_folder_and_a_matrix(world):
    outcome = world.run(model=MODELS)
    assert world.read(outcome.folder / "gpt-6-luna/benchmark.json")["lift"]["estimate"] == 0.5
    assert world.read(outcome.folder / "benchmark-claude-sonnet-4-6.json")["overall"]["delta"] == 0.5
    with (outcome.folder / "sweep.csv").open() as file:
        assert [(row["model"], row["lift"]) for row in csv.DictReader(file)] == [
            (model, "0.5") for model in MODELS
        ]
    assert "shares a vendor with only some" in (outcome.folder / "report.md").read_text()
    assert sum(b.spend.billed_usd for b in outcome.benchmarks) == pytest.approx(world.server.billed_usd)


def test_a_sweeps_json_is_one_document(world):
    document = json.loads(
        world.cli("run", world.skill(), *(f"--model={m}" for m in MODELS), "--runs=1", "--json").stdout
    )
    assert [benchmark["metadata"]["model"] for benchmark in document["benchmarks"]] == MODELS
    assert document["spend"]["billed_usd"] == pytest.approx(world.server.billed_usd)


def test_a_new_model_pays_only_for_itself(world):
    world.run()
    world.run(model=MODELS)
    assert sum(call.model == "claude-sonnet-4-6" for call in world.server.calls) == 24


@pytest.mark.parametrize("fault", ["no_money", "server_error", "bad_request"])
def test_one_failing_model_does_not_sink_the_others(world, fault):
    world.interfere("answer", lambda call, usual: Fault(fault) if call.model == "gpt-6-luna" else None)
    outcome = world.run(model=MODELS)
    assert [benchmark.lift.verdict for benchmark in outcome.benchmarks] == ["helps", "incomplete"]
    assert (outcome.complete, outcome.sweep.best) == (False, None)


def test_a_tree_is_swept_under_one_cap_and_skills_of_one_name_stay_apart(world):
    for name in ("skills/a/demo", "skills/b/demo", "skills/other"):
        world.skill(name)
    (world.skill("skills/bare") / "evals/evals.json").unlink()
    assert not world.run("skills", max_cost=0.3, workspace="out").complete
    assert world.server.billed_usd <= 0.3
    outcome = world.run("skills", workspace="out")
    assert [benchmark.metadata.iteration for benchmark in outcome.benchmarks] == [1, 1, 1]
    assert len(skillbench.report("out").entries) == 3
    assert len(world.calls("answer")) == 72


def test_merged_shards_give_exactly_the_unsharded_result(world, monkeypatch):
    skill = world.skill(cases=5)
    (world.folder / "skillbench.toml").write_text('tools = "none"')
    world.roles["answer"] = lambda call: " ".join(f"It is {fact}." for fact in world.stated(call))

    def figures(outcome):
        times = {"time_seconds": True}
        ignored = {
            "metadata": {"timestamp"},
            "spend": {"billed_usd": True, "priced_usd": True, "calls": True, "by_stage": {"control"}},
            "run_summary": {"__all__": times},
            "runs": {"__all__": {"result": times}},
        }
        return [benchmark.model_dump(exclude=ignored) for benchmark in outcome.benchmarks]

    whole = world.run(skill, model=MODELS[:1], workspace="whole")
    calls = len(world.server.calls)
    for part in (1, 2, 3):
        world.run(skill, shard=f"{part}/3", workspace=f"shard-{part}", fresh=part == 2)
    assert len(world.server.calls) == 2 * calls + 4  # Each shard tries the grader on two answers.
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    merged = world.run(skill, merge=["shard-1", "shard-2", "shard-3"])
    assert figures(merged) == figures(whole)
    assert merged.benchmarks[0].spend.calls == calls + 2  # Each shard's control is on a case of its own.


def test_auto_runs_stop_as_soon_as_the_verdict_is_clear(world):
    benchmark = world.benchmark(world.skill(cases=24), runs="auto", compare=False)
    assert (benchmark.lift.verdict, benchmark.metadata.runs_per_configuration) == ("helps", 1)
    assert benchmark.lift.confidence > 0.95


def test_auto_runs_go_on_while_it_is_open(world):
    dice = random.Random(0)
    world.roles["answer"] = lambda call: world.saying(world.stated(call)[:1] * (dice.random() < 0.5))
    benchmark = world.benchmark(world.skill(cases=3, assertions=1), runs="auto", compare=False)
    assert (benchmark.lift.verdict, len(world.calls("answer"))) == ("inconclusive", 3 * 2 * 8)
    assert benchmark.spend.billed_usd == pytest.approx(world.server.billed_usd)


def test_auto_runs_get_past_one_lost_trial(world):
    cuts = [Say("It", stop="cut")]
    world.interfere("answer", lambda call, usual: cuts.pop() if cuts else None)
    assert world.benchmark(world.skill(cases=6), runs="auto", compare=False).lift.verdict == "helps"


def test_a_broken_skill_stops_a_tree_until_it_is_excluded(world):
    world.skill("skills/good")
    (world.skill("skills/bad") / "evals/evals.json").write_text("{")
    refused = world.cli("run", "skills", "--model", MODEL)
    assert (refused.exit_code, world.server.requests) == (2, [])
    assert "--exclude" in refused.stderr
    assert world.benchmark("skills", exclude="b*", runs=1).metadata.skill_name == "good"


def test_going_on_with_a_fresh_tree_does_not_draw_its_finished_skills_again(world):
    world.skill("skills/a"), world.skill("skills/b", body="DOOMED")
    doomed = [True]
    world.interfere(
        "answer", lambda call, _: Fault("bad_request") if doomed and "DOOMED" in call.system else None
    )
    assert not world.run("skills", fresh=True, compare=False).complete
    doomed.clear(), world.server.calls.clear()
    assert world.run("skills", fresh=True, compare=False).complete
    assert len(world.calls("answer")) == 12


def test_a_merge_that_is_refused_forgets_nothing(world):
    world.run()
    with pytest.raises(skillbench.InputError, match="no journal"):
        world.run(fresh=True, merge=["nowhere"])
    assert world.run().spend.calls == 0


def test_skills_that_share_a_name_are_told_apart(world):
    world.skill("skills/x/review"), world.skill("skills/y/review", teaches=())
    rows = world.run("skills", runs=1).sweep.rows
    assert [(row.skill, row.lift) for row in rows] == [("review (x/review)", 0.5), ("review (y/review)", 0)]
    assert world.benchmark("skills/x/review", runs=1).delta_vs_prev_iteration.lift == 0


def test_a_tree_overwrites_no_report_of_the_users(world):
    world.skill("skills/a")
    (world.folder / "report.md").write_text("Mine.")
    with pytest.raises(skillbench.InputError, match="did not write it"):
        world.run("skills", workspace=".")


def test_auto_runs_that_settle_sooner_when_continued_are_read_back_alike(world):
    skill, failing = world.skill(cases=12), [True]
    world.interfere("answer", lambda call, _: Fault("bad_request") if failing and topic(call) < 4 else None)
    first = world.benchmark(skill, runs="auto", compare=False)
    failing.clear()
    second = world.benchmark(skill, runs="auto", compare=False)
    assert second.metadata.runs_per_configuration < first.metadata.runs_per_configuration
    assert skillbench.report(skill).benchmarks[0].lift == second.lift


def test_a_later_sweep_of_a_tree_keeps_the_earlier_one(world):
    world.skill("skills/one"), world.skill("skills/two")
    first = world.run("skills", model=[MODEL, "gpt-6.1-terra"], runs=1)
    table = (first.folder / "sweep.csv").read_text()
    world.run("skills", model="gemini-3.8-flash", runs=1)
    assert (first.folder / "sweep-1/sweep.csv").read_text() == table
    assert [len(skillbench.report(first.folder / part).benchmarks) for part in ("sweep-1", ".")] == [4, 2]
