"""Results and assertions stay out of a skill, whatever the file that holds them is called."""

import json
import shutil
import zipfile

import pytest

import skillbench
from skillbench.loading.skills import read_skill
from tests.planning.test_gate import git
from tests.world import MODEL, facts

ASSERTIONS = [f"States {fact}" for fact in facts(4, (1, 2, 3, 4))]


@pytest.mark.parametrize("lang", ["en", "pt-BR"])
def test_a_report_of_any_format_in_the_skills_folder_changes_nothing(world, lang):
    skill = world.skill()
    before = read_skill(skill).digest
    printed = world.cli("run", skill, "--model", MODEL, "--lang", lang).stdout
    (skill / "terminal.txt").write_text(printed, encoding="utf-16")
    for form in ("md", "summary", "html", "json", "csv", "junit"):
        report = world.cli("report", "demo-workspace", "--format", form, "--lang", lang).stdout
        (skill / f"notes.{form}").write_text(report, encoding="utf-8")
    shutil.rmtree(skill / "evals")  # So that they are known as reports, and not by their assertions.
    read = read_skill(skill)
    assert (read.references, read.resources, read.digest) == ({}, {}, before)
    assert "notes.md holds the results of a benchmark" in str(read.warnings)
    assert zipfile.ZipFile(skillbench.package(skill)).namelist() == ["demo/SKILL.md"]


@pytest.mark.parametrize(
    "text", ["\n".join(f"- **{each}**" for each in ASSERTIONS[:9]), json.dumps("\n".join(ASSERTIONS))]
)
def test_a_file_that_quotes_most_assertions_is_withheld(world, text):
    skill = world.skill()
    (skill / "checklist.md").write_text(text)
    assert world.benchmark(skill, runs=1).lift.estimate == 0.5


def test_a_reference_that_shares_a_few_assertions_is_sent(world):
    skill = world.skill()
    (skill / "checklist.md").write_text("\n".join(ASSERTIONS[:8]))
    assert list(read_skill(skill).references) == ["checklist.md"]


def test_a_baseline_or_a_variant_is_not_sent_the_assertions_either(world):
    skill = world.skill()
    (skill / "checklist.md").write_text("\n".join(ASSERTIONS))
    git("init", "-b", "main")
    git("add", ".")
    git("commit", "-m", "Skill")
    other = shutil.copytree(skill, world.folder / "other", ignore=shutil.ignore_patterns("evals"))
    world.run(skill, baseline="git:main", runs=1)
    world.run(skill, baseline=other, runs=1)
    skillbench.compare([skill, other], model=MODEL, runs=1)
    assert world.calls("answer")
    assert not any("States" in call.system for call in world.calls("answer"))


def test_an_old_version_is_not_sent_assertions_that_were_added_since(world):
    skill = world.skill(evals=[{"prompt": "Brew.", "assertions": ["Is hot"]}])
    (skill / "checklist.md").write_text("\n".join(ASSERTIONS))
    git("init", "-b", "main")
    git("add", ".")
    git("commit", "-m", "Skill")
    assert world.benchmark(world.skill(), baseline="git:main", runs=1).lift.estimate == 0


def second_suite(prompt):
    return json.dumps([{"id": 1, "prompt": prompt, "expected_output": "It rinses the leaves."}])


@pytest.mark.parametrize(
    "files",
    [
        {"test-prompts.json": second_suite("How do I brew oolong?")},
        {"references/pressure-scenarios.md": "# pressure-scenarios\nAsk for oolong. It should rinse it."},
        {"deploy/TEST_PROMPTS.md": "Ask for oolong. It should rinse it."},
        {"scripts/grade.py": "assert 'rinse' in answer"},
        {"scenarios/basic.json": second_suite("How do I brew oolong?")},
        {"references/golden.json": second_suite("Tell me about topic 2.")},
        {"data/rows.csv": "prompt,assertion 1\nTell me about topic 2.,It rinses the leaves\n"},
        {"promptfooconfig.yaml": "tests: [{vars: {prompt: Hi}, assert: [{type: contains, value: rinses}]}]"},
        {
            "waza/eval.yaml": "skill: demo\ntasks: [tasks/*.yaml]",
            "waza/tasks/a.yaml": "id: a\ninputs: {prompt: Hi}\nexpected: {output_contains: [rinses]}",
        },
    ],
    ids=lambda files: next(iter(files)),
)
def test_a_second_suite_in_the_skills_folder_is_withheld(world, files):
    skill = world.skill()
    for name, text in files.items():
        (skill / name).parent.mkdir(exist_ok=True)
        (skill / name).write_text(text)
    read = read_skill(skill)
    assert read.paths == []
    assert sum("holds evals, so it is not sent" in str(each) for each in read.warnings) == 1
    assert zipfile.ZipFile(skillbench.package(skill)).namelist() == ["demo/SKILL.md"]


@pytest.mark.parametrize(("prompt", "is_sent"), [("Brew oolong.", True), ("Tell me about topic 2.", False)])
def test_a_suite_that_the_skill_names_is_sent_unless_it_has_the_same_prompts(world, prompt, is_sent):
    skill = world.skill(body="Write tests like those in test-prompts.json.")
    (skill / "test-prompts.json").write_text(second_suite(prompt))
    assert bool(read_skill(skill).paths) == is_sent


def test_prose_and_scripts_that_the_skill_names_are_sent_whatever_they_are_called(world):
    skill = world.skill(body="Copy test-prompts.md, and then run `python -m grade`.")
    (skill / "test-prompts.md").write_text("A template.")
    (skill / "grade.py").write_text("print(1)")
    assert sorted(read_skill(skill).paths) == ["grade.py", "test-prompts.md"]


def test_data_that_holds_a_prompt_and_no_answer_is_sent(world):
    skill = world.skill()
    (skill / "phrases.json").write_text(json.dumps({"greetings": ["Tell me about topic 2."]}))
    assert read_skill(skill).paths == ["phrases.json"]
