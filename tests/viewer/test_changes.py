"""The pages of what changed and of a sweep, by keyboard and at the width of a phone."""

import itertools
from dataclasses import replace

import skillbench
from skillbench.core.transcript import Timing
from tests.viewer.samples import ARMS, entry, page_of, scored, stored, trial


def edited(folder):
    before = scored(broken=("11", "00"), mended=("00", "00"), same=("10", "00"))
    after = scored(broken=("01", "00"), mended=("11", "00"), same=("10", "00"))
    stored(folder / "iteration-1", before, metadata={"iteration": 1}, skill_files={"SKILL.md": "Old."})
    stored(folder / "iteration-2", after, metadata={"iteration": 2}, skill_files={"SKILL.md": "New."})
    return skillbench.render(skillbench.report(folder), "html")


def sweep(*prices):
    def on(number, usd):
        timing = Timing(estimated_cost_usd=usd)
        trials = [replace(each, timing=timing) for each in scored(one=("111", "000"), two=("111", "000"))]
        return entry(trials, f"m{number}", metadata={"model": f"vendor/a-long-name-of-model-{number}"})

    return page_of(*itertools.starmap(on, enumerate(prices)))


def test_the_keyboard_leads_from_a_case_that_fell_to_its_earlier_verdicts(show, tmp_path):
    page = show(edited(tmp_path / "workspace"))
    assert page.locator("#changes .diff span").all_inner_texts()[-2:] == ["-Old.", "+New."]
    for key in ("Tab",) * 5 + ("Enter",):
        page.keyboard.press(key)
    page.wait_for_selector("#case h1 >> text=broken")
    page.keyboard.press("p")
    assert page.locator(".arm .sign").all_inner_texts() == ["✕", "✓", "✕"]
    assert page.locator(".previous .judgement").count() == 0


def test_the_filter_lists_only_what_got_worse(show, tmp_path):
    page = show(edited(tmp_path / "workspace"), "#outputs")
    page.select_option("#filter", "worse")
    assert page.locator("#cases .name").all_inner_texts() == ["broken"]
    assert "100% → 50%: fell" in page.inner_text("#case > header")


def test_a_phone_shows_every_models_rate_verdict_and_price(show, page):
    page.set_viewport_size({"width": 360, "height": 700})
    show(sweep(0.01, 0.02, 0.03, 0.04, 0.05))
    cell = page.locator("#grid td").last
    assert cell.inner_text().split("\n") == ["100%", "helps", "lift +100", "$0.0500 an answer"]
    assert cell.bounding_box()["x"] + cell.bounding_box()["width"] <= 360
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_the_chart_shows_a_free_model_and_no_point_hides_another(show):
    page = show(sweep(0, 0.01, 0.01, 0.0101, 0.05))
    boxes = [each.bounding_box() for each in page.locator(".scatter .number").all()]
    assert len(boxes) == 5
    for one, other in itertools.combinations(boxes, 2):
        assert max(abs(one["x"] - other["x"]), abs(one["y"] - other["y"])) >= 20


def test_a_long_name_is_shown_whole(show):
    page = show(
        page_of(entry([trial(arm=arm) for arm in ARMS], case={"title": "One, at length"})), "#outputs"
    )
    assert page.inner_text("#case h1") == "One, at length"
