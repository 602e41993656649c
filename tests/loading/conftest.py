import json

import pytest

from skillbench.core.errors import InputError
from skillbench.loading.skills import read_skill
from skillbench.loading.suites import read_suite


@pytest.fixture
def folder(tmp_path):
    """A skill in a git repository."""
    (tmp_path / "repo/.git").mkdir(parents=True)
    folder = tmp_path / "repo/skills/tea-notes"
    folder.mkdir(parents=True)
    (folder / "SKILL.md").write_text("---\nname: tea-notes\ndescription: Brews tea.\n---\nSteep briefly.\n")
    return folder


@pytest.fixture
def write(folder):
    """Write bytes, text or JSON at a path relative to the skill."""

    def write(name, content="text"):
        if not isinstance(content, str | bytes):
            content = json.dumps(content)
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def suite(folder, write):
    def suite(document, name="evals/evals.json"):
        write(name, document)
        return read_suite(read_skill(folder))

    return suite


@pytest.fixture
def case(suite):
    return lambda **fields: suite([{"prompt": "Brew.", **fields}]).cases[0]


@pytest.fixture
def refusal():
    """The message with which a call is refused."""

    def refusal(function, *args, **kwargs):
        with pytest.raises(InputError) as raised:
            function(*args, **kwargs)
        assert all(problem.file and problem.mend for problem in raised.value.problems)
        return str(raised.value)

    return refusal
