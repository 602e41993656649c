"""Trials and verdicts that have no score: how they are counted, stored and allowed for."""

import csv
import io
import json
from dataclasses import replace

import pytest

import skillbench
from skillbench.core.grade import Grade
from skillbench.core.results import Comparison
from skillbench.stats.aggregate import aggregate
from skillbench.stats.gate import Rules, decide
from skillbench.stats.lift import lift
from skillbench.workspace.reader import read_results
from skillbench.workspace.writer import write_results
from tests.simulated import results


def measured(ours=0.9, theirs=0.1):
    arms = {"with_skill": [[ours] * 3] * 10, "without_skill": [[theirs] * 3] * 10}
    return results(arms, runs_per_configuration=3)


def changed(found, *changes):
    """Change the first trials of the arm under test, one for each dict of fields."""
    first = [replace(trial, **fields) for trial, fields in zip(found.trials, changes, strict=False)]
    return replace(found, trials=(*first, *found.trials[len(first) :]))


def unverified(weight):
    """The fields of a trial whose scored verdicts weigh 1, and which has one more that is unverified."""
    return {"unverified": (Grade(id="x", text="x", passed=True, weight=weight, unverified=True),)}


def lost(state, error=None):
    return {"state": state, "error": error, "grades": ()}


def stored(folder, found):
    write_results(folder, found, aggregate(found), "m")
    return folder


@pytest.mark.parametrize(("trials", "verdict"), [(6, "helps"), (7, "incomplete")])
def test_over_a_tenth_of_an_arms_weight_unscored_is_incomplete(trials, verdict):
    found = lift(changed(measured(), *[unverified(1)] * trials))
    assert (found.estimate, found.verdict) == (0.8, verdict)


def test_unverified_verdicts_that_could_change_the_verdict_leave_the_gate_undecided():
    close = measured(0.58, 0.5)
    doubtful = changed(close, *[unverified(1)] * 5)
    assert (lift(close).verdict, lift(doubtful).verdict) == ("helps", "incomplete")
    assert decide(doubtful, Rules()).status == "undecided"


@pytest.mark.parametrize("rules", [Rules(min_pass_rate=0.9), Rules(min_lift=0.8)])
def test_a_minimum_that_hangs_on_an_unscored_verdict_is_not_met(rules):
    assert decide(measured(), rules).status == "passed"
    assert decide(changed(measured(), unverified(1)), rules).status == "undecided"


def test_a_confirmation_that_measured_nothing_clears_no_suspicion():
    empty = results({"with_skill": [[]], "without_skill": [[]]})
    assert decide(measured(0.1, 0.9), Rules(), empty).status == "undecided"


def test_unverified_verdicts_are_read_back_and_other_tools_see_no_score_in_them(tmp_path):
    found = changed(measured(), unverified(1), lost("unverified") | unverified(1))
    (read,) = read_results(stored(tmp_path, found))
    assert aggregate(read.results).completeness == aggregate(found).completeness
    grading = json.loads((tmp_path / "eval-0/with_skill/run-1/grading.json").read_bytes())
    assert ([each["id"] for each in grading["expectations"]], grading["summary"]["total"]) == (
        ["won", "lost"],
        2,
    )
    assert not (tmp_path / "eval-0/with_skill/run-2/grading.json").exists()


def test_every_format_counts_each_cause_for_its_arm(tmp_path):
    blocks = [lost("blocked", category) for category in ("SAFETY", "SAFETY", "refusal")]
    report = skillbench.report(stored(tmp_path, changed(measured(), *blocks, lost("empty"), unverified(1))))
    for format in ("md", "summary", "html", "json", "junit"):
        text = skillbench.render(report, format)
        assert "(SAFETY: 2, refusal: 1)" in text, format
        assert "1 of 30 trials (with skill): the reply was empty" in text, format
        assert "1 of 53 verdicts (with skill)" in text, format
    (row,) = csv.DictReader(io.StringIO(skillbench.render(report, "csv")))
    assert row["unscored"] == "blocked/SAFETY=2 blocked/refusal=1 empty=1 unverified_verdicts=1"
    assert row["baseline_unscored"] == ""


@pytest.mark.parametrize("state", ["cut", "empty", "unverified", "not_run"])
def test_a_known_cause_is_worded_only_in_the_language_of_the_report(tmp_path, state):
    folder = stored(tmp_path, changed(measured(), lost(state, "Some English.")))
    (note,) = skillbench.report(folder, lang="pt-BR").benchmarks[0].notes
    assert note.startswith("Sem nota em 1 de 30")
    assert "English" not in note


@pytest.mark.parametrize(
    ("fields", "again"),
    [(lost("empty"), True), (lost("unreadable"), True), (unverified(1), True), (lost("blocked"), False)],
)
def test_running_again_helps_unless_the_provider_blocked_the_reply(fields, again):
    assert changed(measured(), fields).can_go_on is again


@pytest.mark.parametrize("blocked", [False, True])
def test_a_failed_comparison_is_asked_for_again_unless_it_was_blocked(blocked):
    found = measured()
    answered = tuple(replace(trial, answer="Hi.") for trial in found.trials)
    failed = Comparison(case="0", error="No reply.", blocked=blocked)
    assert replace(found, trials=answered, comparisons=(failed,)).can_go_on is not blocked
