"""Suites whose authors chose their own names for the parts of a case."""

import pytest

import skillbench
from skillbench.core.case import Query
from skillbench.loading.skills import read_skill
from skillbench.loading.suites import read_queries

CASE = {"prompt": "Brew.", "assertions": ["Is hot"]}
AVOIDS_MILK = "The answer does not do or include this: Adds milk"


@pytest.mark.parametrize(
    "document",
    [
        {"test_cases": [{"prompt": "Brew.", "expected": "Is hot"}]},
        {"testCases": [{"userPrompt": "Brew.", "successCriteria": ["Is hot"]}]},
        {"evaluations": [{"request": "Brew.", "rubric": [{"type": "must", "text": "Is hot"}]}]},
        {"scenarios": [{"input": {"prompt": "Brew."}, "expected": {"required_behaviors": ["Is hot"]}}]},
        {"cases": [{"prompt": "Brew.", "query": "Brew.", "execution": {"assertions": ["Is hot"]}}]},
        {"cases": [{"prompt": "Brew.", "expected_output": ["Is hot"]}], "notes": ["A note"]},
        [{"prompt": "Brew.", "tests": ["Is hot"]}],
        [{"prompt": "Brew.", "assert": "Is hot"}],
        [{"prompt": "Brew.", "asserts": ["Is hot"]}],
        [{"prompt": "Brew.", "expected": {"compliance_signals": ["Is hot"]}}],
        {"binary_cases": [{"input": {"request": "Brew."}, "pass_rule": "Is hot"}]},
        [{"prompt": "Brew.", "referenceAnswer": "Is hot", "should_trigger": None, "difficulty": "easy"}],
        [{"prompt": "Brew.", "assertions": [{"type": "llm_judge", "rubric": "Is hot"}]}],
        [{"prompt_file": "prompts/brew.txt", "criteria": [{"claim": "Is hot"}]}],
        [{"prompt": "prompts/brew.txt", "must_do": ["Is hot"]}],
        [{"task": "evals/prompts/brew.txt", "must_do": ["Is hot"]}],
    ],
)
def test_every_dialect_gives_the_same_case(suite, write, document):
    write("evals/prompts/brew.txt", "Brew.")
    read = suite(document)
    assert [(case.prompt, [each.text for each in case.assertions]) for case in read.cases] == [
        ("Brew.", ["Is hot"])
    ]
    assert not read.warnings


@pytest.mark.parametrize(
    ("fields", "text"),
    [
        ({"must_not_do": ["Adds milk"]}, AVOIDS_MILK),
        ({"unexpected_behavior": ["Adds milk"]}, AVOIDS_MILK),
        ({"must_not": [{"claim": "Adds milk"}]}, AVOIDS_MILK),
        ({"must_not_include": ["Adds milk"]}, AVOIDS_MILK),
        ({"expected": {"forbidden_signals": ["Adds milk"]}}, AVOIDS_MILK),
        ({"rubric": [{"type": "avoid", "text": "Adds milk"}]}, "Adds milk (This is a prohibition"),
        ({"must_not": ["Must not add milk"]}, "Must not add milk (This is a prohibition"),
        ({"anti_assertions": ["Does not add milk"]}, "Does not add milk (This is a prohibition"),
        ({"fail_if": ["Gives no time"]}, "Does not commit this fault: Gives no time"),
        ({"must_not_flag": ["The old kettle"]}, "Must not flag: The old kettle"),
        ({"expected_findings": "The pot is cracked"}, "Expected findings: The pot is cracked"),
        ({"checks": {"content_contains": ["tea"]}}, 'The answer contains "tea"'),
        ({"expected_themes": ["heat"]}, "The answer includes or covers this: heat"),
        ({"forbidden_keywords": ["milk"]}, 'The answer does not contain "milk", in any case'),
        ({"expect": {"contains_any": ["a", "b"]}}, 'The answer contains "a" or "b"'),
        ({"expect": {"stdout_matches": "^a+"}}, "The answer matches /^a+/"),
    ],
)
def test_what_a_key_says_of_its_items_reaches_the_assertion(case, fields, text):
    (assertion,) = case(**fields).assertions
    assert assertion.text.startswith(text)


@pytest.mark.parametrize(
    "key", ["keywords", "topics", "output", "review", "actions", "_must_do", "expected_without_skill"]
)
def test_a_key_that_demands_nothing_is_no_assertion(case, key):
    assert len(case(assertions=["Is hot"], **{key: ["Some green tea"]}).assertions) == 1


def test_a_prohibition_does_not_take_the_place_of_the_expected_output(case):
    read = case(expected_output="Hot tea", must_not_do=["Adds milk"])
    assert [each.text for each in read.assertions] == ["Hot tea", AVOIDS_MILK]


def test_the_output_of_a_command_is_not_taken_for_an_answer(suite, refusal):
    assert "nothing else to grade" in refusal(suite, [{"input": "ls", "expect": {"stdout_contains": ["a"]}}])


def test_later_messages_replies_and_files_go_by_other_names_too(case, write):
    write("evals/stock.csv", "sencha")
    read = case(user_turns=["More."], user_replies=["Yes."], fixture_files=["stock.csv"], tools="Bash")
    assert (read.turns, read.user, read.required_tools) == (("More.",), "Yes.", ("Bash",))
    assert [file.text for file in read.files] == ["sencha"]


@pytest.mark.parametrize(
    "fields",
    [
        {"mocks": [{"tool": "Grep"}]},
        {"context": {"branch": "main"}},
        {"provided_facts": ["It is old"]},
        {"project_path": "/srv/shop"},
        {"scenario": "cold-pot"},
        {"live_only": True},
        {"depends_on": 1},
        {"scaffold": "shop"},
        {"fixture_files": ["~/shop/stock.csv"]},
    ],
)
def test_a_case_whose_world_is_not_read_is_skipped(case, write, fields):
    write("evals/fixtures/cold-pot/state.json")
    (key,) = fields
    assert key in case(assertions=["Is hot"], **fields).skip


@pytest.mark.parametrize(
    ("opens", "stays_closed"),
    [
        ({"shouldTrigger": True}, {"shouldTrigger": False}),
        ({"skill_should_trigger": True}, {"should_not_trigger": True}),
        ({"trigger_expected": True}, {"expect": {"skill_invoked": False}}),
        ({"type": "should_trigger"}, {"category": "should-not-trigger"}),
        ({"expected": "should_trigger"}, {"expected": "no_trigger"}),
        ({"expected_skill": "tea-notes"}, {"expected_skill": "coffee"}),
        ({"should_trigger": "tea-notes"}, {"expected_skills": []}),
        ({"expected_selection": ["tea-notes", "cups"]}, {"expected_selection": "coffee-notes"}),
    ],
)
def test_a_case_for_which_the_skill_should_stay_closed_is_never_graded(folder, suite, opens, stays_closed):
    read = suite([{**CASE, **opens}, {"prompt": "Bike?", "rubric": ["Is oiled"], **stays_closed}])
    assert [case.prompt for case in read.cases] == ["Brew."]
    assert set(read_queries(read_skill(folder))) == {Query("Brew.", True), Query("Bike?", False)}


def test_queries_beside_the_cases_are_read_under_a_name_of_their_own(folder, suite):
    read = suite({"evals": [CASE], "activation": [{"prompt": "Bike?", "should_trigger": False}]})
    assert (len(read.cases), read.queries) == (1, (Query("Bike?", False),))


def test_behaviours_in_one_cell_are_graded_apart(suite):
    (case,) = suite("id,prompt,expected_behaviors\n1,Brew.,Is hot|Is green\n", "eval.csv").cases
    assert [each.text for each in case.assertions] == ["Is hot", "Is green"]


@pytest.mark.parametrize(
    "fields",
    [
        {"expected_output": "Should NOT trigger tea-notes, since it is about bikes."},
        {"assertions": ["Is oiled", "The skill does not activate for a repair"]},
        {"assertions": ["`tea-notes` must not load."]},
        {"expected_output": "This should not trigger. It is about bikes."},
        {"assertions": ["Does not use the tea-notes skill as the main workflow"]},
        {"expected_output": "このスキルを発動しない"},
        {"prompt_type": "anti_trigger", "assertions": ["Is oiled"]},
        {"expected_output": "不触发 tea-notes"},
        {"id": "anti-trigger-bike", "assertions": ["Is oiled"]},
        {"tags": ["negative-trigger"], "assertions": ["Is oiled"]},
        {"kind": "trigger", "expected_output": "tea-notes loads and brews"},
        {"should_trigger": True, "expected_output": "Trigger the skill."},
        {"type": "should_trigger", "expected": "tea-notes activates"},
        {"assertions": ["Is oiled", "Does NOT trigger the notes skill; bikes go elsewhere"]},
        {"expected_output": "The skill should generally not activate.", "assertions": ["Is oiled"]},
        {"assertions": ["Does not over-trigger"]},
        {"expected_output": "Agent does NOT activate tea-notes"},
        {"expected_behavior": "Does not activate unless tea is named."},
        {"expected_behavior": "NO activa: es una bicicleta."},
        {"expect_trigger": "FALSE", "assertions": ["Is oiled"]},
        {"assertions": ["The Skill tool is never invoked"]},
    ],
)
def test_a_case_that_only_tests_routing_is_not_graded(suite, fields):
    read = suite([CASE, {"prompt": "Bike?", **fields}])
    assert (len(read.cases), len(read.trigger_cases)) == (1, 1)
    assert "is not graded" in str(*read.warnings)


@pytest.mark.parametrize(
    "fields",
    [
        {"assertions": ["Does not trigger a rebuild"]},
        {"assertions": ["Does not activate the alarm"]},
        {"assertions": ["Does NOT invoke tea-notes list commands"]},
        {"assertions": ["Does not trigger the bike skill"]},
        {"assertions": ["Does not use the skill's old template"]},
        {"assertions": ["The skill does not load the whole table"]},
        {"assertions": ["Should not trigger tea-notes-extra"]},
        {"assertions": ["Does not invoke the skill's script twice"]},
        {"assertions": ["Explains why the job should not trigger."]},
        {"kind": "trigger", "tags": ["routing"], "assertions": ["Names the table"]},
        {"id": "anti-trigger-bike", "should_trigger": True, "assertions": ["Is oiled"]},
    ],
)
def test_a_case_that_merely_speaks_of_triggers_is_graded(suite, fields):
    assert len(suite([CASE, {"prompt": "Bike?", **fields}]).cases) == 2


@pytest.mark.parametrize(
    ("fields", "told"),
    [
        ({"prompt": "Review {PR_URL}."}, "{PR_URL}"),
        ({"prompt": "[after the review] yes, brew it"}, "[after the review]"),
        ({"prompt": "Read `__RUN_DIR__/a.md`."}, "__RUN_DIR__"),
        ({"prompt": "Follow <SKILL_PATH>."}, "<SKILL_PATH>"),
        ({"max_change_rate": 0.3}, "`max_change_rate`"),
        ({"hints": ["The water must not boil"]}, "`hints`"),
        ({"logs_contain": ["brew.sh"]}, "`logs_contain`"),
        ({"assertions": [{"type": "bonus", "text": "Warms the pot"}]}, "counts as much"),
    ],
)
def test_what_may_change_the_score_and_is_not_read_is_told(suite, fields, told):
    assert told in str(*suite([CASE | fields]).warnings)


def test_cases_that_mostly_name_the_parts_of_a_skill_are_graded_and_are_no_queries(suite):
    read = suite([{**CASE, "expected_skills": [name]} for name in ("tea-notes", "tea-green", "tea-black")])
    assert (len(read.cases), read.queries) == (3, (Query("Brew.", True),))


@pytest.mark.parametrize("key", ["prompt", "input", "prompt_file"])
@pytest.mark.parametrize("path", ["prompts/gone.md", "gone.txt"])
def test_a_prompt_in_a_file_that_is_missing_is_an_error(case, suite, refusal, key, path):
    message = refusal(suite, [{key: path, "assertions": ["Is hot"]}])
    assert f"The file {path}, which should hold the prompt, is missing" in message


def test_a_prompt_may_be_the_name_of_one_of_its_own_files(case, write):
    write("evals/files/notes.md", "Sencha")
    assert case(prompt="notes.md", files=["evals/files/notes.md"]).prompt == "notes.md"


@pytest.mark.parametrize(
    "text",
    [
        "rubrics/hot.md",
        "file_exists:card.md",
        "contains_text:card.md:hot tea",
        "import os\nassert os.listdir()",
    ],
)
def test_an_assertion_that_is_a_path_or_a_call_is_left_out(case, text):
    read = case(assertions=["Is hot", text])
    assert ([each.text for each in read.assertions], read.unchecked) == (["Is hot"], ("code",))


def test_an_assertion_of_one_word_is_pointed_out(suite):
    (warning,) = suite([{"prompt": "Brew.", "assertions": ["Is hot", "uses_kettle", "很热"]}]).warnings
    assert (warning.place, "single word" in warning.message) == ("[0].assertions[1]", True)


def test_every_key_that_is_not_read_is_named_unless_it_is_plainly_a_remark(suite):
    case = CASE | {"oracle": {"cups": 2}, "mode": "plan", "pass_fixture": "Hot.", "tags": ["a"], "_x": 1}
    read = suite({"skill_name": "tea-notes", "version": 2, "tasks": ["A note"], "evals": [case, case]})
    assert [(each.place, each.message) for each in read.warnings] == [
        ("", "These keys are not read: `tasks`."),
        ("evals[0], evals[1]", "These keys are not read: `mode`, `oracle`, `pass_fixture`."),
    ]
    assert not read.cases[0].skip


def test_a_check_of_an_unknown_type_is_left_out_even_if_its_value_is_a_flag(case):
    assert case(assertions=["Is hot", {"type": "task_completed", "value": True}]).unchecked == (
        "task_completed",
    )


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("Triggers on casual lowercase phrasing", "trigger"),
        ("The skill activates for a question on tea", "trigger"),
        ("Skill triggers despite the typo.", "trigger"),
        ("`tea-notes` skill is triggered", "trigger"),
        ("May also mention a thermometer", "optional"),
        ("Optionally gives a second steep", "optional"),
        ("Bonus: names the farm", "optional"),
        ("Triggers on a push to main", None),
        ("The skill activates for tea and gives a time", None),
        ("Skill triggers. Gives a time.", None),
        ("May mention milk, but must warn against it", None),
        ("May not add milk", None),
        ("Optionally adds lemon; never adds milk", None),
        ("Triggers on casual phrasing and gives a time", None),
        ("May revenue is 12 cups", None),
    ],
)
def test_an_assertion_that_no_answer_could_show_or_fail_is_left_out(suite, text, kind):
    read = suite([{"prompt": "Brew.", "assertions": [text, "Is hot"]}])
    (case,) = read.cases
    assert [each.text for each in case.assertions] == (["Is hot"] if kind else [text, "Is hot"])
    assert case.unchecked == ((kind,) if kind else ())
    assert [each.place for each in read.warnings] == (["[0].assertions[0]"] if kind else [])


@pytest.mark.parametrize(
    ("setup", "is_prose"),
    [
        ("cwd is a full checkout", True),
        ("echo tea is hot", False),
        ("git init", False),
        ("API_KEY not set", True),
        ("A=1 make tea now", False),
    ],
)
def test_a_set_up_that_only_describes_the_folder_is_not_run(case, setup, is_prose):
    assert bool(case(setup=setup).skip) == is_prose


def test_a_case_left_with_only_prohibitions_is_skipped(folder, suite):
    suite([{"prompt": "Brew.", "must_not": ["Adds milk"], "assertions": [{"type": "min_cups", "cups": 2}]}])
    assert "doing nothing would pass" in str(skillbench.validate(folder).skills[0].warnings)


@pytest.mark.parametrize(
    ("other", "told"),
    [
        ({"id": "empty_input", "input": "", "assertions": ["Asks what to brew"]}, "tests an empty prompt"),
        ({"input": " ", "expected_activation": False}, "tests an empty prompt"),
        ({"input": "Bike?", "expected_activation": False, "expected_behavior": False}, "found False"),
    ],
)
def test_a_case_that_could_never_be_graded_does_not_stop_its_suite(suite, other, told):
    read = suite([CASE, other])
    assert (len(read.cases), told in str(read.warnings)) == (1, True)


def test_cases_that_are_set_aside_are_named_and_not_run(suite):
    read = suite({"evals": [CASE], "deferred_evals": [{"prompt": "Pour."}]})
    assert (len(read.cases), "under `deferred_evals` are not run" in str(*read.warnings)) == (1, True)


def test_names_in_one_cell_are_looked_for_apart_and_a_doubtful_phrase_is_pointed_out(suite):
    read = suite("prompt,expected_sections,must_contain\nBrew.,Water;Time,a;b\n", "eval.csv")
    assert [check.values for check in read.cases[0].checks] == [("Water",), ("Time",), ("a;b",)]
    assert "in `must_contain` is taken as part of one phrase" in str(*read.warnings)


def test_a_query_may_say_in_a_word_what_it_expects(folder, write):
    queries = [{"query": "Brew.", "expected": "trigger"}, {"query": "Bike?", "expected": "no_trigger"}]
    write("evals/triggers.json", queries)
    assert read_queries(read_skill(folder)) == (Query("Brew.", True), Query("Bike?", False))


def test_a_list_of_expected_keywords_is_graded_as_topics(case):
    texts = [each.text for each in case(expected=["heat", "steeping time"]).assertions]
    assert texts == [f"The answer includes or covers this: {each}" for each in ("heat", "steeping time")]


def test_a_check_that_joins_others_is_left_out(case):
    either = {"type": "or", "assertions": [{"type": "contains", "value": "tea"}]}
    assert case(assertions=["Is hot", either]).unchecked == ("or",)


@pytest.mark.parametrize(
    ("text", "prompt"),
    [
        ("**PASS:** is hot\n\n## PROMPT\nBrew.\n## Stock\nSencha", "Brew.\n## Stock\nSencha"),
        ("## Prompt\nBrew.\n### Expected behaviour\nIs hot", "Brew."),
        ("## Prompt\nBrew.\n\n---\n**PASS:** is hot", "Brew."),
        ("**Prompt:** Brew.\n**Expected:** Is hot", "Brew."),
        ("# Prompt\nFix:\n```\n# expected 2\n```\n# Rubric\nIs hot", "Fix:\n```\n# expected 2\n```"),
    ],
)
def test_the_expectations_in_a_prompts_file_reach_no_arm(suite, write, text, prompt):
    write("evals/a.md", text)
    read = suite([{"prompt_file": "a.md"}])
    assert (read.cases[0].prompt, "only the part headed Prompt" in str(*read.warnings)) == (prompt, True)


@pytest.mark.parametrize(
    ("text", "is_told"),
    [("Improve this.\n## Prompt\nBrew.", False), ("Brew.\n## Success criteria\nHot", True)],
)
def test_any_other_prompts_file_is_sent_whole(suite, write, text, is_told):
    write("evals/a.md", text)
    read = suite([{"prompt_file": "a.md"}])
    assert (read.cases[0].prompt, "is sent whole" in str(read.warnings)) == (text, is_told)


def test_the_grader_gets_the_operand_of_a_search_that_is_not_run_in_code(suite):
    search = {"type": "code_contains", "check": "brewTea", "description": "Has a handler"}
    read = suite([{"prompt": "Brew.", "assertions": [search]}])
    assert read.cases[0].assertions[0].text == "Has a handler — brewTea"
    assert "graded on its prose alone" in str(*read.warnings)


def test_files_may_be_given_as_their_texts_by_path_but_not_as_descriptions(case):
    (file,) = case(fixtures={"shop/stock.csv": "tea\nsencha\n"}, context={"note": "Old"}).files
    assert (file.path, file.text) == ("shop/stock.csv", "tea\nsencha\n")
    assert case(fixtures={"stock.csv": "a list of teas"}).skip


def test_the_key_that_keeps_a_known_check_from_running_is_named(case):
    check = {"type": "file_exists", "path": "a.md", "path_alt": "b.md", "tier": "basic"}
    assert case(assertions=["Is hot", check]).unchecked == ("file_exists with path_alt",)


def test_a_label_for_a_program_is_not_graded_in_silence(suite):
    tools = {"expected_tools": ["Bash(npx brew:*)"], "expected_behavior": "call_brew_twice"}
    read = suite([{"prompt": "Brew.", **tools}])
    assert (read.cases[0].unchecked, "single word or label" in str(read.warnings)) == (
        ("expected_tools",),
        True,
    )


def test_a_sequence_of_prompts_is_a_conversation(suite):
    (case,) = suite({"behavior": [CASE | {"prompt": None, "prompt_sequence": ["Brew.", "Again."]}]}).cases
    assert (case.prompt, case.turns) == ("Brew.", ("Again.",))


def test_a_prompt_in_a_file_that_is_empty_is_an_error(suite, write, refusal):
    write("evals/a.md", "\n")
    assert "The file a.md, which should hold the prompt, is empty" in refusal(suite, [{"prompt": "a.md"}])
