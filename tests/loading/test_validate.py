import os
import subprocess
import sys

import pytest

from skillbench.commands.validate import validate
from tests.planning.test_gate import git
from tests.world import MODEL

CASE = {"prompt": "Brew.", "assertions": ["Is hot", "Is green"]}


def test_a_sound_skill_is_counted_without_remarks(folder, write):
    write("evals/evals.json", [CASE, CASE, {"prompt": "Pour.", "expected_output": "Tea"}])
    (skill,) = validate(str(folder)).skills
    assert (skill.cases, skill.assertions, skill.implied_assertions) == (3, 4, 1)
    assert skill.errors == skill.warnings == ()


def test_missing_evals_are_an_error_only_for_a_skill_that_was_named(folder):
    assert validate(folder.parent).ok
    assert not validate(folder).ok


def test_a_broken_skill_hides_neither_its_evals_nor_its_neighbours(folder, write):
    write("SKILL.md", b"\xff")
    write("evals/evals.json", "{")
    write("../other/SKILL.md")
    assert [len(skill.errors) for skill in validate(folder.parent).skills] == [0, 2]


def test_a_weak_suite_gets_warnings(folder, write):
    write("evals/evals.json", [{**CASE, "prompt": "Use tea-notes."}])
    naming, small = validate(folder).skills[0].warnings
    assert "names the skill" in naming
    assert "Too few cases" in small


def test_the_locale_makes_no_difference(folder, write):
    write("references/thé vert.md", "茶")
    write("evals/files/chá 1.txt", "茶")
    write("evals/evals.json", [{**CASE, "files": ["files/chá 1.txt"]}])
    script = (
        "import pathlib; from skillbench.loading import skills, suites;"
        "skill = skills.read_skill(pathlib.Path());"
        "print(skill.digest, ascii(suites.read_suite(skill).cases))"
    )
    locales = [{"PYTHONUTF8": "1"}, {"PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "LC_ALL": "C"}]
    utf8, ascii_only = (
        subprocess.check_output([sys.executable, "-c", script], cwd=folder, env=os.environ | locale)
        for locale in locales
    )
    assert utf8 == ascii_only


@pytest.mark.parametrize(
    "command",
    [
        ["validate", "."],
        ["package", "茶"],
        ["run", ".", "--model", MODEL, "--runs", "1", "--ids", "一", "--tools", "none"],
        ["run", "茶", "--model", MODEL, "--runs", "1", "--task", "泡茶"],
        ["run", ".", "--model", MODEL, "--exclude", "茶", "--changed-since", "main", "--summary", "out.md"],
    ],
)
def test_names_that_are_not_ascii_work_in_an_ascii_locale(world, command):
    skill = world.skill("茶", evals=[{**CASE, "id": "一", "files": ["evals/表.csv"]}])
    (skill / "evals/表.csv").write_text("1")
    git("init", "-b", "main")
    git("commit", "--allow-empty", "-m", "Start")
    ascii_only = {"PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "LC_ALL": "C"}
    process = world.spawn(*command, env=os.environ | ascii_only)
    _, errors = process.communicate()
    assert process.returncode == 0, errors
