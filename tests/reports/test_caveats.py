"""A caveat follows its figure into every format, and advice is no stronger than the evidence."""

import csv
import io
import json
import shutil
from dataclasses import replace
from xml.etree import ElementTree

import pytest

import skillbench
from skillbench.core.results import Unmeasured
from skillbench.locales import ENGLISH
from skillbench.reports.recommendation import recommendation
from skillbench.stats.aggregate import aggregate
from tests.simulated import results
from tests.world import MODEL

SEEN = "seen before the assertions changed"


@pytest.fixture
def regraded(world):
    world.run(compare=False)
    return world.run(world.skill(assertions=3), compare=False)


def test_answers_that_were_seen_first_are_marked_in_every_format(world, regraded):
    shutil.rmtree(regraded.folder.with_name("iteration-1"))
    report = skillbench.report(regraded.folder)
    for format in ("md", "summary", "html", "json", "junit"):
        assert SEEN in skillbench.render(report, format), format
    (row,) = csv.DictReader(io.StringIO(skillbench.render(report, "csv")))
    assert row["answers_seen_first"] == "True"
    skillbench.update_readme(report, "README.md")
    readme = (world.folder / "README.md").read_text(encoding="utf-8")
    assert f"| {report.benchmarks[0].metadata.grader} | These answers were {SEEN}" in readme
    assert "Confirm it with --fresh" in skillbench.render(report, "md")


def test_the_caveat_survives_a_choice_of_cases_and_further_edits_until_the_answers_are_new(world, regraded):
    def first_seen(**options):
        seen = world.benchmark(compare=False, **options).metadata.seen_answers
        return seen and (seen.iteration, seen.lift)

    assert first_seen(ids="1,2") == (1, 0.5)
    world.skill(assertions=2, body="An edit.")
    assert first_seen() == (1, 0.5)
    assert first_seen(fresh=True) is None
    assert first_seen() is None


def test_a_choice_of_cases_alone_is_no_caveat(world):
    world.run(compare=False)
    assert world.benchmark(ids="1,2", compare=False).metadata.seen_answers is None


@pytest.mark.parametrize("rule", [{"block_inconclusive": True}, {"min_lift": 0.1}, {"min_pass_rate": 0.9}])
def test_a_demand_of_the_gate_is_met_only_by_answers_that_were_not_seen_first(world, regraded, rule):
    world.interfere("answer", lambda call, usual: world.saying([]))
    assert world.run(gate=True, compare=False, **rule).gate_failed


@pytest.mark.parametrize(
    ("cases", "advice"), [(4, "It helps on these cases. Add cases"), (40, "It is ready")]
)
def test_a_skill_is_ready_only_if_it_should_help_beyond_its_cases(cases, advice):
    found = results({"with_skill": [[1] * 3] * cases, "without_skill": [[0.7] * 3] * cases})
    assert recommendation(aggregate(found), ENGLISH).startswith(advice)


def test_skills_that_were_not_measured_are_in_the_json_and_in_junit(world):
    skills = [
        Unmeasured(skill="gone", reason="It was deleted."),
        Unmeasured(skill="odd", reason="It cannot be read.", leaves_gate_undecided=True),
    ]
    report = replace(world.run(model=MODEL, runs=1).report, unmeasured=skills)
    for each in (report, replace(report, entries=[])):
        document = json.loads(skillbench.render(each, "json"))
        assert [skill["skill"] for skill in document["unmeasured"]] == ["gone", "odd"]
        *_, gone, odd = ElementTree.fromstring(skillbench.render(each, "junit"))
        assert (gone.get("skipped"), odd.find("*/error").get("message")) == ("1", "It cannot be read.")
