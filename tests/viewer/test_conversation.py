"""A dialogue is stored, read back and shown whole."""

from concurrent.futures import ThreadPoolExecutor

import skillbench
from skillbench.core.results import AssertionRecord, Comparison, Order
from skillbench.core.transcript import Turn
from skillbench_providers.types import Step
from tests.viewer.samples import ARMS, grade, stored, trial

TURNS = (
    Turn(user="Ask one.", answer="Which green tea is it?"),
    Turn(user="Use the green tea, please.", answer="Brew the green tea at 80.", steps=1, simulated=True),
)


def dialogue(folder):
    fields = {
        "answer": "\n\n".join(turn.answer for turn in TURNS),
        "turns": TURNS,
        "steps": (Step(tool="look_up", arguments={}, result="80"),),
        "grades": (
            grade(evidence="green tea", basis="quote"),
            grade(False, 'Not "the green tea, please"', "2"),
        ),
    }
    assertions = [
        AssertionRecord(id="1", text="Names the tea", turn=2),
        AssertionRecord(id="2", text="Is polite"),
    ]
    return stored(folder, [trial(arm=arm, **fields) for arm in ARMS], case={"assertions": assertions})


def test_the_page_shows_who_said_what_and_marks_a_quote_in_its_own_reply(show, tmp_path):
    page = show(skillbench.render(skillbench.report(dialogue(tmp_path / "run")), "html"), "#outputs")
    column = page.locator(".arm").first
    assert column.locator(".made h4").all_inner_texts() == ["Reply 1", "Simulated user", "Reply 2"]
    assert column.locator(".verdict .tag").all_inner_texts() == ["reply 2"]
    assert column.locator("mark").all_inner_texts() == ["green tea"]
    assert column.locator(".reply").last.locator("mark, summary").all_inner_texts() == [
        "Tool calls (1)",
        "green tea",
    ]


def test_an_import_keeps_the_conversation(world):
    skill = world.skill(evals=[{"name": "one", "prompt": "Ask one.", "assertions": ["States fact-1-1"]}])
    with ThreadPoolExecutor() as pool:  # This thread's event loop is Playwright's.
        outcome = pool.submit(skillbench.import_results, dialogue(world.folder / "old"), skill=skill).result()
    assert [each.turns for each in skillbench.report(outcome.folder).entries[0].results.trials] == [TURNS] * 2


def test_the_page_shows_what_the_judge_was_sent(show, tmp_path):
    order = Order(first=ARMS[0], scores=dict.fromkeys(ARMS, 5), reasoning="Alike.")
    comparison = Comparison(case="one", orders=(order, order), prompt="Compare <these>.")
    folder = stored(tmp_path / "run", comparisons=(comparison,), system_prompts={"judge": "Be fair."})
    page = show(skillbench.render(skillbench.report(folder), "html"), "#outputs/1/one")
    page.click("text=Blind A/B of the first run")
    page.click(".orders summary")
    page.wait_for_selector(".orders pre")
    assert page.locator(".orders pre").all_inner_texts() == ["Be fair.", "Compare <these>."]
