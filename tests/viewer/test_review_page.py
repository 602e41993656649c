"""The review page, in a browser."""

import io
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image

import skillbench
from skillbench.core.results import Comparison, Order
from skillbench.core.rubric import Point, Rating
from skillbench.core.transcript import Output, Timing
from skillbench.scorers.quotes import find_quote
from skillbench.viewer import review
from skillbench_providers.types import Step
from tests.viewer.samples import ARMS, entry, grade, page_of, scored, stored, trial

MIXED = scored(fine=("11", "00"), flaky=("10", "00"), worse=("00", "11"))

ANSWER = """\
## The **Plan**

1. Run `CREATE INDEX` — *concurrently*.
2. Read [the manual](https://example.invalid/manual) first.

| Step | Lock |
|---|---|
| build | none |

```sh
# a comment
echo “ﬁn” Straße
```
"""


def arrive(page, case):
    page.locator("#case > header h1", has_text=case).wait_for()


def listed(page):
    return page.locator("#cases .name").all_inner_texts()


def test_the_verdict_comes_first_and_a_case_is_a_click_away(show):
    page = show(page_of(entry(MIXED)))
    assert page.inner_text(".headline").startswith("Inconclusive")
    page.click(".chart >> text=flaky")
    arrive(page, "flaky")
    page.go_back()
    page.wait_for_selector(".headline")


def test_the_arrow_keys_go_through_the_cases_worst_first(show):
    page = show(page_of(entry(MIXED)), "#outputs")
    assert listed(page) == ["worse", "flaky", "fine"]
    for key, case in [("ArrowRight", "flaky"), ("ArrowRight", "fine"), ("ArrowLeft", "flaky")]:
        page.keyboard.press(key)
        arrive(page, case)
    page.keyboard.press("n")
    page.keyboard.press("ArrowRight")
    assert page.url.endswith("/flaky")


def test_a_case_opens_on_its_worst_run_and_a_link_names_any_other(show):
    page = show(page_of(entry(MIXED)), "#outputs/1/flaky")
    assert "run 2" in page.inner_text(".made")
    page.keyboard.press("1")
    page.wait_for_selector(".made >> text=run 1")
    page.reload()
    assert "flaky, with_skill, run 1" in page.inner_text(".made")


def test_the_filter_and_the_search_narrow_the_list(show):
    page = show(page_of(entry(MIXED)), "#outputs/9/%E0/x")
    page.select_option("#filter", "failing")
    assert listed(page) == ["worse", "flaky"]
    page.fill("#search", "answer TO flaky")
    assert listed(page) == ["flaky"]
    arrive(page, "flaky")


def test_a_sweep_opens_on_its_overview_and_keeps_the_case_across_models(show):
    page = show(page_of(*(entry(MIXED, name, metadata={"model": f"local/{name}"}) for name in "ab")))
    page.click("#overview a >> text=local/b")
    page.click("#benchmark .chart >> text=fine")
    arrive(page, "fine")
    page.select_option("#entry", index=0)
    assert page.evaluate("location.hash") == "#outputs/1/fine"


def test_a_large_page_is_compressed_and_reads_the_same(show, monkeypatch):
    monkeypatch.setattr(review, "COMPRESS_ABOVE_BYTES", 0)
    html = page_of(entry([trial(answer="Zebra ✓")]))
    assert "Zebra" not in html
    assert show(html, "#outputs").inner_text(".made").strip() == "Zebra ✓"


@pytest.mark.parametrize(
    ("quote", "marked"),
    [
        ("the plan", "The Plan"),
        ("Run CREATE   INDEX - concurrently.", "Run CREATE INDEX — concurrently"),
        ("## The Plan […] Read the manual", "The PlanRead the manual"),
        ("2. Read [the manual](https://example.invalid/manual) first", "Read the manual first"),
        ("*concurrently*. 2. Read", "concurrently.Read"),
        ("| Step | Lock |\n|---|---|\n| build | none |", "StepLockbuildnone"),
        ('# a comment\necho "fin" STRASSE', "# a comment\necho “ﬁn” Straße"),
    ],
)
def test_a_quote_that_the_judge_accepts_is_highlighted(show, quote, marked):
    assert find_quote(quote, ANSWER)
    page = show(
        page_of(entry([trial(answer=ANSWER, grades=(grade(True, quote, basis="quote"),))])), "#outputs"
    )
    assert "".join(page.locator("mark").all_text_contents()) == marked


def test_evidence_leads_to_its_own_quote_where_quotes_overlap(show):
    grades = (
        grade(True, "red green", "1", basis="quote"),
        grade(True, 'It says "green blue" at the end.', "2"),
        grade(False, "black", "3", basis="absence"),
    )
    page = show(page_of(entry([trial(answer="black red green blue", grades=grades)])), "#outputs")
    page.click("button.evidence >> nth=1")
    assert "".join(page.locator("mark").all_text_contents()) == "red green blue"
    assert "".join(page.locator("mark.lit").all_text_contents()) == "green blue"


def test_all_that_is_known_of_a_trial_can_be_read(show):
    full = trial(
        answer="An *answer*.",
        grades=(grade(False, "x", unverified=True, blind=False, weight=2), grade(id="2", counted=False)),
        rating=Rating(points={"depth": Point(reason="Thorough.", score=4)}),
        steps=(Step(tool="shell", arguments={"command": "ls"}, result="a.txt"),),
        opened_skill=False,
        grader_prompt="Grade An *answer*. now",
    )
    orders = [
        Order(first=arm, scores=dict(zip(ARMS, (9, 4), strict=True)), reasoning=f"{arm}!") for arm in ARMS
    ]
    shape = {
        "comparisons": (Comparison(case="one", orders=tuple(orders)),),
        "system_prompts": {ARMS[0]: "Be it."},
    }
    page = show(page_of(entry([full], **shape)), "#outputs")
    for summary in page.locator("#case summary").all():
        summary.click()
    assert page.inner_text(".request >> nth=2") == "Grade An *answer*. now"
    expected = [
        "quote not found",
        "not blind",
        "not counted",
        "weight 2",
        "4/5",
        "Thorough.",
        "a.txt",
        "Be it.",
    ]
    expected += ["did not open the skill", "with skill wins", "with_skill!", "without_skill!"]
    assert [text for text in expected if text not in page.inner_text("#case")] == []


def test_files_are_shown_by_their_kind_and_what_is_left_out_is_said(show, tmp_path):
    Image.new("RGB", (7, 5)).save(image := io.BytesIO(), "PNG")
    files = {
        "a.txt": "é".encode() * 60_000,
        "b.png": image.getvalue(),
        "c.bin": b"\0\xff",
        "d.bin": bytes(2_000_001),
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    outputs = tuple(Output(name, tmp_path / name) for name in [*files, "gone.txt"])
    page = show(page_of(entry([trial(answer=None, outputs=outputs)])), "#outputs")
    assert page.locator(".file img").evaluate("image => image.decode().then(() => image.naturalWidth)") == 7
    notices = " ".join(page.locator(".file .notice").all_inner_texts())
    assert all(text in notices for text in ["first 100 kB", "over 2 MB", "could not be read"])
    with page.expect_download() as download:
        page.click(".file:has-text('c.bin') button")
    assert download.value.path().read_bytes() == files["c.bin"]


def test_a_trial_with_no_score_says_why_in_both_views(show):
    lost = trial(arm=ARMS[1], state="failed", error="Overloaded.", answer=None, grades=())
    page = show(page_of(entry([trial(), lost])))
    page.click("#unscored summary:has-text('the call failed Overloaded.')")
    page.click("#unscored a")
    assert page.inner_text(".arm .notice") == "No score: the call failed. Overloaded."
    assert page.locator(".arm > header b").all_inner_texts() == ["100%", "–"]


def test_three_arms_with_no_assertions_fit_a_phone(show, page):
    arms = ("a", "b", "c")
    page.set_viewport_size({"width": 360, "height": 700})
    show(page_of(entry([trial(arm=arm, grades=(), answer=ANSWER + "x" * 300) for arm in arms], arms=arms)))
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.click("[data-view=outputs]")
    arrive(page, "one")
    assert page.locator(".arm h3").all_inner_texts() == list(arms)
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_the_previous_iteration_stands_beside_this_one(show, tmp_path):
    old = [trial(arm=arm, answer="The old answer.") for arm in ARMS]
    first = stored(tmp_path / "iteration-1", old, metadata={"iteration": 1})
    (first / "feedback.json").write_text('{"one": "Too vague."}')
    second = stored(tmp_path / "iteration-2", metadata={"iteration": 2})
    page = show(skillbench.render(skillbench.report(second), "html"))
    assert "iteration 1" in page.inner_text("#trend")
    page.click(".chart a >> text=one")
    page.check("#show-previous")
    assert page.inner_text(".previous .made").strip() == "The old answer."
    assert "Too vague." in page.inner_text(".earlier")


def test_the_page_of_a_run_shows_the_requests_that_the_models_received(page, world):
    with ThreadPoolExecutor() as pool:  # This thread's event loop is Playwright's.
        outcome = pool.submit(world.run, world.skill(cases=1), runs=1).result()
    page.goto((outcome.folder / "report.html").resolve().as_uri() + "#outputs")
    assert page.inner_text("mark").startswith("It is fact-1-1")
    page.click(".arm summary")
    page.wait_for_selector(".request")
    system, message, rules, grading = page.locator(".request").all_text_contents()
    assert (system, message) in [(call.system, call.prompt) for call in world.calls("answer")]
    assert (rules, grading) in [(call.system, call.prompt) for call in world.calls("verdicts")]


@pytest.mark.parametrize(
    ("verdict", "marked"),
    [
        (grade(True, "## The **Plan** … | build | none |", basis="quote"), "The Planbuildnone"),
        (
            grade(True, "```sh\n# a comment … 1. Run `CREATE INDEX`", basis="quote"),
            "Run CREATE INDEX# a comment",
        ),
        (grade(False, 'It only says "Read the manual first".', basis="quote"), "Read the manual first"),
        (grade(False, "No lock is named: “Run `CREATE INDEX`”", basis="absence"), "Run CREATE INDEX"),
        (grade(False, "Run CREATE INDEX, concurrently", basis="quote"), "Run CREATE INDEX — concurrently"),
        (grade(False, "It never names a lock.", basis="absence"), ""),
    ],
)
def test_passages_and_the_quotes_of_failed_verdicts_are_highlighted(show, verdict, marked):
    page = show(page_of(entry([trial(answer=ANSWER, grades=(verdict,))])), "#outputs")
    arrive(page, "one")
    assert "".join(page.locator("mark").all_text_contents()) == marked


def test_a_verdict_with_no_evidence_is_neither_passed_nor_failed(show):
    whole = trial(arm=ARMS[1], grades=(grade(), grade(id="2")))
    partial = trial(grades=(grade(id="2"),), unverified=(grade(True, "Answer to one", unverified=True),))
    page = show(page_of(entry([whole, partial])), "#outputs")
    page.select_option("#filter", "unscored")
    assert listed(page) == ["one"]
    first = page.locator(".verdict").first
    assert (first.get_attribute("class"), first.locator(".tag").inner_text()) == (
        "verdict no_score",
        "no score",
    )
    assert page.locator("mark").count() == first.locator("button").count() == 0


def test_a_cost_from_a_guessed_token_split_is_marked(show):
    timings = Timing(estimated_cost_usd=0.5, pricing_note="75% input."), Timing(estimated_cost_usd=0.5)
    trials = [trial(arm=arm, timing=timing) for arm, timing in zip(ARMS, timings, strict=True)]
    page = show(page_of(entry(trials)), "#outputs")
    arrive(page, "one")
    assert page.locator(".arm > header .muted").all_inner_texts() == [
        "about $0.50 (token split guessed)",
        "$0.50",
    ]


TALL = [trial(case, answer="A line.\n\n" * 200) for case in ("one", "two")]


def test_typing_a_note_does_not_scroll_the_page(show):
    page = show(page_of(entry(TALL)), "#outputs")
    arrive(page, "one")
    page.keyboard.type("nA note")
    assert (page.input_value("#note"), page.evaluate("scrollY")) == ("A note", 0)


def test_a_key_right_after_an_arrow_acts_on_the_new_case(show):
    page = show(page_of(entry(MIXED)), "#outputs")
    arrive(page, "worse")
    page.evaluate(
        "for (const key of ['ArrowRight', 'a'])"
        " document.body.dispatchEvent(new KeyboardEvent('keydown', {key, bubbles: true}))"
    )
    assert page.inner_text("#cases a:has(.approved) .name") == "flaky"


def test_escape_clears_the_search_and_its_effect(show):
    page = show(page_of(entry(MIXED)), "#outputs")
    page.fill("#search", "flaky")
    page.keyboard.press("Escape")
    assert (page.input_value("#search"), len(listed(page))) == ("", 3)


def test_back_and_reload_return_to_the_same_place(show):
    page = show(page_of(entry(TALL)), "#outputs/1/one")
    page.fill("#search", "a line")
    page.evaluate("scrollTo(0, 900)")
    page.click("#cases >> text=two")
    arrive(page, "two")
    assert page.evaluate("scrollY") == 0
    for move in (page.go_back, page.reload):
        move()
        arrive(page, "one")
        assert (page.evaluate("scrollY"), page.input_value("#search")) == (900, "a line")


@pytest.mark.parametrize("place", ["#outputs/1/gone", "#outputs/2/fine", "#outputs/1/fine/9"])
def test_a_link_to_what_is_not_there_shows_no_other_case(show, place):
    page = show(page_of(entry(MIXED)), place)
    assert "not in these results" in page.inner_text("#case .notice")
    page.click("#cases >> text=fine")
    arrive(page, "fine")


def test_a_download_keeps_its_byte_order_mark(show, tmp_path):
    (file := tmp_path / "a.csv").write_bytes("é,b\r\n".encode("utf-8-sig"))
    page = show(page_of(entry([trial(answer=None, outputs=(Output("a.csv", file),))])), "#outputs")
    with page.expect_download() as download:
        page.click(".file button")
    assert download.value.path().read_bytes() == file.read_bytes()


def test_a_transparent_image_has_a_light_ground_in_dark_mode(show, page, tmp_path):
    Image.new("RGBA", (40, 40)).save(file := tmp_path / "a.png")
    page.emulate_media(color_scheme="dark")
    show(page_of(entry([trial(outputs=(Output("a.png", file),))])), "#outputs")
    picture = Image.open(io.BytesIO(page.locator(".file img").screenshot()))
    assert picture.convert("L").getpixel((20, 20)) > 200
