"""Blind labelling in a browser, and the corrected lift that comes of it."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

import skillbench
from skillbench_providers.types import Step
from tests.viewer.samples import ARMS, entry, feedback_in, grade, page_of, stored, trial

SAVED = "#status:has-text('Saved to')"


def flattered(folder):
    """The grader passes all of one arm and none of the other, though just the answers that say GOOD pass."""
    trials = [
        trial(
            f"case-{case}",
            arm,
            run,
            answer=f"{'GOOD' if run == 1 else 'POOR'} answer {case}{ARMS.index(arm)}.",
            grades=(grade(arm == ARMS[0], "THE EVIDENCE"),),
        )
        for case in range(6)
        for arm in ARMS
        for run in (1, 2)
    ]
    return stored(folder / "iteration-1", trials)


def label(page, count):
    """Label some items truthfully, and return their answers."""
    answers = []
    for _ in range(count):
        answers.append(page.inner_text("#label .made"))
        page.keyboard.press("p" if "GOOD" in answers[-1] else "f")
    return answers


def test_labels_from_the_keyboard_correct_the_lift_in_the_page_and_the_reports(page, serve, tmp_path):
    folder = flattered(tmp_path)
    page.goto(serve(folder).url + "#label")
    assert len(set(label(page, 24))) == 24
    page.click("[data-view=benchmark]")
    page.wait_for_selector("#corrected:has-text('by 24 blind labels, the lift is 0 points')")

    report = skillbench.report(folder)
    assert (report.benchmarks[0].lift.estimate, report.benchmarks[0].corrected_lift.estimate) == (1, 0)
    with ThreadPoolExecutor() as pool:  # The browser's event loop runs in this thread.
        calibration = pool.submit(skillbench.calibrate, folder).result()
    assert (calibration.graders[0].accuracy, calibration.hand_picked) == (0.5, 0)
    for format in ("md", "summary"):
        assert "the verdict would be: inconclusive" in skillbench.render(report, format)


def test_the_order_survives_a_reload_nothing_can_be_skipped_and_a_label_can_be_changed(page, serve, tmp_path):
    folder = flattered(tmp_path)
    page.goto(serve(folder).url + "#label")
    first, second = label(page, 2)
    third = page.inner_text("#label .made")
    page.wait_for_selector(SAVED)
    page.reload()
    page.keyboard.press("ArrowRight")
    assert page.inner_text("#label .made") == third

    page.keyboard.press("ArrowLeft")
    assert page.inner_text("#label .made") == second
    page.keyboard.press("f" if "GOOD" in second else "p")
    page.wait_for_selector(SAVED)
    assert [each["passed"] for each in feedback_in(folder)["labels"]] == [
        "GOOD" in first,
        "GOOD" not in second,
    ]


def test_a_page_without_a_server_keeps_labels_and_exports_them(show, tmp_path):
    folder = flattered(tmp_path)
    page = show(skillbench.render(skillbench.report(folder), "html"), "#label")
    label(page, 20)
    page.reload()
    with page.expect_download() as download:
        page.click("#label-export")
    download.value.save_as(folder / download.value.suggested_filename)
    assert skillbench.report(folder).benchmarks[0].corrected_lift.labels == 20


@pytest.mark.parametrize("on_log", [False, True])
def test_an_item_hides_its_arm_and_verdict_and_shows_the_log_only_if_the_grader_saw_it(show, on_log):
    steps = (Step(tool="open_skill", arguments={}, result="Opened."),)
    trials = [
        trial(arm=arm, answer="Tea.", steps=steps, grades=(grade(arm == ARMS[0], arm, blind=not on_log),))
        for arm in ARMS
    ]
    page = show(page_of(entry(trials)), "#label")
    shown = []
    for _ in ARMS:
        shown.append(
            page.locator("#label > :not(header), #label h1").evaluate_all("all => all.map(e => e.outerHTML)")
        )
        assert page.locator("#label [aria-pressed=true]").count() == 0
        assert page.locator("#label details").count() == on_log
        page.keyboard.press("p")
    assert shown[0] == shown[1]


def test_marks_never_correct_the_lift(tmp_path):
    folder = flattered(tmp_path)
    marks = [
        {"case": each.case, "arm": each.arm, "run": each.run, "assertion": "1", "right": False}
        for each in skillbench.report(folder).entries[0].results.trials
    ]
    (folder / "feedback.json").write_text(json.dumps({"marks": marks}), encoding="utf-8")
    assert skillbench.report(folder).benchmarks[0].corrected_lift is None
