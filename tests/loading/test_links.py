"""Files that a skill links to elsewhere in its project are part of it."""

import subprocess

import pytest

from skillbench.loading.revisions import read_revision
from skillbench.loading.skills import read_skill


@pytest.fixture
def project(tmp_path):
    """Write files into a project, and return its skill `tea`."""

    def write(body, files):
        for name, text in {
            "skills/tea/SKILL.md": f"---\nname: tea\ndescription: Tea.\n---\n{body}",
            **files,
        }.items():
            (tmp_path / "repo" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "repo" / name).write_text(text, encoding="utf-8")
        (tmp_path / "repo/skillbench.toml").touch()
        return read_skill(tmp_path / "repo/skills/tea")

    return write


@pytest.mark.parametrize(
    "written",
    [
        "See [it](../common/temps.md#green).",
        "Read `../common/temps.md` first.",
        "Read @./../common/temps.md.",
        "cat ${CLAUDE_PLUGIN_ROOT}/skills/common/temps.md",
        'cat "${CLAUDE_SKILL_DIR}"/../common/temps.md',
    ],
)
def test_a_linked_file_is_sent_at_the_path_that_the_model_is_told(project, written):
    skill = project(written, {"skills/common/temps.md": "80"})
    assert skill.references == {"_project/skills/common/temps.md": "80"}
    assert "/skill/_project/skills/common/temps.md" in skill.document("SKILL.md")
    assert not skill.warnings


def test_a_chain_of_links_is_followed_but_not_through_another_skill(project):
    files = {
        "a.md": "[b](b.md) [c](skills/c/SKILL.md)",
        "b.md": "[a](a.md)",
        "skills/c/SKILL.md": "[d](d.md)",
    }
    skill = project("[a](../../a.md)", files | {"skills/c/d.md": "d"})
    assert list(skill.references) == ["_project/a.md", "_project/b.md", "_project/skills/c/SKILL.md"]


@pytest.mark.parametrize(
    "name",
    [
        ".env",
        ".claude/settings.json",
        "secrets.yaml",
        "skills/c/evals/a.md",
        "x-workspace/a.md",
        "benchmark.md",
        "../out.md",
    ],
)
def test_secrets_evals_results_and_outside_files_are_not_sent(project, name):
    skill = project(f"[it](../../{name})", {name: "private"})
    assert list(skill.files) == ["SKILL.md"]
    assert "is linked, but is not sent" in skill.warnings[0].message


def test_rules_in_an_agents_folder_are_sent(project):
    skill = project("[it](../../.claude/rules/a.md)", {".claude/rules/a.md": "80"})
    assert skill.references == {"_project/.claude/rules/a.md": "80"}


def test_a_plugins_script_comes_with_its_neighbours(project):
    body = "${CLAUDE_PLUGIN_ROOT}/scripts/a.py ${CLAUDE_PLUGIN_ROOT}/skills/tea/b.sh ${CLAUDE_SKILL_DIR}"
    skill = project(body, {"scripts/a.py": "import util", "scripts/util.py": ""})
    assert skill.document("SKILL.md").endswith("/skill/_project/scripts/a.py /skill/b.sh /skill")
    assert list(skill.resources) == ["_project/scripts/a.py", "_project/scripts/util.py"]
    assert skill.has_scripts


def test_example_paths_are_neither_followed_nor_called_dead(project):
    skill = project("Run `cd ../../app`, and write `references/x.md` or `../y.md`.", {"app/a.md": "a"})
    assert (skill.document("SKILL.md"), skill.paths, skill.warnings) == (skill.text, [], ())


def test_the_old_revision_has_the_linked_file_as_it_was(project, tmp_path):
    before = project("[it](../common/temps.md)", {"skills/common/temps.md": "80"})
    for command in ("init", "add .", "-c user.name=a -c user.email=a@example.com commit -m first"):
        subprocess.run(["git", *command.split()], cwd=tmp_path / "repo", check=True, capture_output=True)
    after = project("[it](../common/temps.md)", {"skills/common/temps.md": "100"})
    assert read_revision(after, "HEAD").skill.digest == before.digest != after.digest
