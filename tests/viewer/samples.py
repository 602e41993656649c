"""Results made by hand, for pages that show exactly what a test wants to see."""

import json
from pathlib import Path

from skillbench import viewer
from skillbench.core.grade import Grade
from skillbench.core.results import ArmRecord, AssertionRecord, CaseRecord, Metadata, Results
from skillbench.core.trial import Trial
from skillbench.loading.formats.queries import QueryEntry, QueryFile
from skillbench.locales import ENGLISH
from skillbench.reports.report import Report, ReportEntry
from skillbench.stats.aggregate import aggregate
from skillbench.workspace.history import history_of
from skillbench.workspace.writer import write_results

ARMS = ("with_skill", "without_skill")


def grade(passed=True, evidence="", id="1", **more):
    return Grade(
        **{"id": id, "text": f"AssertionRecord {id}", "passed": passed, "evidence": evidence, **more}
    )


def trial(case="one", arm=ARMS[0], run=1, **more):
    usual = {"answer": f"Answer to {case}, {arm}, run {run}.", "grades": (grade(),)}
    prompt = more.pop("grader_prompt", None)
    return Trial(case=case, arm=arm, run=run, **usual | more).graded_on(prompt)


def scored(**cases):
    """From each case's verdicts: a text for each arm, with a digit for each run."""
    return [
        trial(case, arm, run, grades=(grade(verdict == "1"),))
        for case, arms in cases.items()
        for arm, runs in zip(ARMS, arms, strict=True)
        for run, verdict in enumerate(runs, 1)
    ]


def results(trials, arms=ARMS, metadata=None, case=None, **more):
    claims = {each.case: {} for each in trials}
    for each in trials:
        claims[each.case] |= {g.id: AssertionRecord(id=g.id, text=g.text) for g in each.grades}
    cases = [
        {"eval_id": number, "eval_name": name, "prompt": f"Ask {name}.", "assertions": found.values()}
        for number, (name, found) in enumerate(claims.items(), 1)
    ]
    usual = {"skill_name": "demo", "model": "local/m", "arms": [ArmRecord(label=arm) for arm in arms]}
    return Results(
        metadata=Metadata(**usual | (metadata or {})),
        cases=tuple(CaseRecord(**each | (case or {})) for each in cases),
        trials=tuple(trials),
        **more,
    )


def entry(trials, folder="nowhere", **shape):
    measured = results(trials, **shape)
    history = history_of(Path(folder), measured.metadata)
    return ReportEntry.of(Path(folder), measured, aggregate(measured, history), history, ENGLISH)


def page_of(*entries):
    return viewer.render(Report(entries, ENGLISH))


def stored(folder, trials=None, **shape):
    made = entry(trials or scored(one=("1", "0"), two=("1", "0")), folder, **shape)
    write_results(folder, made.results, made.benchmark, "m")
    return folder


def editor_of(queries, name="demo", description="Facts."):
    file = QueryFile(Path("trigger-evals.json"), [QueryEntry(query, {}) for query in queries], {})
    return viewer.trigger_editor(name, description, [file], ENGLISH)


def export_to(page, folder):
    """Export, and put the file in the folder under the name that the page gave it."""
    with page.expect_download() as download:
        page.click("#export")
    download.value.save_as(folder / download.value.suggested_filename)


def feedback_in(folder):
    return json.loads((folder / "feedback.json").read_text(encoding="utf-8"))


def exported(page):
    with page.expect_download() as download:
        page.click("#export")
    return json.loads(download.value.path().read_text(encoding="utf-8"))
