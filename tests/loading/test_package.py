import pytest

import skillbench

VALID = "name: tea-notes\ndescription: Brews tea."


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("---\nname: tea-notes\ndescription: Use when: tea\n---\n", "line 3: Not valid YAML"),
        (f"---\n{VALID}\nname: tea-notes\n---\n", "duplicate"),
        (f"---\n{VALID}\nversion: 2\n---\n", "'version' is not in the"),
        (f"---\n{VALID}\nmetadata: none\n---\n", "`metadata` has the wrong type"),
        ("---\nname: tea-notes\ndescription: [draft]\n---\n", "`description` has the wrong type"),
        (f"\n---\n{VALID}\n---\n", "does not start with frontmatter"),
    ],
)
def test_frontmatter_that_a_strict_reader_refuses_is_not_packaged(
    folder, write, refusal, tmp_path, text, cause
):
    write("SKILL.md", text)
    assert cause in refusal(skillbench.package, folder, output=tmp_path)
    assert not list(tmp_path.glob("*.skill"))


def test_every_field_of_the_specification_is_packaged(folder, write, tmp_path):
    fields = "license: MIT\ncompatibility: Any\nallowed-tools: Read\nmetadata:\n  version: 2"
    write("SKILL.md", f"---\n{VALID}\n{fields}\n---\nSteep.")
    assert skillbench.package(folder, output=tmp_path).is_file()
