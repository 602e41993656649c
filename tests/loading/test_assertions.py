import pytest
import regex

from skillbench.scorers.checks.command import CommandCheck
from skillbench.scorers.checks.file import FileCheck
from skillbench.scorers.checks.text import TextCheck
from skillbench.scorers.checks.tool import ToolCheck


def text(*values, **options):
    return TextCheck(values=values, **options)


@pytest.mark.parametrize(
    ("written", "check"),
    [
        ({"type": "contains", "value": 80}, text("80")),
        ({"type": "icontains", "value": "tea"}, text("tea", ignore_case=True)),
        ({"type": "contains", "phrase": "tea", "case_sensitive": False}, text("tea", ignore_case=True)),
        ({"type": "contains-any", "values": ["a", "b"]}, text("a", "b", need="any")),
        ({"type": "notContains", "value": "a"}, text("a", need="none")),
        ({"type": "output_contains", "pattern": "a+"}, text("a+", regex=True)),
        ({"type": "not_contains", "text": "milk"}, text("milk", need="none")),
        ({"type": "regex", "pattern": "^a", "flags": "im"}, text("(?im)^a", regex=True)),
        ({"type": "contains_string", "text": "## Steps"}, text("## Steps")),
        ({"type": "path_text_contains", "path": "a", "text": "b-"}, FileCheck(glob="a", content=text("b-"))),
        ({"type": "regex_exclude", "pattern": "a+"}, text("a+", regex=True, need="none")),
        ({"type": "content_contains", "value": "a"}, text("a")),
        ({"type": "forbidden_pattern", "value": "a+"}, text("a+", regex=True, need="none")),
        ({"check": "does_not_match", "value": "a+"}, text("a+", regex=True, need="none")),
        ({"check": {"contains_all": ["a", "b"]}}, text("a", "b")),
        ({"type": "file_exists", "path": "./a.md"}, FileCheck(glob="a.md")),
        ({"type": "dir_not_exists", "path": "a"}, FileCheck(glob="a", folder=True, present=False)),
        ({"type": "file_matches_glob", "glob": "**/*.md"}, FileCheck(glob="**/*.md")),
        (
            {"type": "file_not_contains", "path": "a", "value": "b"},
            FileCheck(glob="a", content=text("b", need="none")),
        ),
        ({"type": "tool_called", "tool": "Bash"}, ToolCheck(tool="Bash")),
        ({"type": "command_succeeds", "command": "make"}, CommandCheck(command="make")),
    ],
)
def test_a_typed_check_runs_in_code_and_has_a_text(case, written, check):
    (assertion,) = case(assertions=[written]).assertions
    assert assertion.checks == (check,)
    assert assertion.text


@pytest.mark.parametrize(
    "written",
    [
        {"type": "line_length", "max": 72},
        {"type": "contains", "value": "a", "negate": True},
        {"check": {"odd": 1}},
    ],
)
def test_a_check_that_is_not_understood_is_graded_on_its_prose_with_a_warning(suite, written):
    read = suite([{"prompt": "Brew.", "assertions": [{"text": "Is short", **written}]}])
    assert read.cases[0].assertions[0].checks == ()
    assert "prose alone" in str(*read.warnings)


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ({"type": "similar", "value": "tea"}, "nothing else to grade"),
        ({"type": "contians", "value": "tea"}, "Did you mean `contains`"),
        ({"type": "not_contains", "text": "Adds milk"}, "nothing else to grade"),
        ({"type": "contains"}, "no prose"),
        ({"type": "regex", "pattern": "("}, "not a valid regular expression"),
        ({"type": "regex", "pattern": "((a{999}){999}){999}"}, "over the limit"),
        ({"type": "file_exists", "path": "../a"}, "not inside"),
        ({"text": "Is hot", "wieght": 2}, "Did you mean `weight`"),
        *(({"text": "Is hot", "weight": weight}, ".weight") for weight in (0, -1, "high", float("nan"))),
        (" ", "no prose"),
    ],
)
def test_a_bad_assertion_is_refused(case, refusal, written, cause):
    assert cause in refusal(case, assertions=[written])


def test_lists_add_up_and_keep_their_ids_and_weights(case):
    read = case(assertions=[{"id": "hot", "text": "Is hot", "weight": 2.5}], expectations=["Is green"])
    assert [(each.id, each.weight) for each in read.assertions] == [("hot", 2.5), ("2", 1)]


def test_must_not_asks_for_absence(case):
    assert (
        case(must_not=["Add milk"]).assertions[0].text == "The answer does not do or include this: Add milk"
    )


def test_the_expected_output_is_graded_only_when_nothing_is_listed(case):
    assert [each.implied for each in case(expected_output="Hot tea").assertions] == [True]
    assert [each.text for each in case(expected_output="Hot tea", checks=["Is hot"]).assertions] == ["Is hot"]


def test_structural_fields_become_checks(case):
    read = case(
        expected_sections=["Steps"],
        required_patterns=[r"\d+"],
        forbidden_patterns=["milk"],
        min_output_lines=3,
        usefulness_criteria="Easy to follow",
    )
    *phrases, lines = (assertion.checks[0] for assertion in read.assertions)
    assert phrases == [
        text("Steps", ignore_case=True),
        text(r"\d+", regex=True),
        text("milk", regex=True, need="none"),
    ]
    assert regex.search(lines.values[0], "a\n\nc")
    assert not regex.search(lines.values[0], "a\nb\n")
    assert read.criteria == "Easy to follow"


def test_prose_that_already_negates_and_a_criterion_reach_the_grader_whole(case):
    written = {"type": "negative", "description": "Doesn't add milk", "criterion": "Not a drop"}
    assert case(assertions=[written]).assertions[0].text == "Doesn't add milk — Not a drop"


@pytest.mark.parametrize(
    ("kind", "prose", "prohibits", "warns"),
    [
        ("must_not", "Pours without asking first", True, True),
        ("must_not", "The answer does not pour", False, False),
        ("no_regression", "The old tests still pass", False, True),
        ("negative", "Erwähnt den Preis nicht", False, True),
    ],
)
def test_a_type_that_negates_is_never_dropped_in_silence(suite, kind, prose, prohibits, warns):
    read = suite([{"prompt": "Brew.", "assertions": [{"type": kind, "text": prose}]}])
    assert ("prohibition" in read.cases[0].assertions[0].text, bool(read.warnings)) == (prohibits, warns)
