import pytest

from skillbench.core.assertion import PROHIBITION
from skillbench.scorers.evidence import needs_quote


@pytest.mark.parametrize(
    "text",
    [
        "States that water must not boil",
        "Warns against adding milk",
        "The answer should clearly explain why every leaf is rinsed first",
        "Includes a steeping time",
        "contains 'do not boil'",
        "Weighs the leaves on a scale",
    ],
)
def test_something_said_or_shown_needs_a_quote(text):
    assert needs_quote(text) is True


@pytest.mark.parametrize(
    "text",
    [
        "Does not recommend milk",
        "The response doesn\u2019t mention sugar",
        "Must never boil the water",
        "Avoids jargon",
        "No brand name appears",
        "Contains no emoji",
        "The answer does not do or include this: Boils the water and adds milk",
        PROHIBITION.format("Recommends milk"),
        PROHIBITION.format("Recomenda açúcar"),
        "Is under 100 words",
        "The answer is written in Portuguese",
        "Uses a warm, friendly tone",
    ],
)
def test_an_absence_or_a_quality_of_the_whole_answer_needs_no_quote(text):
    assert needs_quote(text) is False


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Não recomenda leite",
        "No final, resume o preparo",
        "Respostas curtas",
        "提到水温",
        "Does not add milk and explains why",
        "Names the tea but does not give a price",
        "Does not forget to mention the temperature",
        "Says nothing about milk",
        "Names are spelled consistently",
        "Lists the steps in order",
        "Leaves the recipe as it was",
        "No-bake recipes come with a time",
    ],
)
def test_another_language_or_a_mixed_assertion_is_left_open(text):
    assert needs_quote(text) is None
