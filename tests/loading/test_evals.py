from pathlib import Path

import pytest

from skillbench.core.case import Query
from skillbench.loading.formats.schema import evals_schema
from skillbench.loading.skills import read_skill
from skillbench.loading.suites import read_queries, read_suite

CASE = {"prompt": "Brew.", "assertions": ["Is hot"]}


@pytest.mark.parametrize(
    ("name", "document"),
    [
        ("evals/evals.json", {"skill_name": "tea-notes", "evals": [CASE], "disabled_evals": [CASE]}),
        ("eval/evals.json", [{"input": "Brew.", "expectations": [{"text": "Is hot"}]}]),
        ("tests/evals.json", {"cases": [{"question": "Brew.", "expected_behavior": ["Is hot"]}]}),
        ("evals/evals.json", {"behavior_evals": [{"task": "Brew.", "checks": [{"check": "Is hot"}]}]}),
        ("evals/evals.json", {"query": "Brew.", "must": ["Is hot"], "assertions": None}),
        ("evals/evals.json", {"tests": [{"prompt": "Brew.", "ground_truth": "Is hot"}]}),
        ("evals/evals.yaml", "evals:\n  - prompt: Brew.\n    assertions: [Is hot]\n"),
        ("evals/evals.jsonl", '\ufeff{"prompt": "Brew.", "assertions": ["Is hot"]}\r\n\r\n'),
    ],
)
def test_every_form_gives_the_same_case(suite, name, document):
    read = suite(document, name)
    assert [(case.prompt, case.assertions[0].text) for case in read.cases] == [("Brew.", "Is hot")]
    assert not read.warnings


def test_context_goes_before_the_prompt(case):
    assert case(context="No kettle.").prompt == "No kettle.\n\nBrew."


def test_ids_are_kept_or_made_and_never_collide(suite):
    read = suite([{"id": 0, **CASE}, CASE, {"id": 2, **CASE}, {"id": "a", **CASE}, {"id": "a", **CASE}, CASE])
    assert [case.id for case in read.cases] == [0, "2-2", 2, "a", "a-2", 6]
    assert "duplicate" in str(*read.warnings)


def test_slugs_are_short_plain_and_unique(suite):
    names = ["Thé vert!", "the vert", "绿茶", "x" * 70, "x" * 80, "../up"]
    slugs = [case.slug for case in suite([{"name": name, **CASE} for name in names]).cases]
    assert slugs == ["the-vert", "the-vert-2", "3", "x" * 60, "x" * 58 + "-2", "up"]


def test_a_case_that_should_not_trigger_is_a_query_and_is_not_run(suite):
    read = suite([CASE, {"prompt": "Fix my bike.", "should_trigger": False}])
    assert len(read.cases) == 1
    assert read.queries == (Query("Fix my bike.", should_trigger=False),)


def test_all_problems_are_reported_at_once_with_their_places(suite, refusal):
    message = refusal(suite, {"evals": [{"ask": "Brew."}, {**CASE, "files": ["gone"], "checks": [7]}]})
    assert "evals[0]: There is no `prompt`, or it is empty; the keys found are: ask." in message
    assert "evals[1].files[0]" in message
    assert "evals[1].checks[0]" in message


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ([{"prompt": "Brew.", "asertions": ["Is hot"]}], "Did you mean `assertions`"),
        ([{"prompt": "Brew.", "expected_ouput": "Hot tea"}], "Did you mean `expected_output`"),
        ([{**CASE, "should_trigger": "flase"}], "valid boolean"),
        ([{**CASE, "filse": ["a"]}], "Did you mean `files`"),
        ([{"prompt": "Brew.", "forbidden_moods": ["cold"]}], "`forbidden_moods` looks like a check"),
        ([{"prompt": "Brew.", "expected": "hot_tea"}], "`expected` looks like a check"),
        ([{"prompt": "Brew.", "later": {"assertions": ["Is green"]}}], "`later` looks like a check"),
        ([{**CASE, "input": "Two cups"}], "`input` repeats a field"),
        ([{**CASE, "user_messages": [{"say": "And milk?"}]}], "more prompts"),
        ([{**CASE, "activates_first": False}], "trigger case"),
        ({"evals": [CASE], "hard_ones": [CASE]}, "`hard_ones` seems to hold cases"),
        ({"evals": [CASE], "negative_cases": [CASE]}, "`negative_cases` seems to hold cases"),
        ({"evals": [CASE], "assertions": ["Is polite"]}, "only inside a case"),
        ({"evals": []}, "no cases"),
        ({"evals": {"a": CASE}}, "Expected a list"),
        ([{"query": "Tea?", "should_trigger": True}], "only trigger queries"),
        ('[{"prompt": "a", "prompt": "b"}]', "'prompt' is a duplicate"),
        ('[\n{"prompt": "a",}]', "line 2"),
        ('[{"prompt": "\\ud800"}]', "half of a Unicode character"),
        ('[{"prompt": "thé"}]'.encode("cp1252"), "not UTF-8"),
        ('[{"prompt": "tea"}]'.encode("utf-16-le"), "not UTF-8"),
        pytest.param("[" * 100_000, "nested deeper", id="deep"),
        pytest.param([CASE] * 5_001, "5,000 cases", id="many"),
    ],
)
def test_what_cannot_be_read_right_is_refused_with_its_cause(suite, refusal, document, cause):
    assert cause in refusal(suite, document)


@pytest.mark.parametrize(
    ("fields", "kind"),
    [
        ({"forbidden_moods": ["cold"]}, "forbidden_moods"),
        ({"success_criteria": ["is_hot", "Is green"]}, "success_criteria"),
        ({"must_include": ["\\btea\\b"]}, "must_include"),
        ({"expect": {"exit_code": 0}}, "expect.exit_code"),
        ({"checks": [{"type": "contains", "text": "Green tea"}]}, "contains"),
        ({"checks": [["kettle", "pot"]]}, "[...]"),
        ({"checks": ["slop_count == 0"]}, "code"),
        ({"checks": ["kettle\\|pot"]}, "code"),
        ({"checks": [{"type": "file_exists", "path": ".*/tea\\.md"}]}, "file_exists on a pattern of paths"),
        ({"checks": [{"field": "cups", "op": "eq", "value": 2}]}, "field, op"),
        ({"checks": [{"type": "paths_equal", "paths": ["a"]}]}, "paths_equal"),
        ({"later": {"assertions": ["Is green"]}}, "later"),
        ({"checks": [{"type": "similar", "value": "tea"}]}, "similar"),
        ({"checks": [{"check": [{"field": "cups", "op": "eq", "value": 2}]}]}, "check: [...]"),
    ],
)
def test_a_check_that_cannot_be_run_is_named_and_the_rest_runs(suite, fields, kind):
    read = suite([{**CASE, **fields}, {"prompt": "Pour.", **fields}, CASE])
    assert [(case.unchecked, len(case.assertions), bool(case.skip)) for case in read.cases] == [
        ((kind,), 1, False),
        ((kind,), 0, True),
        ((), 1, False),
    ]
    assert f"`{kind}`" in str(*read.warnings)


@pytest.mark.parametrize("key", ["history", "expected_route", "expect_behavior", "skip"])
def test_a_key_that_may_matter_gets_a_warning(suite, key):
    assert f"`{key}`" in str(*suite([{**CASE, key: "x"}]).warnings)


def test_metadata_and_notes_pass_in_silence(suite):
    case = {**CASE, "tags": ["easy"], "difficulty": 2, "_old_checks": ["x"], "metadata": {"task": "brew"}}
    assert not suite({"version": "1", "evals": [case]}).warnings


BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (BOMB, "limit"),
        ("&a [*a]", "limit"),
        ("[" * 60 + "]" * 60, "nested deeper"),
        ("a: 1\na: 2", "duplicate"),
    ],
    ids=["bomb", "loop", "deep", "duplicate"],
)
def test_hostile_yaml_is_refused(suite, refusal, text, cause):
    assert cause in refusal(suite, text, "evals/evals.yaml")


def test_yaml_keeps_values_as_they_were_written(suite):
    text = "- prompt: Brew.\n  assertions:\n  - {type: contains, values: [no, 1.10, 007, 2024-01-02]}"
    check = suite(text, "evals/evals.yml").cases[0].assertions[0].checks[0]
    assert check.values == ("no", "1.10", "007", "2024-01-02")


def test_evals_that_would_be_sent_with_the_skill_are_refused(folder, write, refusal):
    evals = write("references/quiz.json", [CASE])
    assert "part of the skill" in refusal(read_suite, read_skill(folder), evals)
    assert read_suite(read_skill(folder, without=evals), evals).cases


YES, NO = {"query": "Tea?", "should_trigger": True}, {"query": "Bike?", "should_trigger": False}


@pytest.mark.parametrize(
    "files",
    [
        {"evals/trigger-evals.json": [YES, NO]},
        {"evals/eval_queries.json": {"queries": [YES, NO]}},
        {"triggers.json": {"should_trigger": ["Tea?"], "should_not_trigger": [{"prompt": "Bike?"}]}},
        {"evals/evals.json": {"evals": [CASE], "trigger_evals": [YES, NO]}},
        {"evals/evals.json": {"cases": [YES, CASE, NO]}, "evals/triggers.json": [YES]},
        {
            "evals/trigger-positive.jsonl": {"prompt": "Tea?"},
            "evals/trigger-negative.jsonl": {"prompt": "Bike?"},
        },
    ],
)
def test_every_form_of_trigger_set_gives_the_same_queries(folder, write, files):
    for name, document in files.items():
        write(name, document)
    assert set(read_queries(read_skill(folder))) == {Query("Tea?", True), Query("Bike?", False)}


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ([YES, {"query": "Bike?", "should_triger": False}], "should_triger"),
        ([YES, {**YES, "should_trigger": False}], "both should and should not"),
        ({"should_trigger": ["Tea?"], "negatives": ["Bike?"]}, "`negatives`"),
        ([], "no trigger queries"),
    ],
)
def test_a_doubtful_trigger_set_is_refused(folder, write, refusal, document, cause):
    assert cause in refusal(read_queries, read_skill(folder), write("../set.json", document))


def test_the_published_schema_is_current():
    published = Path(__file__).parents[2] / "docs/evals.schema.json"
    assert published.read_text().strip() == evals_schema(), "Run python -m skillbench.loading.formats.schema"
