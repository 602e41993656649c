"""Whatever a model, a skill or a folder says stays text, and fetches nothing."""

from dataclasses import replace

import pytest

from skillbench import viewer
from skillbench.core.case import Query
from skillbench.core.results import Comparison, Order
from skillbench.core.rubric import Point, Rating
from skillbench.core.transcript import Output, Turn
from skillbench.locales import ENGLISH
from skillbench.reports.blocks import Bullets, Diff, Section, Strong, Table
from skillbench.stats.benchmark import Stamp, TrendPoint
from skillbench.stats.changes import AssertionChange, CaseChange
from skillbench.workspace.feedback import Feedback, Review
from skillbench.workspace.previous import EarlierReviews, Previous
from skillbench_providers.types import Step
from tests.viewer.samples import editor_of, entry, grade, page_of, trial

MARKUP = "</script><!--<script>\"'></title></textarea><u class=planted><img src=x onerror=planted=1>{{7*7}}"


@pytest.fixture
def attempts(page):
    """Requests, and whatever the page's policy had to stop. Neither should happen."""
    seen = []
    page.on("request", lambda request: request.is_navigation_request() or seen.append(request.url))
    page.on("console", lambda message: seen.append(message.text))
    return seen


def assert_only_text(page):
    assert page.locator(".planted, img, iframe").count() == 0
    assert page.evaluate("window.planted") is None
    assert MARKUP in page.inner_text("body")


def test_markup_in_every_field_stays_text(show, attempts, tmp_path):
    m, arms = MARKUP, (MARKUP, MARKUP + "2")
    for name in ("a.svg", "a.html", "a.md", "a.png"):
        (tmp_path / name).write_text(m)
    full = trial(
        m,
        m,
        answer=m + "\ud800",
        grades=(grade(True, m, m, basis="quote"),),
        outputs=tuple(Output(m + file.name, file) for file in tmp_path.glob("a.*")),
        steps=(Step(said=m, tool=m, arguments={m: m}, result=m),),
        rating=Rating(points={m: Point(reason=m, score=1)}),
        grader_prompt=m,
        turns=(Turn(user=m, answer=m), Turn(user=m, answer=m, steps=1, simulated=True)),
    )
    lost = trial(m, arms[1], state="failed", error=m, grades=())
    order = Order(first=m, scores=dict(zip(arms, (9, 1), strict=True)), reasoning=m)
    made = entry(
        [full, lost],
        arms=arms,
        metadata={"skill_name": m, "model": m, "grader": m, "stopped": m},
        case={"title": m, "prompt": m, "message": m, "category": m},
        comparisons=(Comparison(case=m, orders=(order,), prompt=m),),
        system_prompts={m: m, "grader": m},
    )
    reviews = [Review(run_id=f"eval-{m}{suffix}", feedback=m) for suffix in ("", "-other")]
    stamp = Stamp(iteration=1, timestamp=m, commit=m, dirty=True, served_models=(m,))
    moved = {"case": m, "before": 1, "now": 0, "beyond_noise": True}
    history = {
        "changes_since": stamp,
        "changes": (CaseChange(**moved),),
        "assertion_changes": (AssertionChange(text=m, **moved),),
        "skill_diff": f"+{m}",
        "trend": (TrendPoint(stamp=stamp, lift=made.benchmark.lift, unlike=()),),
    }
    made = replace(
        made,
        benchmark=made.benchmark.model_copy(update=history),
        feedback=Feedback(reviews=reviews),
        previous=Previous(name=m, metadata=made.results.metadata, trials={m: [full]}),
        reviews=EarlierReviews(m, {m: reviews}),
    )
    page = show(page_of(made, replace(made, folder=tmp_path)))
    assert_only_text(page)
    page.click("[data-view=benchmark]")
    page.wait_for_selector("#unscored")
    assert_only_text(page)
    page.click("#benchmark .chart a")
    page.check("#show-previous")
    page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
    page.wait_for_selector(".request")
    assert_only_text(page)
    assert page.input_value("#note") == m
    assert attempts == []


def test_an_answer_can_fetch_nothing_and_only_plain_links_live(show, attempts, server):
    url = server.env["ANTHROPIC_BASE_URL"]
    answer = (
        f'![a"b]({url}/a.png "t") ![c](data:image/png;base64,AAAA) [![d]({url}/d)]({url}/live)\n\n'
        f'<link rel="stylesheet" href="{url}/e">\n<meta http-equiv="refresh" content="0;{url}">\n\n'
        "[f](javascript:planted=1) [g](data:text/html,x) [h](file:///x) [i](/feedback) <vscode://j>"
    )
    page = show(page_of(entry([trial(answer=answer)])), "#outputs")
    assert page.locator(".prose [href]").evaluate_all("links => links.map(a => a.href)") == [f"{url}/live"]
    assert f'href="{url}/e">\n<meta' in page.inner_text(".made")
    assert attempts == []


def test_the_policy_would_stop_markup_that_got_through(show):
    planted = "<body><script>window.planted = 1</script><img src=x.png>"
    page = show(page_of(entry([trial()])).replace("<body>", planted, 1), "#outputs")
    assert page.evaluate("window.planted") is None
    assert page.is_visible(".arms")


def test_markup_stays_text_in_a_document(show, attempts):
    m = MARKUP
    blocks = [m, Strong(m, "good"), Bullets([m]), Table([m], [[m]], [0]), Diff(f"+{m}"), Bullets([])]
    page = show(viewer.document([Section(m, blocks), Section(m, [])], ENGLISH))
    assert_only_text(page)
    assert (page.title(), page.inner_text("body").count(m), attempts) == (m, 8, [])


def test_markup_stays_text_in_the_trigger_editor(show, attempts):
    page = show(editor_of([Query(MARKUP, True)], MARKUP, MARKUP))
    assert_only_text(page)
    assert (page.input_value("textarea"), attempts) == (MARKUP, [])
