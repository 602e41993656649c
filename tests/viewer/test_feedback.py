"""Notes, approvals, marks and trigger sets, in a browser."""

import skillbench
from skillbench import viewer
from skillbench.core.case import Query
from skillbench.locales import ENGLISH
from skillbench.workspace.feedback import Feedback
from tests.viewer.samples import exported, feedback_in, stored

SAVED = "#status:has-text('Saved to')"


def static(folder):
    return skillbench.render(skillbench.report(folder), "html")


def notes(feedback):
    return {review["run_id"]: (review["feedback"], review["approved"]) for review in feedback["reviews"]}


def test_a_served_page_saves_to_the_folder_and_reloads_from_it(page, serve, tmp_path):
    folder = stored(tmp_path / "iteration-1")
    page.goto(serve(folder).url + "#outputs/1/one")
    page.fill("#note", "Too long. ✂")
    page.click(".verdict .wrong")
    page.click("#forward")
    page.wait_for_selector("h1:has-text('two')")
    page.keyboard.press("a")
    page.wait_for_selector(SAVED)
    saved = feedback_in(folder)
    assert notes(saved) == {"eval-one": ("Too long. ✂", False), "eval-two": ("", True)}
    assert saved["marks"] == [
        {"case": "one", "arm": "with_skill", "run": 1, "assertion": "1", "right": False}
    ]
    assert (saved["status"], page.evaluate("localStorage.length")) == ("complete", 0)

    page.go_back()
    page.reload()
    assert page.input_value("#note") == "Too long. ✂"
    page.click("[data-view=benchmark]")
    assert "on 0 of 1 marked verdicts" in page.inner_text("#agreement")


def test_a_note_that_could_not_be_saved_says_so_and_is_sent_later(page, serve, tmp_path):
    folder = stored(tmp_path / "iteration-1")
    page.goto(serve(folder).url + "#outputs/1/one")
    (folder / "feedback.json").write_text("{half")
    page.fill("#note", "Keep me.")
    page.wait_for_selector("#status:has-text('Not saved yet')")
    (folder / "feedback.json").unlink()
    page.on("dialog", lambda dialog: dialog.accept())
    page.reload()
    page.wait_for_selector(SAVED)
    assert notes(feedback_in(folder)) == {"eval-one": ("Keep me.", False)}


def test_a_static_page_keeps_feedback_across_reloads_and_exports_it(show, tmp_path):
    folder = stored(tmp_path / "iteration-1")
    (folder / "feedback.json").write_text('{"reviews": [], "theirs": 1}')
    page = show(static(folder), "#outputs/1/one")
    page.fill("#note", "Too long.")
    for button in ("nth=0", "nth=1", "nth=1"):
        page.click(f".verdict .right >> {button}")
    page.reload()
    assert (page.input_value("#note"), page.inner_text("#progress")) == ("Too long.", "1 of 2 reviewed")
    feedback = exported(page)
    assert notes(feedback) == {"eval-one": ("Too long.", False)}
    assert (feedback["status"], feedback["theirs"]) == ("in_progress", 1)
    assert [mark.arm for mark in Feedback.model_validate(feedback).marks] == ["with_skill"]


def test_one_iteration_never_shows_the_notes_of_another(show, tmp_path):
    first, second = (static(stored(tmp_path / f"iteration-{number}")) for number in (1, 2))
    show(first, "#outputs/1/one").fill("#note", "On the first.")
    page = show(second, "#outputs/1/one")
    page.reload()
    assert page.input_value("#note") == ""


def test_a_trigger_set_can_be_edited_and_exported(show):
    queries = [Query("first", True), Query("second", False), Query("third", True)]
    page = show(viewer.trigger_editor("demo", "Facts.", queries, ENGLISH))
    page.fill("textarea >> nth=0", "changed")
    page.check("[type=checkbox] >> nth=1")
    for button in ("li button >> nth=2", "li button >> nth=0", "#undo", "#add", "#add"):
        page.click(button)
    page.keyboard.type("new")
    page.uncheck("[type=checkbox] >> nth=3")
    page.reload()
    assert exported(page) == [
        {"query": "changed", "should_trigger": True},
        {"query": "second", "should_trigger": True},
        {"query": "new", "should_trigger": False},
    ]
