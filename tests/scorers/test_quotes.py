import pytest

from skillbench.scorers.quotes import find_quote

STEPS = "**Before you pour:**\n- ✅ Let the water cool\n- Warm the pot\n- Weigh the leaves"
COMMAND = "brew green \\\n  --heat 80 \\\n  --quiet \\\n  --minutes 3"
RULES = "Do not boil the water. Never add milk. Steep for 3 minutes. Serve the tea in a warm cup."


@pytest.mark.parametrize(
    ("quote", "passage"),
    [
        ("Before you pour: Let the water cool", "**Before you pour:**\n- ✅ Let the water cool"),
        ("Before you pour: let the water cool, warm the pot, weigh the leaves", STEPS),
        ("Before you pour: Let the water cool; Weigh the leaves", STEPS),
        ("Warm it, then pour", "1. Warm it,\n2. then pour"),
        ("cool -> pour => serve", "Cool → pour → serve."),
        ("heat <= 80", "Keep heat ≤ 80."),
        ("brew green --minutes 3", COMMAND),
        ("pot.warm() pot.fill()", "pot.warm()  # Do not skip this\npot.fill()"),
        ("See the guide for more", "See [the guide](https://tea.example/guide) for more."),
        ("Sencha: 2 minutes", "| Sencha | 70 °C | 2 minutes |"),
        ("don't rush", "Don\u2019t rush."),
        ("CAFÉ", "Um cafe\u0301 forte."),
        ("Steep ... 3 minutes", "Steep the leaves for 3 minutes."),
        ('It says "warm the pot"', "Then warm the pot."),
        ("The answer states: 'it\u2019s best to warm the pot', as required", "It's best to warm the pot."),
        ("「水温は80度」", "水温は**80度**にします。"),
        ("回答提到「先温壶」", "请先温壶，再放茶叶。"),
        ("물을 식히", "먼저 물을 식히세요."),
        ("पानी ठंडा करें", "पहले पानी ठंडा करें।"),
        ("a água quente", "Ponha no bule a água quente."),
        ("brew --minutes 3", "brew $TEA_NAME --minutes 3"),
        ("🎉", "Done 🎉"),
    ],
)
def test_a_truthful_quote_gives_the_whole_passage_as_the_answer_wrote_it(quote, passage):
    assert find_quote(quote, f"Hello there.\n\n{passage}\n\nGoodbye.") == passage


@pytest.mark.parametrize(
    "quote", ['"Do not boil" and "Serve the tea"', "Do not boil the water [...] Serve the tea"]
)
def test_passages_that_lie_apart_are_joined_by_an_ellipsis(quote):
    assert find_quote(quote, RULES) == "Do not boil the water. … Serve the tea in a warm cup."


@pytest.mark.parametrize(
    ("quote", "answer"),
    [
        ("", RULES),
        ('"..."', RULES),
        ("Rinse the leaves", RULES),
        ('"Steep for 3 minutes" and "Rinse the leaves"', RULES),
        ('Choose a "warm cup" of porcelain', RULES),
        ("milk ... add", RULES),
        ("minutes ... Steep", RULES),
        ("in a cup ... pour the tea", "Pour the tea in a cup. Pour the tea slowly."),
        ("Warm the pot ... drink it hot", "Warm the pot. " + "Wait. " * 200 + "Drink it hot."),
        ("harm", "It is harmless."),
        ("use http", "Use https."),
    ],
)
def test_what_the_answer_does_not_say_is_refused(quote, answer):
    assert find_quote(quote, answer) is None


@pytest.mark.parametrize(
    ("quote", "answer"),
    [
        ("Steep for 3", "Steep for 30 seconds."),
        ("5 grams", "Use 2.5 grams."),
        ("Store at 5 degrees", "Store at -5 degrees."),
        ("heat > 80", "Keep heat < 80."),
        ("heat == 80", "Check heat != 80."),
        ("cups / 2", "Use cups * 2."),
        ("--heat 3", COMMAND),
        ('grep -A 6 "green tea"', 'grep -A 5 "green tea"'),
    ],
)
def test_a_changed_number_or_operator_is_refused(quote, answer):
    assert find_quote(quote, answer) is None


@pytest.mark.parametrize(
    ("quote", "answer"),
    [
        ("Do ... boil the water", RULES),
        ("Do boil the water", RULES),
        ("boil the water", RULES),
        ('It says "add milk"', RULES),
        ("boil the water", "Do **not** under any circumstances\nboil the water."),
        ("Boil the water", "**Don't:**\n- Add milk\n- Boil the water"),
        ("You can", "You can't boil it."),
        ("milk is needed", "No milk is needed."),
        ("Boiling is fine", "Boiling (never for green tea) is fine."),
        ("ferva a água", "Não ferva a água."),
        ("hierva el agua", "No hierva el agua."),
        ("Kochen Sie das Wasser", "Kochen Sie das Wasser nicht."),
        ("faites ... bouillir", "Ne faites pas bouillir."),
        ("кипятите воду", "Не кипятите воду."),
        ("把水煮沸", "不要把水煮沸。"),
        ("水を沸騰させ", "水を沸騰させないでください。"),
    ],
)
def test_a_dropped_negation_is_refused(quote, answer):
    assert find_quote(quote, answer) is None


@pytest.mark.parametrize(
    "passage",
    [
        "Do not rush, and warm the pot.",
        "# Do not rush\nwarm the pot",
        "Never pass 80. Warm the pot.",
        "If not:\n- Warm the pot",
        "不要急，warm the pot",
    ],
)
def test_a_negation_in_another_clause_does_not_count(passage):
    assert find_quote("warm the pot", passage)


def test_a_quote_is_found_at_the_end_of_a_long_and_repetitive_answer():
    answer = "Warm the pot slowly. " * 10_000 + "Warm the pot twice."
    assert find_quote("warm the pot twice", answer) == "Warm the pot twice."
