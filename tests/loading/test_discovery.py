import json
import os
import subprocess

import pytest

import skillbench
from skillbench.core.case import Query
from skillbench.core.errors import InputError
from skillbench.loading.skills import read_skill
from skillbench.loading.suites import queries_of, read_queries, read_suite
from tests.world import MODEL, facts

TESSL = {"task.md": "Brew.", "criteria.json": {"checklist": [{"description": "Is hot"}]}}
ROUTES_TO_TEA = {"type": "equals", "value": "tea"}


def cases(*numbers, **fields):
    return [
        {
            "prompt": f"Tell me about topic {n}.",
            "assertions": [f"States fact-{n}-{i}" for i in (2, 3)],
            **fields,
        }
        for n in numbers
    ]


class Repository:
    def __init__(self, root):
        self.root = root
        root.mkdir()
        self.git("init", "-q", "-b", "main")

    def git(self, *arguments):
        identity = ["-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "commit.gpgsign=false"]
        subprocess.run(["git", *identity, *arguments], cwd=self.root, check=True)

    def commit(self):
        self.git("add", "-A")
        self.git("commit", "-qm", "change")

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
        return path

    def skill(self, folder, body="Be brief."):
        name = folder.rpartition("/")[2]
        return self.write(
            f"{folder}/SKILL.md", f"---\nname: {name}\ndescription: On {name}.\n---\n{body}\n"
        ).parent

    def counts(self):
        validation = skillbench.validate(self.root)
        assert validation.ok, validation
        return {os.path.relpath(skill.path, self.root): skill.cases for skill in validation.skills}


@pytest.fixture
def repo(tmp_path, monkeypatch):
    repo = Repository(tmp_path / "repo")
    repo.skill("skills/tea", " ".join(facts(2, (2, 3))))
    repo.skill("skills/coffee", "Say fact-3-2 and fact-3-3.")
    return repo


@pytest.mark.parametrize(
    "place",
    [
        "testing/tea/evals/evals.json",
        "evals/tea/evals.json",
        "tests/skills/tea/evals.yaml",
        "evals/tea.json",
        "evals/cases/tea.evals.json",
        "quality/tea-evals/evals.json",
        "skills/tea/evals/cases.json",
        "skills/tea-workspace/evals.json",
        "benchmarks/tea.json",
    ],
)
@pytest.mark.parametrize("in_git", [True, False])
def test_a_suite_named_after_a_skill_is_found_anywhere(repo, place, in_git):
    if not in_git:
        (repo.root / ".git").rename(repo.root.parent / "elsewhere")
    repo.write(place, cases(1, 2))
    assert repo.counts() == {"skills/coffee": 0, "skills/tea": 2}
    assert skillbench.validate(repo.root).unused == ()


def test_namesakes_in_two_plugins_get_their_own_suites(repo):
    for plugin, count in (("east", 1), ("west", 2)):
        repo.skill(f"plugins/{plugin}/skills/brew")
        repo.write(f"tests/{plugin}/brew/evals.json", cases(*range(count)))
    counts = repo.counts()
    assert (counts["plugins/east/skills/brew"], counts["plugins/west/skills/brew"]) == (1, 2)


def test_one_file_gives_each_skill_the_cases_that_name_it(repo):
    file = repo.write(
        "evals/evals.json", [*cases(1, 2, skill="tea"), *cases(3, skill="kit:coffee"), *cases(4)]
    )
    assert repo.counts() == {"skills/coffee": 1, "skills/tea": 2}
    for skill in skillbench.validate(repo.root, evals=file).skills:
        assert any("names no skill" in warning for warning in skill.warnings)


def test_a_suite_at_the_top_that_names_one_skill_is_for_that_skill(repo):
    repo.write("evals/evals.json", {"skill_name": "tea", "evals": cases(1)})
    assert repo.counts() == {"skills/coffee": 0, "skills/tea": 1}


def test_a_suite_for_a_skill_that_is_gone_is_reported_and_given_to_no_other(repo, world):
    repo.write("evals/evals.json", {"skill_name": "cocoa", "evals": cases(1)})
    repo.write("testing/mate/evals.json", cases(1))
    repo.write("testing/tea/evals.json", cases(1))
    assert repo.counts() == {"skills/coffee": 0, "skills/tea": 1}
    for command in (["validate"], ["estimate", "--model", MODEL]):
        assert "not used: repo/evals/evals.json, repo/testing/mate/evals.json" in " ".join(
            world.cli(*command, "repo").output.split()
        )


def test_a_suite_in_an_unknown_form_is_reported(repo):
    repo.write("testing/boundaries/tea-or-coffee.json", {"probes": cases(1)})
    (unused,) = skillbench.validate(repo.root).unused
    assert unused.endswith("tea-or-coffee.json")


def test_a_skill_that_lies_among_the_evals_is_not_taken_for_their_subject(repo):
    repo.skill("evals/runner")
    repo.write("evals/evals.json", cases(1))
    assert repo.counts()["evals/runner"] == 0


def test_the_tasks_of_a_suite_in_the_skills_own_folder_are_not_part_of_the_skill(repo):
    repo.write("skills/tea/eval.yaml", "name: tea\nskill: tea\ntasks: ['tasks/*.yaml']")
    task = "id: one\ninputs: {prompt: Brew.}\nexpected: {output_contains: [sencha]}"
    repo.write("skills/tea/tasks/one.yaml", task)
    assert repo.counts()["skills/tea"] == 1
    assert list(read_skill(repo.root / "skills/tea").files) == ["SKILL.md"]


def test_evals_that_are_written_as_code_are_reported(repo):
    repo.write("evals/skills/tea/outcomes.py", "")
    repo.write("evals/skills/coffee/evals.json", cases(1))
    (unused,) = skillbench.validate(repo.root).unused
    assert unused.endswith("evals/skills/tea")


def test_a_bundle_and_the_skills_in_it_each_have_their_own_suite(repo):
    repo.skill("skills/tea/skills/green")
    repo.write("skills/tea/evals/evals.json", cases(1))
    repo.write("skills/tea/skills/green/evals/evals.json", cases(1, 2))
    assert repo.counts() == {"skills/coffee": 0, "skills/tea": 1, "skills/tea/skills/green": 2}


def test_two_suites_for_one_skill_are_both_named_until_the_setting_chooses(repo):
    repo.write("testing/tea/evals/evals.json", cases(1, 2))
    repo.write("evals/tea.json", cases(1))
    (error,) = skillbench.validate(repo.root / "skills/tea").skills[0].errors
    assert "evals.json" in error
    assert "tea.json" in error
    assert "--evals" in error
    repo.write("skills/tea/evals/evals.json", cases(1, 2, 3))
    assert repo.counts()["skills/tea"] == 3
    assert len(skillbench.validate(repo.root).unused) == 2
    repo.write("skillbench.toml", 'evals = "testing/{skill}/evals"')
    assert repo.counts()["skills/tea"] == 2


@pytest.mark.parametrize(
    "pattern", ['"../{skill}"', '"/etc/{skill}"', '"{name}/evals"', "3", '"typo/{skill}"']
)
def test_a_pattern_that_leaves_the_project_or_matches_nothing_is_refused(repo, world, pattern):
    repo.write("skillbench.toml", f"evals = {pattern}")
    with pytest.raises(InputError, match=r"skillbench\.toml: evals"):
        world.run(repo.root)


def test_one_evals_file_is_not_given_to_every_skill_of_a_tree(repo, world):
    file = repo.write("cases.json", cases(1))
    with pytest.raises(InputError, match="cannot be the --evals of 2 skills"):
        world.run(repo.root, evals=file)


def test_a_project_is_walked_once_however_many_skills_it_has(repo, monkeypatch):
    repo.write("testing/tea/evals.json", cases(1))
    walked = []
    walk = os.walk
    monkeypatch.setattr(os, "walk", lambda top: walked.append(top) or walk(top))
    repo.counts()
    assert walked == [repo.root]


def test_a_suite_outside_the_skill_is_withheld_even_if_the_skill_links_to_it(repo, world):
    repo.write("quality/tea/evals.json", cases(1, 2))
    repo.write("quality/tea/answers.md", "The planted answer.")
    repo.skill("skills/tea", "See [the answers](../../quality/tea/answers.md) and [notes](notes.md).")
    repo.write("skills/tea/notes.md", json.dumps(cases(1, 2)))
    world.run(repo.root / "skills/tea", runs=1)
    sent = "".join(call.system for call in world.calls("answer"))
    assert "See [the answers]" in sent
    assert "planted" not in sent
    assert "States fact" not in sent


@pytest.mark.parametrize("path", ["", "skills", "skills/tea"])
def test_a_suite_at_the_top_measures_all_the_skills_together(repo, world, path):
    repo.skill(".claude/skills/release", "For maintainers.")
    repo.write("evals/evals.json", cases(1, 2, 3))
    (benchmark,) = world.run(repo.root / path, runs=1).benchmarks
    assert benchmark.metadata.skill_name == "repo"
    assert any("together: coffee, tea" in remark for remark in benchmark.metadata.remarks)
    with_skills, without = sorted({call.system for call in world.calls("answer")}, key=len, reverse=True)
    assert "fact-1-2" in with_skills
    assert "fact-3-2" in with_skills
    assert "maintainers" not in with_skills
    assert "fact-" not in without


def test_on_demand_a_plugin_lists_each_of_its_skills_and_the_baseline_none(repo, world):
    repo.write("evals/evals.json", cases(1))
    world.run(repo.root, runs=1, load="on-demand")
    with_skills, without = sorted({call.system for call in world.calls("answer")}, key=len, reverse=True)
    assert "tea (/skill/skills/tea/SKILL.md): On tea." in with_skills
    assert "On coffee." in with_skills
    assert "fact-" not in with_skills
    assert "On tea" not in without


@pytest.mark.parametrize("place", ["testing/tea/evals.json", "evals/evals.json"])
class TestTheGateWatchesASuiteWhereverItLives:
    @pytest.fixture(autouse=True)
    def committed(self, repo, place):
        repo.write(place, cases(1, 2))
        repo.commit()

    def gate(self, world):
        return world.cli("run", "repo", "--model", MODEL, "--gate", "--changed-since", "main")

    def test_no_change_costs_nothing(self, world):
        assert self.gate(world).exit_code == 0
        assert not world.server.calls

    def test_a_worse_skill_fails(self, repo, world):
        repo.skill("skills/tea")
        assert self.gate(world).exit_code == 1

    def test_a_deleted_case_is_told(self, repo, world, place):
        repo.write(place, cases(1))
        assert "deletes the case" in self.gate(world).output

    def test_deleting_the_suite_is_refused(self, repo, world, place):
        (repo.root / place).unlink()
        result = self.gate(world)
        assert result.exit_code == 2
        assert "deletes its evals" in result.output


def test_validate_treats_slash_commands_as_a_run_does(repo):
    prompts = ["/tea sencha", "/tea", "/coffee black"]
    repo.write("skills/tea/evals/evals.json", [{"prompt": each, "assertions": ["Brews"]} for each in prompts])
    warnings = "\n".join(skillbench.validate(repo.root / "skills/tea").skills[0].warnings)
    assert "names the skill" not in warnings
    assert "case 2: The case will be skipped" in warnings
    assert "case 3: The case will be skipped" in warnings


@pytest.mark.parametrize(
    "files",
    [
        {"skills/tea/evals/hot.json": cases(1)[0], "skills/tea/evals/iced.json": cases(2)[0]},
        {"evals/tea/hot.json": cases(1)[0], "evals/tea/iced.yaml": cases(2)[0]},
        {f"evals/tea/{name}.json": cases(1, id=name)[0] for name in ("hot", "iced")},
        {"evals/tea/01-hot.json": {"evals": cases(1)}, "evals/tea/02-iced.json": {"evals": cases(2)}},
        {"skills/tea/evals/cases/hot.json": cases(1), "skills/tea/evals/cases/iced.json": cases(2)},
    ],
)
def test_the_parts_of_a_suite_are_read_as_one(repo, files):
    for name, content in files.items():
        repo.write(name, content)
    assert repo.counts() == {"skills/coffee": 0, "skills/tea": 2}
    assert not skillbench.validate(repo.root).unused


def test_each_skill_gets_its_own_cases_from_a_folder_that_several_share(repo):
    for number, skill in enumerate(["tea", "coffee", "tea"], 1):
        repo.write(f"eval/all/topic-{number}.json", cases(number, skill=skill)[0])
    assert repo.counts() == {"skills/coffee": 1, "skills/tea": 2}


def test_files_that_are_named_after_different_skills_stay_apart(repo):
    repo.write("evals/tea.json", cases(1)[0])
    repo.write("evals/coffee.json", cases(2)[0])
    assert repo.counts() == {"skills/coffee": 1, "skills/tea": 1}


@pytest.mark.parametrize(
    "files",
    [
        {"quick.json": cases(1, 2), "full.json": cases(3, 4)},
        {"hot.json": cases(1)[0], "hot-v2.json": cases(2)[0]},
        {"01-draft.json": cases(1, 2), "02-final.json": cases(2, 3)},
    ],
)
def test_rivals_in_one_folder_are_named_and_not_joined(repo, files):
    for name, content in files.items():
        repo.write(f"evals/tea/{name}", content)
    (error,) = skillbench.validate(repo.root / "skills/tea").skills[0].errors
    assert all(name in error for name in files)


@pytest.mark.parametrize("broken", ['{"prompt": ', {"promt": "Brew.", "assertions": ["Is hot"]}])
def test_a_broken_file_among_the_parts_is_an_error(repo, broken):
    for name, content in {"a": cases(1)[0], "b": cases(2)[0], "broken": broken}.items():
        repo.write(f"evals/tea/{name}.json", content)
    (error,) = skillbench.validate(repo.root / "skills/tea").skills[0].errors
    assert "broken.json" in error


def test_a_suite_in_parts_is_run_and_a_gate_notices_a_change_to_one(world, repo):
    for number in (1, 2):
        repo.write(f"evals/tea/topic-{number}.json", cases(number)[0])
    repo.commit()
    (benchmark,) = world.run(repo.root / "skills/tea").benchmarks
    assert benchmark.metadata.evals_run == ("topic-1", "topic-2")
    repo.write("evals/tea/topic-2.json", cases(3)[0])
    result = world.cli("run", str(repo.root), "--model", MODEL, "--gate", "--changed-since", "main")
    assert "fact-2-2" in result.output


@pytest.mark.parametrize("command", [["validate"], ["run", "--model", MODEL]])
def test_a_warning_that_skills_share_is_given_once_with_a_count(world, repo, command):
    repo.write("skills/tea/evals/evals.json", cases(1, 2, history="x"))
    repo.write("skills/coffee/evals/evals.json", cases(3, history="x", weight=2))
    output = " ".join(world.cli(*command, str(repo.root)).output.split())
    assert output.count("`history` looks like input") == 1
    assert "2 skills (" in output
    assert "evals.json: [0]: `weight` has no effect" in output


@pytest.mark.parametrize(
    "place", ["skills/tea/evaluation.json", "skills/tea/test-prompts.json", "evals/kit/kit-tea-eval.json"]
)
def test_a_suite_is_found_under_a_name_of_its_authors_choosing_and_is_withheld(repo, place):
    repo.write(place, {"test_cases": cases(1, 2)})
    assert repo.counts() == {"skills/coffee": 0, "skills/tea": 2}
    assert list(read_skill(repo.root / "skills/tea").files) == ["SKILL.md"]


def test_a_suite_that_holds_the_path_of_one_skill_is_for_that_skill(repo):
    repo.write("quality/hot/evals.json", {"under_test": "skills/tea/SKILL.md", "evals": cases(1)})
    assert repo.counts() == {"skills/coffee": 0, "skills/tea": 1}


def test_a_suite_that_names_its_plugin_measures_all_its_skills(repo):
    repo.write(".claude-plugin/plugin.json", {"name": "kitchen"})
    repo.write("tests/evals/all.json", {"skill_name": "kitchen", "evals": cases(1)})
    assert repo.counts() == {".": 1}


def test_each_case_may_have_a_folder_with_its_own_files(repo):
    for name in ("hot", "iced"):
        repo.write(f"skills/tea/evals/{name}/eval.json", cases(1, files=["given/stock.txt"], id=name)[0])
        repo.write(f"skills/tea/evals/{name}/given/stock.txt", name)
    read = read_suite(read_skill(repo.root / "skills/tea"))
    assert [(case.id, file.path, file.text) for case in read.cases for file in case.files] == [
        ("hot", "given/stock.txt", "hot"),
        ("iced", "given/stock.txt", "iced"),
    ]


def test_a_skill_at_the_top_with_no_evals_leads_to_the_skills_that_have_some(repo, world):
    repo.write("SKILL.md", "---\nname: repo\ndescription: Routes.\n---\nAsk the others.")
    repo.write("skills/tea/evals/evals.json", cases(1, 2))
    assert repo.counts() == {".": 0, "skills/coffee": 0, "skills/tea": 2}
    (benchmark,) = world.run(repo.root, runs=1, evals=repo.write("own.json", cases(1))).benchmarks
    assert benchmark.metadata.skill_name == "repo"


@pytest.mark.parametrize(
    ("place", "content"),
    [
        ("skills/tea/evals/evals.json", [{"query": "Tea?", "should_trigger": True}]),
        ("skills/tea/evals/cases.json", [{"prompt": "Tea?", "should_trigger": True}]),
        ("skills/tea/eval.yaml", "scenarios:\n- {input: 'Tea?', expect_activation: true}"),
        ("tests/activation/tea.json", [{"prompt": "Tea?", "expected_skill": "tea"}]),
        ("evals/promptfooconfig.yaml", {"tests": [{"vars": {"prompt": "Tea?"}, "assert": [ROUTES_TO_TEA]}]}),
    ],
)
def test_queries_alone_are_no_suite_and_do_not_stop_the_other_skills(repo, place, content):
    repo.write(place, content)
    assert repo.counts() == {"skills/coffee": 0, "skills/tea": 0}
    assert read_queries(read_skill(repo.root / "skills/tea")) == (Query("Tea?", should_trigger=True),)


@pytest.mark.parametrize(
    ("place", "content"),
    [
        ("evals/tea/agent.json", {"messages": [{"role": "system", "content": "Be brief."}]}),
        ("evals/tea/routes.json", [{"task": "Find the kettle", "symbol": "Kettle"}]),
        ("evals/TEMPLATE.json", cases(1)),
        ("skills/tea/examples/evals.json", cases(1)),
    ],
)
def test_what_merely_holds_a_prompt_is_not_run(repo, place, content):
    repo.write(place, content)
    assert repo.counts() == {"skills/coffee": 0, "skills/tea": 0}


@pytest.mark.parametrize(
    ("place", "content", "reported"),
    [
        ("evals/scenarios/hot/prompt.txt", "Brew.", "evals"),
        ("skills/tea/evaluations/hot.md", "Brew.", "evaluations"),
        ("skills/tea/tests/hot-scenarios.md", "Brew.", "hot-scenarios.md"),
        ("evals/tea/evals.template.json", cases(1), "evals.template.json"),
        ("skills/tea/quiz.json", {"scenarios": cases(1)}, "quiz.json"),
        ("tests/evals/reviewer-agent.json", cases(1), "reviewer-agent.json"),
        ("tests/tasks/hot.yaml", "initial_prompt: Brew.", "hot.yaml"),
        ("evals/tea.json", '{"evals": [', "tea.json"),
        ("skills/coffee/evals/more/cases.json", cases(2), "cases.json"),
    ],
)
def test_evals_that_are_not_read_are_reported(repo, place, content, reported):
    repo.write("skills/coffee/evals/evals.json", cases(1))
    repo.write(place, content)
    assert [path.rpartition("/")[2] for path in skillbench.validate(repo.root).unused] == [reported]


def test_one_case_that_names_a_skill_is_no_rival_to_its_suite(repo):
    repo.write("evals/tea.json", cases(1, 2))
    repo.write("evals/mixed/both.json", cases(3, skills=["tea", "coffee"])[0])
    assert repo.counts()["skills/tea"] == 2


def test_a_case_for_a_skill_that_is_gone_is_named(repo):
    repo.write("evals/evals.json", [*cases(1, skill="tea"), *cases(2, skill="cocoa")])
    assert "no skill of this project" in str(skillbench.validate(repo.root / "skills/tea").skills[0].warnings)


def test_a_misspelt_suite_is_not_taken_for_trigger_queries(repo):
    repo.write(
        "skills/tea/evals/evals.json", [{"prompt": "Brew.", "should_trigger": True, "asertions": ["Hot"]}]
    )
    assert not skillbench.validate(repo.root).ok


@pytest.mark.parametrize(("folder", "subject"), [("evals/tea", "skills/tea"), ("evals/tessl", ".")])
def test_scenarios_of_another_tool_are_found_below_the_evals_folder(repo, folder, subject):
    repo.write(f"{folder}/scenario-0/task.md", "Brew.")
    repo.write(f"{folder}/scenario-0/criteria.json", {"checklist": [{"description": "Is hot"}]})
    repo.write(f"{folder}/instructions.json", {"instructions": [{"instruction": "Warm the pot."}]})
    assert repo.counts()[subject] == 1
    assert not skillbench.validate(repo.root).unused


def test_scenarios_for_something_that_is_no_skill_are_only_reported(repo):
    repo.write("evals/house-rules/scenario-0/task.md", "Brew.")
    repo.write("evals/house-rules/scenario-0/criteria.json", {"checklist": [{"description": "Is hot"}]})
    assert repo.counts() == {"skills/coffee": 0, "skills/tea": 0}
    assert skillbench.validate(repo.root).unused[0].endswith("house-rules")


def test_a_group_of_a_plugins_cases_is_not_run_a_second_time(repo):
    for group in ("tea", "smoke"):
        repo.write(f"evals/{group}/hot/prompt.md", f"Brew {group}.")
        repo.write(f"evals/{group}/hot/graders/hot.md", "---\ntype: llm\n---\nIs hot")
    assert repo.counts() == {".": 2}
    assert not skillbench.validate(repo.root).unused


@pytest.mark.parametrize("folder", ["skills/tea/evals", "evals/workflows/tea"])
@pytest.mark.parametrize("first", ["hot.eval.yaml", "eval.yaml"])
def test_the_files_of_another_tool_in_one_folder_are_one_suite(repo, folder, first):
    for name in (first, "iced.eval.yaml"):
        graders = "[{type: output-contains, config: {substring: tea}}]"
        repo.write(f"{folder}/{name}", f"stimuli:\n- {{prompt: Brew., graders: {graders}}}")
    assert repo.counts() == {"skills/coffee": 0, "skills/tea": 2}


@pytest.mark.parametrize(
    "listed",
    ["evals/files/stock.txt", "old-name/evals/files/stock.txt", {"path": "stock.txt", "purpose": "Stock"}],
)
def test_a_suite_outside_its_skill_finds_the_files_in_its_own_folder(repo, listed):
    repo.write("testing/tea/evals/evals.json", cases(1, files=[listed]))
    repo.write("testing/tea/evals/files/stock.txt", "sencha")
    (case,) = read_suite(read_skill(repo.root / "skills/tea")).cases
    assert [(file.path, file.text) for file in case.files] == [("stock.txt", "sencha")]


def test_assertions_on_cases_that_are_never_graded_make_no_suite(repo):
    repo.write("skills/tea/evals/cases.json", cases(1, 2, should_trigger=False))
    assert repo.counts() == {"skills/coffee": 0, "skills/tea": 0}


def test_a_suite_for_one_copy_of_a_skill_is_a_rival_for_the_other_copies_too(repo):
    repo.skill("dist/drinks/tea")
    repo.write("tests/drinks/tea/evals.json", cases(1))
    repo.write("tests/old/tea/evals.json", cases(2))
    assert "Any of these" in str(skillbench.validate(repo.root / "skills/tea").skills[0].errors)


def test_a_skill_whose_folder_has_the_name_comes_before_a_namesake(repo):
    repo.write("quality/evals/control/SKILL.md", "---\nname: tea\ndescription: A control.\n---\nNothing.")
    repo.write("quality/evals/cases.json", cases(1, skill="tea"))
    assert repo.counts()["skills/tea"] == 1


def test_a_faulty_suite_stops_the_tree_and_the_advice_runs_the_rest(repo, world):
    repo.write("skills/tea/evals/evals.json", cases(1, 2))
    repo.write("skills/coffee/evals/evals.json", cases(3, files=["gone.csv"]))
    result = world.cli("run", "repo", "--model", MODEL)
    assert (result.exit_code, world.server.calls) == (2, [])
    flags = result.output.partition("leave them out with:")[2].split()
    assert world.cli("run", "repo", "--model", MODEL, "--runs", 1, *flags).exit_code == 0


def test_a_reference_that_holds_the_keywords_of_the_evals_is_still_sent(repo):
    repo.write("skills/tea/evals/evals.json", [{"prompt": "Brew.", "must": ["green tea", "warm pot"]}])
    repo.write("skills/tea/references/steps.md", "Put green tea in a warm pot.")
    assert list(read_skill(repo.root / "skills/tea").references) == ["references/steps.md"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("benchmarks/cases/a.json", {"id": "a", "expected": {"must_include": ["Some tea"]}}),
        ("scripts/evals-holdout.json", {"tasks": [{"id": "a", "artifact": "…", "expected_label": "F1"}]}),
        ("skills/tea/tests/pressure-scenario.md", "Ask for tea."),
        ("skills/tea/evals/harbor/brew/task.toml", "version = 1"),
        ("skills/tea/eval.config", {"evals": cases(3)}),
    ],
)
def test_cases_with_no_prompt_that_can_be_read_are_still_reported(repo, name, content):
    repo.write("skills/tea/evals/evals.json", cases(2))
    path = repo.write(name, content)
    assert list(map(os.path.abspath, skillbench.validate(repo.root).unused)) == [str(path)]


@pytest.mark.parametrize("mark", [".claude-plugin/plugin.json", "README.md"])
def test_a_plugin_may_be_called_a_workspace(repo, mark):
    repo.skill("team-workspace/skills/cocoa")
    repo.write(f"team-workspace/{mark}", {})
    repo.write("team-workspace/skills/cocoa/evals/evals.json", cases(2))
    repo.skill("tea-workspace/skill-snapshot")
    assert repo.counts() == {"skills/coffee": 0, "skills/tea": 0, "team-workspace/skills/cocoa": 1}


def test_a_folder_of_evals_is_searched_even_if_it_holds_results(repo):
    repo.write("shop-evals/iteration-1/evals.json", cases(1, skill="coffee"))
    repo.write("shop-evals/tea/evals.json", cases(2, 3))
    repo.write("shop-evals/notes.json", cases(4))
    assert repo.counts() == {"skills/coffee": 0, "skills/tea": 2}
    assert "shop-evals/notes.json" in str(*skillbench.validate(repo.root).unused)


@pytest.mark.parametrize(
    ("files", "unused"),
    [
        ({"skills/tea/references/eval-cases.json": cases(4)}, "skills/tea/references/eval-cases.json"),
        ({f"{home}/a/{name}": TESSL[name] for home in ("evals", "evals-old") for name in TESSL}, "evals-old"),
        (
            {"skills/tea/evals/chains/a.json": {"steps": [{"prompt": "Brew."}]}},
            "skills/tea/evals/chains/a.json",
        ),
        (
            {"evals/hooks.prompts.csv": "prompt,assertion\nDelete it.,A hook stops it"},
            "evals/hooks.prompts.csv",
        ),
    ],
)
def test_a_suite_in_a_side_place_is_reported_and_a_reference_on_evals_is_not(repo, files, unused):
    repo.write("skills/tea/evals/evals.json", cases(2))
    repo.write("skills/tea/references/evals.md", "How to write evals.")
    for name, content in files.items():
        repo.write(name, content)
    found = skillbench.validate(repo.root)
    assert [os.path.relpath(path, repo.root) for path in found.unused] == [unused]


def test_routing_cases_with_a_check_that_is_not_read_do_not_stop_the_other_skills(repo):
    repo.write(
        "skills/tea/evals/evals.json", [{"prompt": "Brew.", "expected_skill": "tea", "expected_mode": "a"}]
    )
    repo.write("skills/coffee/evals/evals.json", cases(3))
    assert repo.counts() == {"skills/coffee": 1, "skills/tea": 0}
    found = skillbench.validate(repo.root)
    assert (len(found.unused), "only trigger queries" in str(found.skills[1].warnings)) == (1, True)


@pytest.mark.parametrize(
    ("names", "is_one_suite"),
    [("green black iced", True), ("green black", False), ("green black holdout", False)],
)
def test_three_files_of_different_tasks_in_a_skills_evals_are_one_suite(repo, names, is_one_suite):
    for number, name in enumerate(names.split()):
        repo.write(f"skills/tea/evals/{name}.json", cases(2 * number, 2 * number + 1))
    (tea,) = skillbench.validate(repo.root / "skills/tea").skills
    assert (tea.cases, "Any of these" in str(tea.errors)) == ((6, False) if is_one_suite else (0, True))


def test_a_runners_settings_with_no_cases_are_no_suite(repo):
    repo.write("evals/promptfooconfig.yaml", "providers: [echo]")
    assert repo.counts() == {"skills/coffee": 0, "skills/tea": 0}


@pytest.mark.parametrize(("other", "is_read"), [({}, True), ({"tests/evals/coffee.json": cases(3)}, False)])
def test_trigger_queries_beside_a_skills_suite_are_its_own_unless_another_has_one_there(repo, other, is_read):
    repo.write("tests/evals/evals.json", {"skill_name": "tea", "evals": cases(2)})
    repo.write("tests/evals/trigger-eval.json", [{"query": "Brew.", "should_trigger": True}])
    for name, content in other.items():
        repo.write(name, content)
    assert bool(queries_of(read_skill(repo.root / "skills/tea"))) == is_read
    assert bool(skillbench.validate(repo.root).unused) != is_read


def test_a_skill_called_evals_has_only_its_own_suite(repo):
    repo.skill("skills/evals")
    repo.write("tests/evals/evals.json", cases(1))
    repo.write("tests/tea/evals.json", cases(2, 3))
    assert repo.counts() == {"skills/coffee": 0, "skills/evals": 1, "skills/tea": 2}


def test_a_plugins_suite_does_not_measure_the_plugins_inside_it(repo):
    repo.skill("modules/bakery/skills/bread")
    for plugin in (".", "modules/bakery"):
        repo.write(f"{plugin}/.claude-plugin/plugin.json", {})
    repo.write("evals/evals.json", cases(2))
    assert [skill.members for skill in skillbench.validate(repo.root).skills if skill.members] == [
        ("coffee", "tea")
    ]


def test_a_plugins_suite_gives_its_skills_their_queries_and_takes_no_input_for_a_skill(repo):
    repo.skill("evals/brew/inputs/skills/cocoa")
    repo.write("evals/brew/prompt.md", "Brew.")
    repo.write("evals/brew/graders/hot.md", "Is hot")
    repo.write("evals/brew/graders/opens.md", "---\ntype: tool_used\ntool: Skill\ninput_match: tea\n---\n")
    (plugin,) = (skill for skill in skillbench.validate(repo.root).skills if skill.members)
    assert plugin.members == ("coffee", "tea")
    queries = [queries_of(read_skill(repo.root / "skills" / name)) for name in plugin.members]
    assert queries == [(), (Query("Brew.", True),)]
