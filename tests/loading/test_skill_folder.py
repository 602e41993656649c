import pytest

from skillbench.loading.frontmatter import spec_violations
from skillbench.loading.skills import find_skills, read_skill


def test_documents_are_references_and_the_rest_are_resources(folder, write):
    for name in [
        "references/deep/x.md",
        "references/deep/README.md",
        "guide.txt",
        "scripts/a.py",
        "lib/b.js",
    ]:
        write(name)
    write("assets/logo.png", b"\x89PNG\0")
    skill = read_skill(folder)
    assert list(skill.references) == ["guide.txt", "references/deep/README.md", "references/deep/x.md"]
    assert list(skill.resources) == ["assets/logo.png", "lib/b.js", "scripts/a.py"]


@pytest.mark.parametrize(
    "name",
    [
        *[".env", "references/.notes.md", "prod.env", "node_modules/a/b.md", "scripts/__pycache__/a.pyc"],
        *["evals/a.md", "eval/a.md", "tests/a.md", "evals.yaml", "trigger-evals.json", "sub/evals/a.md"],
        *[
            "README.md",
            "CHANGELOG.md",
            "LICENSE",
            "benchmark.json",
            "runs/iteration-1/a.md",
            "a-workspace/a.md",
        ],
    ],
)
def test_what_is_not_for_the_agent_is_never_sent(folder, write, name):
    write(name)
    skill = read_skill(folder)
    assert not skill.references
    assert not skill.resources


def test_a_readme_is_sent_if_the_skill_links_to_it_but_the_evals_are_not(folder, write):
    write("SKILL.md", "See [this](README.md#top), [that](evals/a.md) and [more](gone.md). `[x](y)`")
    write("README.md")
    write("evals/a.md")
    skill = read_skill(folder)
    assert list(skill.references) == ["README.md"]
    assert [warning.message for warning in skill.warnings if not warning.place] == [
        "evals/a.md is linked, but is not sent as part of the skill.",
        "The link to gone.md is dead.",
    ]


def test_the_folder_of_evals_given_by_name_is_left_out(folder, write):
    write("quiz/answers.md")
    assert not read_skill(folder, without=write("quiz/cases.json")).references


@pytest.mark.parametrize(
    ("target", "cause"),
    [("../../../outside.md", "outside the project"), ("evals/a.md", "never sent"), ("../../.env", "secrets")],
)
def test_a_link_cannot_bring_in_what_is_withheld(folder, write, refusal, target, cause):
    (folder / "notes.md").symlink_to(write(target))
    assert cause in refusal(read_skill, folder)


def test_a_link_inside_the_project_is_followed_but_not_in_circles(folder, write):
    (folder / "references").symlink_to(write("../../shared/a.md").parent)
    (folder / "again").symlink_to(folder)
    assert list(read_skill(folder).references) == ["references/a.md"]


@pytest.mark.parametrize(
    "written",
    [
        "Use when: tea",
        '"Use when: tea"',
        ">\n  Use when:\n  tea",
        "Use when:\n  tea",
        ">-\n  Use when: tea\nx: a: b",
    ],
)
def test_frontmatter_is_read_as_leniently_as_agents_read_it(folder, write, written):
    write("SKILL.md", f"---\nname: tea-notes\ndescription: {written}\n---\nSteep.")
    assert read_skill(folder).description == "Use when: tea"


def test_a_bom_and_crlf_make_no_difference(folder, write):
    files = {
        "SKILL.md": "---\nname: thé\n---\n茶\n",
        "references/thé vert.md": "a\nb",
        "scripts/a.sh": "a\nb",
    }
    for name, text in files.items():
        write(name, text)
    plain = read_skill(folder)
    for name, text in files.items():
        write(name, "\ufeff" + text.replace("\n", "\r\n"))
    assert read_skill(folder) == plain


def test_another_markdown_file_is_a_skill_that_shares_the_files_of_one_beside_it(folder, write):
    write("references/a.md")
    write("SKILL.old.md")
    variant = read_skill(write("variant-a.md"))
    assert (variant.name, list(variant.references)) == ("variant-a", ["references/a.md"])
    write("drafts/c.md")
    assert read_skill(write("drafts/b.md")).references == {}


@pytest.mark.parametrize(
    ("content", "cause"), [(b"th\xe9", "not UTF-8"), ("", "empty"), ("a" * 2_000_001, "limit")], ids=range(3)
)
def test_an_unreadable_skill_is_refused(folder, write, refusal, content, cause):
    write("SKILL.md", content)
    assert cause in refusal(read_skill, folder)


def test_each_broken_rule_of_the_specification_is_named(folder, write):
    assert spec_violations(read_skill(folder)) == []
    write("SKILL.md", f"---\nname: Tea--Notes\ncompatibility: {'a' * 501}\n---\n")
    assert len(spec_violations(read_skill(folder))) == 4


def test_a_tree_yields_its_skills_and_not_their_copies(folder, write):
    root = folder.parents[1]
    wanted = [".agents/skills/a", ".claude/skills/b", "skills/google-workspace", "skills/tea-notes"]
    copies = [
        "skills/a-workspace/old",
        "runs/iteration-1/a",
        "node_modules/a",
        "skills/tea-notes/evals/a",
        "env/a",
    ]
    for name in wanted + copies:
        write(root / name / "SKILL.md")
    write(root / "env/pyvenv.cfg")
    (root / "skills/twin").symlink_to(folder)
    assert find_skills([root, folder]) == [root / name for name in wanted]


def test_a_path_without_skills_is_refused(write, refusal):
    assert "No skill" in refusal(find_skills, [write("../empty/a.txt").parent])
