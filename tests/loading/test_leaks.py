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
