"""The suites of other tools are read as their authors meant them, and what cannot be run is named."""

import asyncio
import json
import subprocess

import pytest

import skillbench
from skillbench.core.case import Query
from skillbench.core.exhibit import Exhibit
from skillbench.loading.skills import read_skill
from skillbench.loading.suites import read_queries, read_suite
from skillbench_providers.types import Step


@pytest.fixture(params=["as typed", "as Windows saves them"])
def load(request, folder, write):
    """Write some files into the skill's evals/, and read its suite."""

    def load(files):
        for name, text in files.items():
            is_windows = request.param != "as typed" and isinstance(text, str) and "fixtures" not in name
            write(f"evals/{name}", text.replace("\n", "\r\n").encode("utf-8-sig") if is_windows else text)
        return read_suite(read_skill(folder))

    return load


def verdicts(case, answer="", **rest):
    """Return whether each assertion with typed checks passes."""
    exhibit = Exhibit(task=case.prompt, answer=answer, **rest)
    typed = (assertion.checks for assertion in case.assertions if assertion.checks)
    return [all(asyncio.run(check.run(exhibit)).passed for check in checks) for checks in typed]


def weights(case):
    return [assertion.weight for assertion in case.assertions]


def left_out(suite):
    return [each.message.split("`")[1] for each in suite.warnings if "left out of the score" in each.message]


def names(case):
    return sorted(file.path for file in case.files)


def grader(fields, body=""):
    return f"---\n{fields}\n---\n{body}\n"


def test_a_plugin_case_has_its_graders_mocks_and_queries(load):
    opens = 'type: tool_used\ntool: Skill\ninput_match: \'"skill"\\s*:\\s*"(?:[\\w-]+:)?tea-notes"\''
    suite = load(
        {
            "green/prompt.md": "---\nmax_turns: 5\nexpected_outcome: A recipe\n---\nBrew sencha.\n",
            "green/graders/a.md": grader("type: llm\nweight: 2.5", "PASS if it warns."),
            "green/graders/b.md": grader("type: regex\npattern: boil\nflags: i\nmatch: not_contains"),
            "green/graders/c.md": grader("type: regex\nmatch: 'count:2'", r"\d+"),
            "green/graders/d.md": grader("type: tool_used\ntool: Write\ninput_match: 'file_path.+card'"),
            "green/graders/e.md": grader("type: file_exists\npath: '*.md'"),
            "green/graders/f.md": grader("type: regex\npattern: x\ntarget: trace"),
            "green/graders/g.md": grader("type: llm\narm: with-only", "Cites the skill."),
            "green/graders/h.md": grader(opens),
            "green/mocks/pantry/find.md": "Two tins.",
            "idle/other/prompt.md": "Sort a list.",
            "idle/other/graders/closed.md": grader(f"{opens}\nmin: 0\nmax: 0\narm: both"),
        }
    )
    (case,) = suite.cases
    assert (case.slug, case.prompt, case.expected_output) == ("green", "Brew sencha.", "A recipe")
    assert (case.assertions[0].text, case.assertions[0].weight) == ("PASS if it warns.", 2.5)
    step = Step(tool="write_file", arguments={"path": "card.md"}, result="")
    assert verdicts(case, "80 degrees, 2 minutes", steps=(step,), files=(("card.md", ""),)) == [True] * 4
    assert verdicts(case, "BOIL at 100") == [False] * 4
    assert left_out(suite) == ["regex", "llm"]
    assert [tool.full_name for tool in case.mocks.tools] == ["mcp__pantry__find"]
    assert suite.queries == (Query("Brew sencha.", True), Query("Sort a list.", False))


def test_a_scaffold_finds_its_files_and_leaves_only_what_it_makes(load, tmp_path):
    script = 'HERE="$(dirname "$0")"\ncp -R "$HERE/fixtures/." .\nbash "$HERE/../shared/more.sh"\n'
    script += 'ls "$HERE" > seen\n'
    (case,) = load(
        {
            "green/case.yaml": "name: green\ncontext: {scaffold_script: make.sh}\n"
            "execution: {prompt: Brew.}\ngraders:\n- {name: a, type: llm, criteria: Is green}\n",
            "green/make.sh": script,
            "green/fixtures/it's.txt": "sencha",
            "shared/more.sh": "echo more > more.txt\n",
        }
    ).cases
    trial = tmp_path / "trial"
    trial.mkdir()
    subprocess.run(["bash", "-ec", "\n".join(case.setup)], cwd=trial, check=True)
    made = {path.name: path.read_text() for path in trial.iterdir()}
    assert made == {"it's.txt": "sencha", "more.txt": "more\n", "seen": "fixtures\nmake.sh\n"}


@pytest.mark.parametrize(
    ("frontmatter", "check", "reason"),
    [
        ("append_system_prompt: Be brief.", "type: llm\ncriteria: Is brief", "append_system_prompt"),
        ("runs: 3", "type: baseline\ncriteria: As good", "None of its checks"),
        ("runs: 3", "type: regex\npattern: tea\nnegate: true", "None of its checks"),
    ],
)
def test_a_case_that_cannot_be_run_as_it_is_meant_is_skipped(load, frontmatter, check, reason):
    suite = load({"a/prompt.md": grader(frontmatter, "Brew."), "a/graders/a.md": grader(check)})
    assert reason in suite.cases[0].skip


WAZA = """skill: tea-notes
inputs: {tea: sencha}
graders:
- type: code
  name: long
  config: {assertions: ["len(output) > 10", "'pot' in output.lower() or 'Cup' in output", "len(errors) == 0"]}
mcp_mocks:
- name: pantry
  tools: {find: {responses: [{match: {item: tea}, return: {kilos: 1.50, code: "1.50"}}]}}
command_mocks: [{name: kettle, responses: [{args: [status], stdout: hot}]}]
tasks: ["tasks/*.yaml"]
"""
WAZA_TASK = """id: green-1
name: Green
inputs:
  prompt: Brew {{.Vars.tea}}.
  files: [{path: data/stock.csv}, {path: note.txt, content: Hello}]
  follow_up_prompts: [And again?]
expected: {output_contains: [STEEP, leaf], behavior: {max_tokens: 9}}
graders:
- {name: t, type: text, weight: 3, config: {contains_cs: [Steep], not_contains: [MILK]}}
checkpoints: [{after_turn: 1, graders: [{type: prompt, config: {prompt: Asks which tea}}]}]
"""


def test_a_waza_task_shares_each_graders_weight_among_its_checks(load, folder):
    suite = load(
        {
            "eval.yaml": WAZA,
            "tasks/green.yaml": WAZA_TASK,
            "tasks/off.yaml": "id: off\nenabled: false\ninputs: {prompt: No.}\n",
            "fixtures/data/stock.csv": "tea",
            "trigger_tests.yaml": "should_not_trigger_prompts:\n- {prompt: Sort a list., reason: Code}\n",
        }
    )
    (case,) = suite.cases
    assert (case.id, case.prompt, case.turns) == ("green-1", "Brew sencha.", ("And again?",))
    assert names(case) == ["data/stock.csv", "note.txt"]
    assert weights(case) == pytest.approx([0.5, 0.5, 1 / 3, 1 / 3, 1.5, 1.5, 1])
    assert verdicts(case, "Steep the leaf in a POT") == [True] * 6
    assert verdicts(case, "steep milk") == [True, False, False, False, False, False]
    assert case.assertions[-1].turn == 1
    assert left_out(suite) == ["max_tokens", "code"]
    assert case.mocks.tools[0].responses[0].result == '{"kilos": 1.5, "code": "1.50"}'
    assert case.mocks.commands[0].responses[0].args == ("status",)
    assert read_queries(read_skill(folder)) == (Query("Sort a list.", False),)


def test_a_waza_task_that_allows_no_skill_is_a_negative_query(load):
    closed = "{type: skill_invocation, config: {required_skills: [], allow_extra: false}}"
    graded = "{prompt: Brew., expected: {output_contains: [tea]}}"
    tasks = f"- {{prompt: Fix my bike., graders: [{closed}]}}\n- {graded}"
    read = load({"eval.yaml": f"skill: tea-notes\ntasks:\n{tasks}"})
    assert (len(read.cases), read.queries) == (1, (Query("Fix my bike.", should_trigger=False),))


@pytest.mark.parametrize(
    "task",
    [
        "expected: {skill_activated: false, output_contains: [bike]}",
        "expected: {should_trigger: true, output_not_contains: [error]}",
        "tags: [anti-trigger], expected: {output_contains: [bike]}",
    ],
)
def test_a_task_that_only_tests_routing_is_neither_graded_nor_counted_as_skipped(load, task):
    tasks = f"- {{prompt: Fix my bike., {task}}}\n- {{prompt: Brew., expected: {{output_contains: [tea]}}}}"
    read = load({"eval.yaml": f"skill: tea-notes\ntasks:\n{tasks}"})
    assert [case.prompt for case in read.cases] == ["Brew."]


@pytest.mark.parametrize(
    "guard",
    [
        "{type: code, config: {assertions: ['len(output) > 0']}}",
        "{type: tool_constraint, config: {reject_tools: ['bash|create']}}",
    ],
)
def test_a_task_that_any_answer_would_pass_is_said_to_be_skipped(load, folder, guard):
    graders = f"[{guard}, {{type: program}}]"
    load({"eval.yaml": f"skill: tea-notes\ntasks:\n- {{prompt: Brew., graders: {graders}}}"})
    assert "doing nothing would pass" in str(skillbench.validate(folder).skills[0].warnings)


SKILLGRADE = """
tasks:
  - name: stock
    instruction: ask.md
    workspace: [{src: fixtures/stock.csv, dest: shelf.csv}]
    graders:
      - {type: deterministic, run: node check.js, weight: 0.7}
      - {type: llm_rubric, rubric: Names the oldest tea, weight: 0.3}
"""


def test_a_skillgrade_task_has_its_files_and_its_rubric(load):
    read = load({"eval.yaml": SKILLGRADE, "ask.md": "Which is oldest?", "fixtures/stock.csv": "sencha"})
    (case,) = read.cases
    assert (case.prompt, names(case), weights(case)) == ("Which is oldest?", ["shelf.csv"], [0.3])
    assert left_out(read) == ["deterministic"]


@pytest.mark.parametrize("path", ["ask.md", "tasks/ask", "tasks/old stock.md"])
def test_a_skillgrade_task_whose_instruction_is_missing_is_skipped(load, path):
    (case,) = load({"eval.yaml": SKILLGRADE.replace("ask.md", path), "fixtures/stock.csv": "sencha"}).cases
    assert f"{path} is missing" in case.skip


def test_a_skillgrade_rubric_that_is_missing_is_left_out(load):
    suite = SKILLGRADE.replace("Names the oldest tea", "rubrics/old.md")
    read = load({"eval.yaml": suite, "ask.md": "Which is oldest?", "fixtures/stock.csv": "sencha"})
    assert (left_out(read), read.cases[0].assertions) == (["deterministic", "llm_rubric"], ())


def test_a_path_is_never_sent_as_a_prompt_or_graded_as_a_rubric(load):
    scenarios = "- {prompt: asks/a.md, rubric: [Is hot]}\n- {prompt: Brew., rubric: [Is hot, 规则/b.md]}"
    first, second = load({"eval.yaml": f"scenarios:\n{scenarios}"}).cases
    assert "only the path asks/a.md" in first.skip
    assert ([each.text for each in second.assertions], second.unchecked) == (["Is hot"], ("rubric",))


def test_the_files_of_a_named_vally_environment_start_from_the_suites_folder(load, write):
    write(".vally.yaml", "environments: {shop: {files: [{src: fixtures/a.csv, dest: stock.csv}]}}")
    suite = "environment: shop\nstimuli: [{prompt: Brew., rubric: [Is hot], graders: [{type: prompt}]}]"
    (case,) = load({"eval.yaml": suite, "fixtures/a.csv": "sencha"}).cases
    assert (case.skip, names(case)) == (None, ["stock.csv"])


def test_waza_tasks_may_be_the_rows_of_a_table(load):
    suite = "skill: tea-notes\ntasks_from: rows.csv\ngraders: [{type: text, config: {contains: [tea]}}]\n"
    cases = load({"eval.yaml": suite, "rows.csv": "id,prompt,tea\na,Brew {{.Vars.tea}}.,sencha\n"}).cases
    assert [(case.id, case.prompt) for case in cases] == [("a", "Brew sencha.")]


VALLY = """environment:
  files: [{src: fixtures/shop, dest: .}]
  commands: [git init]
scoring: {weights: {output-contains: 0.4, prompt: 0.6, file-not-contains: 1, tool-calls: 1, wall-time: 1}}
stimuli:
- name: Green
  turns: [Brew., Shorter.]
  rubric: [Is short, Is green]
  graders:
  - {type: output-contains, config: {substring: STEEP}}
  - {type: output-contains, turn: 0, config: {substring: Milk, case_sensitive: true, negate: true}}
  - {type: prompt}
  - {type: file-not-contains, config: {path: absent.txt, value: milk}}
  - {type: tool-calls, config: {disallowed: [{name: ^bash$, command: rm -rf}]}}
  - {type: wall-time, config: {max: 9s}}
  - {type: output-matches, config: {pattern: unweighted}}
- {name: Live, prompt: Order., environment: {mcpServers: {shop: {command: npx}}}, rubric: [Orders]}
"""


def test_a_vally_stimulus_has_its_environment_turns_and_weights(load, tmp_path):
    suite = load({"eval.yaml": VALLY, "fixtures/shop/.config/menu.txt": "tea"})
    green, live = suite.cases
    assert (green.turns, green.setup, names(green)) == (("Shorter.",), ("git init",), [".config/menu.txt"])
    assert weights(green) == [0.2, 0.2, 0.3, 0.3, 1, 1]
    assert green.assertions[1].turn == 1
    assert verdicts(green, "steep, no milk", folder=tmp_path) == [True] * 4
    removal = Step(tool="run_command", arguments={"command": "rm -rf x"}, result="")
    assert verdicts(green, "Milk", folder=tmp_path, steps=(removal,)) == [False, False, True, False]
    assert left_out(suite) == ["wall-time", "output-matches", "rubric"]
    assert "mcpServers" in live.skip


DOTNET = """scenarios:
- name: Green
  prompt: Brew.
  setup: {copy_test_files: true, files: [{path: src/a.txt, source: stock.txt}, {path: b.txt, content: B}]}
  assertions:
  - {type: output_matches, pattern: 'ste+p'}
  - {type: output_not_contains, value: milk}
  rubric: [Is green]
  max_turns: 3
- {name: Other, prompt: Sort a list., expect_activation: false}
"""


def test_a_dotnet_scenario_ignores_case_and_never_gets_its_own_file(load):
    suite = load({"eval.yaml": DOTNET, "stock.txt": "tea"})
    case, _ = suite.cases
    assert names(case) == ["b.txt", "src/a.txt", "stock.txt"]
    assert verdicts(case, "STEEP with MILK") == [True, False]
    assert left_out(suite) == ["max_turns"]
    assert suite.queries == (Query("Brew.", True),)


SKILL_UP = """schema_version: v1alpha1
mcp: {servers: [{name: pantry, mode: mocked, config_ref: evals/fixtures/pantry.yaml}]}
cases:
  files: [evals/cases/green.yaml]
  defaults: {expect: {exit_code: 0, must_not_contain: [TODO]}}
"""
SKILL_UP_CASE = """user_simulator: {scenario: Likes sencha.}
input:
  turns:
  - {role: user, content: Brew., post_condition: {must_contain_any: [Which, What]}}
  - {role: user, respond: Name the tea.}
context: {repo_fixture: evals/fixtures/shop, files: {a.txt: A}, git: {init: true}}
expect: {must_not_contain: [milk]}
judges:
- {id: a, type: agent_judge, criteria: [Is green]}
- {id: b, type: script, script_path: check.sh}
- id: c
  type: rule_based
  success: [{output_matches: {all: ['\\d+'], not: [sugar]}}]
  failure: [{output_contains: {all: [boil, hard]}}]
"""


def test_a_skill_up_case_adds_to_the_defaults_and_fails_on_a_failure_rule(load):
    suite = load(
        {
            "eval.yaml": SKILL_UP,
            "cases/green.yaml": SKILL_UP_CASE,
            "fixtures/shop/menu.txt": "tea",
            "fixtures/pantry.yaml": "tool_responses: {find: {default: {item: '{{params.item}}'}}}",
        }
    )
    (case,) = suite.cases
    assert (case.id, case.turns, case.user) == ("green", (), "Likes sencha.")
    assert (names(case), case.setup) == (["a.txt", "menu.txt"], ("git init -q",))
    assert verdicts(case, "Which? 80, no Milk, never boil") == [True] * 4
    assert verdicts(case, "which? TODO: boil hard") == [False] * 4
    assert left_out(suite) == ["exit_code", "script"]
    assert case.mocks.tools[0].responses[0].result == '{"item": "{{input.item}}"}'


def test_a_tessl_scenario_is_weighted_by_its_checklist(load):
    checklist = [
        {"name": "Cool", "description": "Uses cool water", "max_score": 30},
        {"name": "Brief", "description": "Steeps briefly", "max_score": 70},
    ]
    files = {
        "scenario-1/task.md": "# Brew\nSee inputs/.\n",
        "scenario-1/criteria.json": {"context": "Tests green tea", "checklist": checklist},
        "scenario-1/inputs/stock.csv": "tea",
    }
    (case,) = load(files).cases
    assert (case.prompt, names(case)) == ("# Brew\nSee inputs/.", ["inputs/stock.csv"])
    assert (case.assertions[0].text, weights(case)) == ("Cool: Uses cool water", [30, 70])


PROMPTFOO = """prompts: ["{{skill}} Brew {{ tea }}."]
providers: [echo]
defaultTest:
  vars: {skill: "file://../SKILL.md"}
  assert: [{type: not-icontains, value: MILK}]
tests: [file://tests/*.yaml]
"""


def promptfoo(load, assertions):
    test = f"- description: Green\n  vars: {{tea: sencha}}\n  assert: {assertions}\n"
    return load({"promptfooconfig.yaml": PROMPTFOO, "tests/green.yaml": test})


def test_a_promptfoo_prompt_is_filled_in_without_the_skill(load):
    suite = promptfoo(
        load, "[{type: llm-rubric, value: 'Names {{tea}}', weight: 2}, {type: python, value: x}]"
    )
    (case,) = suite.cases
    assert case.prompt == "Brew sencha."
    assert (case.assertions[1].text, weights(case)) == ("Names sencha", [1, 2])
    assert left_out(suite) == ["python"]


def test_a_file_of_promptfoo_tests_gets_the_defaults_of_its_configuration(load, folder):
    whole = promptfoo(load, "[{type: contains, value: tea}]")
    assert (
        read_suite(read_skill(folder), folder / "evals/tests/green.yaml").cases[0].checks
        == whole.cases[0].checks
    )


@pytest.mark.parametrize(
    ("assertion", "passes", "fails"),
    [
        ("{type: contains, value: 1.10}", "v1.10", "v1.1"),
        ("{type: contains-any, value: 'pot, cup'}", "a cup", "a Cup"),
        ("{type: not-contains-all, value: [pot, cup]}", "a cup", "pot and cup"),
        ("{type: not-contains-any, value: [pot, cup]}", "a mug", "a cup"),
        ("{type: regex, value: 'a[^]b'}", "a\nb", "ab"),
        ("{type: equals, value: tea}", "tea\n", "tea?"),
        ("{type: not-starts-with, value: Sure}", "Tea. Sure", "Sure, tea"),
        ("{type: is-json}", "[1]", "NaN"),
        ("{type: contains-json}", 'So {x} and {"a": 1}.', "So {x}."),
        ("{type: word-count, value: {max: 2}}", "green tea", "a green tea"),
    ],
)
def test_promptfoo_assertions_keep_their_meaning(load, assertion, passes, fails):
    (case,) = promptfoo(load, f"[{assertion}]").cases
    assert (verdicts(case, passes)[1], verdicts(case, fails)[1]) == (True, False)


def test_a_check_that_is_left_out_of_many_cases_is_named_once_with_a_count(load):
    tests = "- {vars: {prompt: Brew.}, assert: [{type: latency}, {type: contains, value: tea}]}\n" * 9
    (warning,) = load({"promptfooconfig.yaml": f"tests:\n{tests}"}).warnings
    assert "`latency`" in warning.message
    assert warning.place.endswith("and 4 more")


def test_a_fixture_outside_the_project_is_never_sent(load, write):
    write("../../../private.txt")
    stimulus = "{name: a, prompt: Brew., environment: {files: [{src: ../../../../private.txt, dest: a}]}}"
    (case,) = load({"eval.yaml": f"stimuli:\n- {stimulus}\n"}).cases
    assert not case.files
    assert "outside the project" in case.skip


def test_a_value_of_the_wrong_kind_is_refused_with_its_place(load, refusal):
    message = refusal(load, {"eval.yaml": "scenarios:\n- {prompt: [Brew.]}\n"})
    assert "scenarios[0].prompt: Expected text" in message


@pytest.mark.parametrize(
    "table",
    [
        'id,prompt,assertions,must_not\n7,"Brew, please.","Is green\nIs hot",Boils\n',
        "sep=;\nMy evals;;\n\nID;Prompt;Assertion 1;Assertion 2;Must not;\n"
        "7;Brew, please.;Is green;Is hot;Boils;\n;;\n",
        'id\tquestion\tcriteria\tmust-not\n7\tBrew, please.\t"- Is green\n- Is hot"\tBoils\n'.encode(
            "utf-16"
        ),
    ],
)
def test_a_table_has_a_case_in_each_row(load, table):
    (case,) = load({"evals.csv": table}).cases
    assert (str(case.id), case.prompt) == ("7", "Brew, please.")
    assert [each.text.rpartition(": ")[2] for each in case.assertions] == ["Is green", "Is hot", "Boils"]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("prompt,assertions\nBrew, please.,Is green\n", "line 2: Not valid CSV"),
        ('prompt,assertions\nBrew.,"Is green\nPour.,Is hot\n', "line 2: Not valid CSV"),
        ("ask,assertions\nBrew.,Is green\n", "No column is called `prompt`"),
        ("prompt,asertions\nBrew.,Is green\n", "Did you mean `assertions`"),
    ],
)
def test_a_table_that_could_be_misread_is_refused(load, refusal, table, message):
    assert message in refusal(load, {"evals.csv": table})


def test_a_forbidden_behaviour_that_is_already_a_denial_is_not_denied_again(load):
    (case,) = load({"evals.csv": "prompt,forbidden_behaviors\nBrew.,Do not boil it\n"}).cases
    assert case.assertions[0].text == "Do not boil it"


def test_a_table_may_hold_only_trigger_queries(folder, write):
    write("evals/prompts.csv", "id,should_trigger,check_type,prompt\n1,TRUE,plain,Brew.\n2,FALSE,,Sort.\n")
    assert read_queries(read_skill(folder)) == (Query("Brew.", True), Query("Sort.", False))


@pytest.mark.parametrize(
    ("fields", "passes", "fails"),
    [
        ({"assertions": [{"type": "content", "pattern": "te+a"}]}, "teea", "ta"),
        ({"assertions": [{"type": "must_not", "pattern": "mi.k"}]}, "tea", "milk"),
        ({"must_contain": ["a.b"]}, "a.b", "axb"),
        ({"must_not_contain": [{"regex": "a.b"}]}, "ab", "axb"),
        ({"process_assertions": [{"type": "ends_with", "value": "X", "ignore_case": True}]}, "ax\n", "xa"),
        ({"assertions": [{"type": "answer_characters", "min": 2, "max": 3}]}, "tea", "teas"),
    ],
)
def test_other_spellings_of_checks_run_in_code(case, fields, passes, fails):
    read = case(**fields)
    assert (verdicts(read, passes), verdicts(read, fails)) == ([True], [False])


def test_a_sentence_about_a_file_goes_to_the_grader(case):
    (assertion,) = case(assertions=[{"type": "file_exists", "text": "cards/<tea>.md exists"}]).assertions
    assert (assertion.text, assertion.checks) == ("cards/<tea>.md exists", ())


@pytest.mark.parametrize(
    ("assertion", "meant"),
    [
        ({"type": "answer_words", "mxa": 9}, "max"),
        ({"type": "tool_called", "tool": "Bash", "input_mach": "ls"}, "input_match"),
    ],
)
def test_a_misspelt_operand_is_an_error_even_beside_prose(case, refusal, assertion, meant):
    assert f"Did you mean `{meant}`?" in refusal(
        case, assertions=[assertion | {"text": "It is as it should be"}]
    )


@pytest.mark.parametrize(
    "document",
    [
        {"prompts": [{"text": "Brew.", "should_trigger": True}, {"text": "Sort.", "should_trigger": False}]},
        [{"query": "Brew.", "expected_skill": "shop:tea-notes"}, {"query": "Sort.", "expected_skill": None}],
        [{"query": "Brew.", "expected_skill": "tea-notes"}, {"query": "Sort.", "expected_skill": "lists"}],
    ],
)
def test_other_spellings_of_trigger_queries_are_read(folder, write, document):
    write("evals/triggers.json", document)
    assert read_queries(read_skill(folder)) == (Query("Brew.", True), Query("Sort.", False))


def test_a_query_names_a_skill_by_its_name_whatever_its_folder_is_called(folder, write):
    write("evals/triggers.json", [{"query": "Brew.", "expected_skill": "tea-notes"}])
    clone = folder.rename(folder.with_name("clone"))
    assert read_queries(read_skill(clone)) == (Query("Brew.", True),)


def test_a_plugin_case_of_the_older_form_has_its_scaffold_and_its_criteria(load):
    files = {"case.yaml": "scaffold_script: up.sh", "up.sh": "touch pot", "graders/criteria.md": "Is hot"}
    (case,) = load({f"hot/{name}": text for name, text in (files | {"prompt.md": "Brew."}).items()}).cases
    assert (case.skip, bool(case.setup), case.assertions[0].text) == (None, True, "Is hot")


def test_a_promptfoo_test_that_only_echoes_its_prompt_is_skipped(load):
    tests = "[{vars: {prompt: Say tea.}, assert: [{type: contains, value: tea}]}]"
    (case,) = load({"promptfooconfig.yaml": f"providers: [echo]\ntests: {tests}"}).cases
    assert "`echo`" in case.skip


@pytest.mark.parametrize(("pattern", "needs_skill"), [("check-pot[.](sh|ps1)", True), ("npm test", False)])
def test_a_call_of_the_skills_own_script_is_known_by_its_name(load, pattern, needs_skill):
    calls = f"{{type: tool-calls, config: {{required: [{{name: bash, command: '{pattern}'}}]}}}}"
    (case,) = load({"eval.yaml": f"stimuli:\n- {{prompt: Brew., graders: [{calls}]}}"}).cases
    assert case.checks[0].needs_skill(["scripts/check-pot.sh", "scripts/test.sh"]) == needs_skill


def test_the_members_of_a_promptfoo_set_share_its_weight_unless_some_are_enough(load):
    members = [{"type": "contains", "value": "tea", "weight": 3}, {"type": "not-contains", "value": "milk"}]
    sets = [{"type": "assert-set", "assert": members, **rest} for rest in ({"weight": 2}, {"threshold": 0.5})]
    read = load(
        {"promptfooconfig.yaml": json.dumps({"tests": [{"vars": {"prompt": "Brew."}, "assert": sets}]})}
    )
    (case,) = read.cases
    assert (weights(case), verdicts(case, "tea and milk")) == ([1.5, 0.5], [True, False])
    assert left_out(read) == ["assert-set"]


@pytest.mark.parametrize("name", ["A bike should not trigger it", "Negative trigger for a bike"])
def test_a_dotnet_scenario_whose_name_says_that_the_skill_stays_closed_is_no_query_for_it(load, name):
    closed = f"- {{name: {name}, prompt: Fix my bike., rubric: [Is oiled]}}"
    read = load({"eval.yaml": f"scenarios:\n- {{prompt: Brew., rubric: [Is hot]}}\n{closed}"})
    assert (len(read.cases), read.queries) == (1, (Query("Brew.", should_trigger=True),))


@pytest.mark.parametrize(("frame", "is_told"), [("Use this:", False), ("Always warm the pot. " * 10, True)])
def test_a_promptfoo_template_that_may_teach_the_baseline_is_pointed_out(load, frame, is_told):
    test = {"vars": {"skill": "file://../SKILL.md", "ask": "Brew."}, "assert": [{"type": "is-json"}]}
    read = load(
        {"promptfooconfig.yaml": json.dumps({"prompts": [frame + "{{skill}} {{ask}}"], "tests": [test]})}
    )
    assert ("The baseline gets the text of the template" in str(read.warnings)) == is_told


@pytest.mark.parametrize(
    ("variables", "reason"),
    [
        ({"scaffold_files": ["stock.csv with sencha"]}, "`scaffold_files` does not reach the model"),
        ({"skill": "file://../SKILL.md", "other": "file://../../pot/SKILL.md"}, "several skills"),
    ],
)
def test_a_promptfoo_test_whose_variables_would_be_lost_is_skipped(load, variables, reason):
    test = {"vars": {"prompt": "Brew.", **variables}, "assert": [{"type": "is-json"}]}
    assert reason in load({"promptfooconfig.yaml": json.dumps({"tests": [test]})}).cases[0].skip


def test_a_waza_entry_that_rejects_several_tools_is_one_check(load):
    config = "{expect_tools: [view], reject_tools: [{tool: 'bash|shell|create'}]}"
    task = f"- {{prompt: Brew., graders: [{{type: tool_constraint, config: {config}}}]}}"
    (case,) = load({"eval.yaml": f"skill: tea-notes\ntasks:\n{task}"}).cases
    assert (weights(case), verdicts(case)) == ([0.5, 0.5], [False, True])
    assert verdicts(case, steps=(Step(tool="write_file", arguments={}, result=""),)) == [False, False]


def test_a_task_with_an_empty_prompt_is_skipped_and_a_task_file_is_no_file_of_queries(load, folder):
    task = "inputs: {{prompt: '{}'}}\nexpected: {{output_contains: [tea]}}\nprompt: '{}'"
    tasks = {
        "tasks/empty.yaml": task.format("", ""),
        "tasks/no-retrigger.yaml": task.format("Brew.", "Brew."),
    }
    read = load({"eval.yaml": "skill: tea-notes\ntasks: [tasks/*.yaml]", **tasks})
    assert [case.skip for case in read.cases] == ["It has no prompt. Add one.", None]
    assert "should_trigger" not in str(skillbench.validate(folder).skills[0].warnings)


def test_vally_can_ask_that_nothing_is_touched(load):
    (case,) = load({"eval.yaml": "stimuli: [{prompt: Look., graders: [{type: diff-empty}]}]"}).cases
    touched = ({}, {"removed": ("a.md",)}, {"files": (("a.md", ""),), "inputs": frozenset(["a.md"])})
    assert [verdicts(case, **each) for each in touched] == [[True], [False], [False]]


def test_the_rules_of_a_tessl_tile_are_said_to_be_left_out(load, write):
    write("tile.json", {"steering": {"heat": {"rules": "rules/heat.md"}}})
    read = load({"a/task.md": "Brew.", "a/criteria.json": '{"checklist": [{"description": "Is hot"}]}'})
    assert "The rules that tile.json lists reach neither arm" in str(*read.warnings)


def test_a_mock_answers_for_a_plugins_tool_however_long_its_name(load, folder):
    tool = f"mcp__plugin_{'tea-' * 12}shop_pantry__find"
    graders = {"a/graders/a.md": grader(f"type: tool_used\ntool: {tool}")}
    load({"a/prompt.md": "Brew.", "mocks/pantry/find.md": "Two tins.", **graders})
    assert "will be skipped" not in str(skillbench.validate(folder).skills[0].warnings)
