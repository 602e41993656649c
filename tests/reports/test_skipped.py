"""Cases that were skipped are named in every format, and no headline hides them."""

import csv
import io
import json
from pathlib import Path

import pytest

import skillbench
from skillbench.core.results import Skipped
from skillbench.locales import ENGLISH
from skillbench.reports.report import Report, ReportEntry
from skillbench.stats.aggregate import aggregate
from tests.simulated import results


def skipping(count, model="x/m"):
    skipped = [Skipped(case=f"live-{number}", reason="It needs a server.") for number in range(count)]
    scores = {"with_skill": [[1, 1, 1]] * 3, "without_skill": [[0, 0, 0]] * 3}
    measured = results(scores, model=model, skipped=skipped)
    return ReportEntry.of(Path("nowhere"), measured, aggregate(measured), (), ENGLISH)


@pytest.mark.parametrize("format", ["md", "summary", "html", "junit"])
@pytest.mark.parametrize("models", [["x/m"], ["x/m", "x/n"]])
def test_a_headline_says_how_many_cases_it_rests_on_and_each_reason_is_given_once(format, models):
    text = skillbench.render(Report([skipping(2, model) for model in models], ENGLISH), format)
    assert "on 3 of 5 cases" in text
    assert "Skipped 2 of 5 cases (live-0, live-1): It needs a server." in text


def test_the_data_formats_and_the_readme_count_the_skipped_cases(tmp_path):
    report = Report([skipping(1)], ENGLISH)
    document = json.loads(skillbench.render(report, "json"))
    assert document["skipped"] == [{"case": "live-0", "reason": "It needs a server."}]
    (row,) = csv.DictReader(io.StringIO(skillbench.render(report, "csv")))
    assert (row["cases"], row["skipped_cases"]) == ("3", "1")
    skillbench.update_readme(report, tmp_path / "README.md")
    assert "| helps (measured on 3 of 4 cases) |" in (tmp_path / "README.md").read_text(encoding="utf-8")


def test_a_verdict_that_is_incomplete_for_skipped_cases_blames_no_trial():
    text = skillbench.render(Report([skipping(4)], ENGLISH), "md")
    assert "Incomplete: most cases were skipped, so there is no verdict. This was measured on 3 of 7" in text
    assert "no score" not in text
