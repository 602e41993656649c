"""What was paid for is not bought again, or lost, when the next command differs a little."""

import json
import re
import shutil

import pytest

import skillbench
from skillbench.scorers import judge
from tests.standin import Fault
from tests.world import MODEL, tree


def with_queries(skill):
    queries = [{"query": f"Query {number}", "should_trigger": False} for number in range(4)]
    (skill / "evals/trigger-evals.json").write_text(json.dumps(queries))
    return skill


def leave_a_batch_waiting(world, **options):
    world.server.poll_fault = Fault("overloaded")
    assert not world.run(batch=True, tools="none", **options).complete
    world.server.poll_fault = None


def test_a_plain_run_after_a_stopped_fresh_one_reuses_the_older_answers(world):
    world.run(runs=1)
    assert not world.run(runs=1, fresh=True, max_cost=0.001).complete
    assert skillbench.estimate("demo", model=MODEL, runs=1).calls == 0
    assert world.run(runs=1).complete
    assert len(world.calls("answer")) == 8
    world.run(runs=1, fresh=True)
    assert len(world.calls("answer")) == 16


def test_a_stopped_fresh_run_goes_on_under_a_lower_token_limit(world):
    (stopped,) = world.run(fresh=True, max_cost=0.03, max_tokens=1000).benchmarks
    assert "--max-tokens" in stopped.metadata.stopped
    assert world.calls("answer")
    assert world.run(fresh=True, max_tokens=500).complete
    assert len(world.calls("answer")) == 24


@pytest.mark.parametrize(("limit", "answers"), [(2000, 8), (64_000, 8), (2, 16)])
def test_a_waiting_batch_serves_any_token_limit_that_its_answers_fit(world, limit, answers):
    leave_a_batch_waiting(world, runs=1)
    world.run(runs=1, batch=True, tools="none", max_tokens=limit)
    assert len(world.calls("answer")) == answers


def test_a_waiting_batch_outlives_another_commands_fresh(world):
    skill = with_queries(world.skill())
    leave_a_batch_waiting(world, runs=1)
    world.cli("triggers", skill, "--model", MODEL, "--fresh")
    world.server.calls.clear()
    assert world.run(runs=2, tools="none").complete
    assert len(world.calls("answer")) == 8
    assert world.run(runs=1, tools="none").spend.calls == 0


def test_a_merge_collects_the_batch_that_a_shard_left_waiting(world):
    leave_a_batch_waiting(world, runs=1, shard="1/2", workspace="shard")
    assert world.run(runs=1, tools="none", merge=["shard"]).complete
    assert len(world.calls("answer")) == 8


def test_a_batch_of_comparisons_in_the_first_releases_form_is_collected(world, monkeypatch):
    world.run(runs=1, tools="none", compare=False)
    world.roles["reasoning"] = lambda call: world.judge(call).replace("summary", "reasoning")
    world.server.poll_fault = Fault("overloaded")
    with monkeypatch.context() as patch:
        patch.setattr(
            judge.Judge,
            "_question",
            lambda self, message, _: self._question_for(judge._Format1Judgement, "reasoning", message),
        )
        world.run(runs=1, tools="none", batch=True)
    world.server.poll_fault = None
    assert world.benchmark(runs=1, tools="none").comparison.judged == 4
    assert (len(world.calls("reasoning")), len(world.calls("summary"))) == (8, 0)


@pytest.mark.parametrize("fresh", [False, True])
def test_a_merge_reuses_answers_from_shards_with_another_token_limit(world, fresh):
    for part in (1, 2):
        world.run(runs=1, shard=f"{part}/2", workspace=f"s{part}", max_tokens=900 + part, fresh=fresh)
    assert world.run(runs=1, merge=["s1", "s2"]).complete
    assert len(world.calls("answer")) == 8


def test_unfinished_probes_are_kept_when_their_journal_is_gone(world):
    skill = with_queries(world.skill())
    world.interfere("answer", lambda call, _: Fault("no_money") if "Query 3" in call.prompt else None)
    for _ in range(2):
        assert not skillbench.triggers(skill, model=MODEL, concurrency=1).complete
    workspace = world.folder / "demo-workspace"
    assert not (workspace / "triggers-1").exists()
    before = list(tree(workspace / "triggers").values())
    shutil.rmtree(workspace / ".skillbench")
    skillbench.triggers(skill, model=MODEL, max_cost=0.001)
    assert sorted(tree(workspace / "triggers-1").values()) == sorted(before)


def test_the_caps_advice_on_probes_names_no_token_limit_and_two_different_amounts(world):
    skill = with_queries(world.skill())
    error = skillbench.triggers(skill, model=MODEL, max_cost=0.0655).error
    left, needed = map(float, re.findall(r"\$(\d+\.\d+)", error))
    assert left < needed
    assert "token" not in error


def test_a_grader_that_no_longer_works_stops_the_buying_of_answers(world):
    world.run(runs=1)
    world.server.calls.clear()
    for role in ("verdicts", "grader check"):
        world.roles[role] = lambda call: Fault("bad_request")
    benchmark = world.benchmark(world.skill(body="Edited."), runs=10, concurrency=1)
    assert "rejects even the simplest grading" in benchmark.metadata.stopped
    assert len(world.calls("answer")) < 10


def test_one_answer_that_the_grader_rejects_stops_nothing(world):
    world.interfere("verdicts", lambda call, _: Fault("bad_request") if "topic 1" in call.prompt else None)
    assert world.benchmark(concurrency=1).metadata.stopped is None
    assert len(world.calls("answer")) == 24
