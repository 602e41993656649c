"""Notes, approvals, marks and trigger sets, in a browser."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

import skillbench
from skillbench.core.case import Query
from skillbench.viewer.page import storage_key
from skillbench.workspace.feedback import Feedback, read_feedback
from tests.viewer.samples import (
    editor_of,
    export_to,
    exported,
    feedback_in,
    grade,
    stored,
    trial,
)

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
    assert saved["marks"][0].pop("timestamp")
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
    page = show(editor_of(queries))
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


def read_notes(folder):
    return notes(read_feedback(folder).model_dump())


def wait_until_saved(page):
    page.wait_for_selector(SAVED)


def test_an_export_from_an_older_page_adds_to_what_was_saved(show, other_page, serve, tmp_path):
    folder = stored(tmp_path / "iteration-1")
    page = show(static(folder), "#outputs/1/one")
    page.fill("#note", "Mine.")
    page.click(".verdict .right >> nth=0")
    page.click(".verdict .right >> nth=1")

    other_page.goto(serve(folder).url + "#outputs/1/one")
    other_page.fill("#note", "Theirs.")
    other_page.check("#approved")
    for button in ("nth=0", "nth=1", "nth=1"):
        other_page.click(f".verdict .wrong >> {button}")
    wait_until_saved(other_page)

    export_to(page, folder)
    assert read_notes(folder) == {"eval-one": ("Mine.\n\nTheirs.", True)}
    assert [(mark.arm, mark.right) for mark in read_feedback(folder).marks] == [("with_skill", False)]

    other_page.reload()
    other_page.fill("#note", "Settled.")
    other_page.uncheck("#approved")
    wait_until_saved(other_page)
    assert read_notes(folder) == {"eval-one": ("Settled.", False)}


@pytest.mark.parametrize(("names", "beside_a_model"), [("a", False), ("a", True), ("ab", False)])
def test_one_export_holds_every_skill_and_model_of_a_sweep(page, world, names, beside_a_model):
    skills = [world.skill(name, cases=1) for name in names]
    models = ["anthropic/claude-sonnet-4-6", "anthropic/claude-haiku-4-5"]
    with ThreadPoolExecutor() as pool:  # This thread's event loop is Playwright's.
        outcome = pool.submit(world.run, skills, model=models, runs=1).result()
    folders = [entry.folder for entry in outcome.report.entries]
    page.goto((outcome.folder / "report.html").resolve().as_uri() + "#outputs/1")
    page.fill("#note", "First.")
    page.select_option("#entry", index=1)
    page.fill("#note", "Second.")
    export_to(page, folders[0] if beside_a_model else outcome.folder)
    assert [read_notes(folder) for folder in folders] == [
        {"eval-1": ("First.", False)},
        {"eval-1": ("Second.", False)},
        *[{} for _ in folders[2:]],
    ]


def test_an_export_says_nothing_of_another_iteration(show, tmp_path):
    first, second = (stored(tmp_path / f"iteration-{n}", metadata={"iteration": n}) for n in (1, 2))
    page = show(static(first), "#outputs/1/one")
    page.check("#approved")
    export_to(page, second)
    assert read_notes(second) == {}


def test_a_draft_outlives_a_later_approval_and_a_move_of_the_folder(show, other_page, serve, tmp_path):
    folder = stored(tmp_path / "iteration-1", metadata={"timestamp": "2026-01-01T00:00:00+00:00"})
    page = show(static(folder), "#outputs/1/one")
    page.fill("#note", "A draft.")
    page.click(".verdict .right")
    other_page.goto(serve(folder).url + "#outputs/1/one")
    other_page.check("#approved")
    other_page.click(".verdict .wrong")
    wait_until_saved(other_page)

    show(static(folder.rename(tmp_path / "moved")), "#outputs/1/one", "moved.html")
    assert (page.input_value("#note"), page.is_checked("#approved")) == ("A draft.", True)
    assert page.inner_text("[aria-pressed=true]") == "Wrong"


def test_a_letter_typed_in_a_stale_page_keeps_the_newer_note(page, other_page, serve, tmp_path):
    folder = stored(tmp_path / "iteration-1")
    for each in (page, other_page):
        each.goto(serve(folder).url + "#outputs/1/one")
    page.fill("#note", "A long note.")
    wait_until_saved(page)
    for letter in "xy":
        other_page.type("#note", letter)
        wait_until_saved(other_page)
    assert notes(feedback_in(folder)) == {"eval-one": ("A long note.\n\nxy", False)}
    other_page.keyboard.press("Escape")
    assert other_page.input_value("#note") == "A long note.\n\nxy"


def test_an_old_unsent_draft_undoes_no_newer_edit(page, other_page, serve, tmp_path):
    folder = stored(tmp_path / "iteration-1")
    url = serve(folder).url + "#outputs/1/one"
    page.goto(url)
    page.route("**/feedback", lambda route: route.abort())
    page.fill("#note", "Old.")
    page.click(".verdict .right")
    other_page.goto(url)
    other_page.fill("#note", "New.")
    other_page.click(".verdict .wrong")
    wait_until_saved(other_page)

    page.on("dialog", lambda dialog: dialog.accept())
    page.reload()
    page.unroute("**/feedback")
    wait_until_saved(page)
    saved = feedback_in(folder)
    assert notes(saved) == {"eval-one": ("Old.\n\nNew.", False)}
    assert [mark["right"] for mark in saved["marks"]] == [False]


def test_feedback_and_drafts_with_no_versions_open_whole(show, tmp_path):
    folder = stored(tmp_path / "iteration-1")
    review = {
        "run_id": "eval-one",
        "feedback": "Filed.",
        "approved": True,
        "timestamp": "2026-02-01T00:00:00Z",
    }
    mark = {"case": "one", "arm": "with_skill", "run": 1, "assertion": "1", "right": False}
    (folder / "feedback.json").write_text(json.dumps({"reviews": [review], "marks": [mark]}))
    key = f'skillbench/{storage_key(str(folder.resolve()), None)}/["one",null,null,null,null]/feedback'
    draft = {"edit": {"case": "one", "feedback": "Drafted."}, "time": "2026-01-01T00:00:00.000Z"}
    page = show(static(folder), "#outputs/1/one")
    page.evaluate("([key, draft]) => localStorage.setItem(key, draft)", [key, json.dumps(draft)])
    page.reload()
    assert (page.input_value("#note"), page.is_checked("#approved")) == ("Drafted.\n\nFiled.", True)
    assert page.inner_text("[aria-pressed=true]") == "Wrong"


def test_a_note_that_is_edited_by_hand_replaces_the_exported_one(show, other_page, serve, tmp_path):
    folder = stored(tmp_path / "iteration-1")
    page = show(static(folder), "#outputs/1/one")
    page.fill("#note", "Typed.")
    export_to(page, folder)
    other_page.goto(serve(folder).url + "#outputs/1/one")
    other_page.check("#approved")
    wait_until_saved(other_page)
    saved = feedback_in(folder)
    saved["reviews"][0]["feedback"] = "By hand."
    (folder / "feedback.json").write_text(json.dumps(saved))
    assert read_notes(folder) == {"eval-one": ("By hand.", True)}


def test_marks_on_typed_checks_are_not_agreement_with_the_grader(show, tmp_path):
    grades = (grade(basis="check"), grade(id="2"))
    folder = stored(
        tmp_path / "iteration-1", [trial(grades=grades), trial(arm="without_skill", grades=grades)]
    )
    marks = [{"case": "one", "arm": "with_skill", "run": 1, "assertion": n, "right": n == "1"} for n in "12"]
    (folder / "feedback.json").write_text(json.dumps({"marks": marks}))
    page = show(static(folder))
    assert "on 0 of 1 marked verdicts" in page.inner_text("#agreement")
    page.click("[data-view=outputs]")
    page.wait_for_selector(".arm")
    assert page.locator(".judgement").count() == 2
    (shown,) = skillbench.report(folder).entries
    assert [mark.assertion for mark in shown.feedback.grader_marks(shown.results)] == ["2"]


def open_editor(page, world, skill):
    skillbench.view(skill, triggers=True, static=world.folder / "editor.html")
    page.goto((world.folder / "editor.html").resolve().as_uri())


def test_an_exported_trigger_set_keeps_the_fields_that_the_editor_does_not_show(page, world):
    skill = world.skill()
    (skill / "evals/trigger-evals.yaml").write_text(
        "skill_name: demo\nqueries:\n"
        "- {id: 7, prompt: Tea?, should_trigger: true, note: Plain., split: test, added: 2026-01-02}\n"
    )
    open_editor(page, world, skill)
    page.fill("textarea", "Green tea?")
    page.reload()
    others = {"id": 7, "note": "Plain.", "split": "test", "added": "2026-01-02"}
    assert exported(page) == {
        "skill_name": "demo",
        "queries": [{**others, "query": "Green tea?", "should_trigger": True}],
    }


def test_conflicting_queries_are_shown_and_cannot_be_exported(page, world):
    skill = world.skill()
    (skill / "evals/trigger-evals.json").write_text('[{"query": "Tea? ", "should_trigger": false}]')
    (skill / "evals/queries.json").write_text('[{"query": "Tea?", "should_trigger": true}]')
    open_editor(page, world, skill)
    assert (page.locator(".problem:visible").count(), page.is_disabled("#export")) == (2, True)
    page.click("li:has(:checked) button")
    assert "queries.json says the opposite" in page.inner_text(".problem")
    page.check("[type=checkbox]")
    assert page.locator(".problem:visible").count() == 0
    assert exported(page) == [{"query": "Tea?", "should_trigger": True}]


def test_a_double_click_deletes_one_query(show):
    page = show(editor_of([Query(text, True) for text in "abc"]))
    page.dblclick("li button >> nth=0")
    assert [row["query"] for row in exported(page)] == ["b", "c"]
