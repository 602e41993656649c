"""The manual's examples run, and its links lead somewhere."""

import itertools
import json
import re
import shlex
import shutil
from pathlib import Path

import pytest

import skillbench
from tests import reference
from tests.planning.test_gate import git
from tests.standin import Say
from tests.world import role

ROOT = Path(__file__).parents[1]
SERIAL = itertools.count()
PAGES = [ROOT / "README.md", ROOT / "skills/skillbench/SKILL.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(encoding="utf-8"), re.M | re.S)


def instance(schema, place=0):
    """The plainest reply that fits a schema."""
    if "enum" in schema:
        return schema["enum"][place % len(schema["enum"])]
    if schema["type"] == "array":
        fields = schema["items"].get("properties", {})
        ids = (fields.get("id") or fields.get("number") or {}).get("enum")
        count = (
            len(ids) if ids else 0 if fields.keys() & {"number", "file"} or "integer" in str(schema) else 3
        )
        return [instance(schema["items"], place) for place in range(count)]
    if schema["type"] == "object":
        return {
            name: instance(part, place if name in ("id", "number") else 0)
            for name, part in schema["properties"].items()
        }
    return {"string": f"Text {next(SERIAL)}.", "boolean": False}.get(schema["type"], 1)


@pytest.fixture
def clone(world):
    def brain(call):
        if role(call) != "answer":
            return json.dumps(instance(call.schema))
        return (
            Say(tool_calls=[("open_skill", {"name": "release-notes"})])
            if "open_skill" in call.tools
            else "Version 3.0.0."
        )

    world.server.brain = brain
    shutil.copytree(
        ROOT / "examples", world.folder / "examples", ignore=shutil.ignore_patterns("*-workspace")
    )
    git("init")
    git("add", ".")
    git("commit", "-m", "Examples")
    return world


def test_the_guide_runs_from_top_to_bottom(clone):
    commands = [shlex.split(line) for block in blocks("docs/guide.md", "sh") for line in block.splitlines()]
    assert len(commands) > 15
    for _, *arguments in commands:
        result = clone.cli(*arguments)
        assert result.exit_code == 0, result.output


@pytest.mark.parametrize("code", blocks("docs/python.md", "python"), ids=itertools.count())
def test_the_python_examples_run(clone, capsys, code):
    names = {}
    exec(code, names)
    if "def test_" in code:  # The simulated model learns nothing from this skill.
        with pytest.raises(skillbench.GateError, match="lift is below"):
            names["test_the_skill_helps"]()
    else:
        assert capsys.readouterr().out


def test_the_settings_example_is_accepted(clone):
    (clone.folder / "skillbench.toml").write_text(blocks("docs/providers.md", "toml")[0])
    assert skillbench.estimate("examples/release-notes").usd.expected > 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_flag_of_a_command_exists_and_every_link_leads_somewhere(page):
    text = page.read_text(encoding="utf-8")
    for name, command in reference.commands():
        known = {spelling for option in command.params for spelling in option.opts + option.secondary_opts}
        for rest in re.findall(rf"{name} ([^`\n]*)", text):
            assert set(re.findall(r"--[\w-]+", rest)) <= known | {"--help"}, rest
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", text):
        assert (page.parent / target).exists(), target


def test_the_reference_is_current():
    assert reference.FILE.read_text(encoding="utf-8") == reference.reference()


def test_the_skills_that_we_ship_are_valid():
    found = skillbench.validate([ROOT / "examples", ROOT / "skills"]).skills
    assert [(skill.errors, skill.warnings) for skill in found] == [((), ())] * 6


def test_every_public_name_can_be_imported():
    homes = [name for names in skillbench._NAMES_BY_MODULE.values() for name in names.split()]
    assert sorted(homes) == sorted(skillbench.__all__)
    assert all(callable(getattr(skillbench, name)) for name in homes)
