"""Checks on the arguments, the number and the order of calls."""

import pytest

from skillbench.core.errors import InputError
from skillbench.core.exhibit import Exhibit
from skillbench.loading.skills import read_skill
from skillbench.loading.suites import read_suite
from skillbench_providers.types import Step
from tests.world import write_skill

FIND = "mcp__pantry__find"
SCRIPT = """# Don't push yet
cat > notes.md <<'END'
git push
END
echo "git push" && A=1 git -C app commit -m 'Fix it' | cat
bash -c 'git tag v1'"""
STEPS = (
    Step(tool=FIND, arguments={"item": "rice", "kilos": 1.5}, result=""),
    Step(tool="Bash", arguments={"command": SCRIPT}, result=""),
    Step(tool=FIND, arguments={"item": "salt"}, result=""),
)


def read_check(folder, assertion):
    skill = write_skill(folder / "demo", evals=[{"prompt": "Cook.", "assertions": [assertion]}])
    (check,) = read_suite(read_skill(skill)).cases[0].checks
    return check


@pytest.mark.parametrize(
    ("assertion", "passed"),
    [
        ({"type": "tool_called", "tool": FIND, "count": 2}, True),
        ({"type": "tool_called", "tool": FIND, "max": 1}, False),
        ({"type": "tool_used", "tool": FIND, "min": 3}, False),
        ({"type": "tool_used", "tool": "mcp__pantry__buy", "min": 0, "max": 0}, True),
        ({"type": "tool_called", "tool": FIND, "arguments": {"item": "/^ri/", "kilos": 1.5}}, True),
        ({"type": "tool_called", "tool": FIND, "arguments": {"item": "salt", "kilos": "number"}}, False),
        ({"type": "tool_not_called", "tool": FIND, "arguments": {"item": "salt"}}, False),
        ({"type": "tool_called", "tool": FIND, "input_match": '"item":"salt"'}, True),
        ({"type": "command_called", "command": "git commit", "input_match": "Fix it"}, True),
        ({"type": "command_called", "command": "git push"}, False),
        ({"type": "command_order", "before": "git commit", "after": "git tag"}, True),
        ({"type": "command_order", "before": "git tag", "after": "git commit"}, False),
        ({"type": "tool_order", "before": FIND, "after": {"command": "git"}}, True),
        ({"type": "tool_order", "before": {"tool": FIND, "input_match": "salt"}, "after": "Bash"}, False),
        ({"type": "tool_order", "before": FIND, "after": "mcp__pantry__buy"}, False),
    ],
)
async def test_a_check_on_calls_gives_the_right_verdict(tmp_path, assertion, passed):
    finding = await read_check(tmp_path, assertion).run(Exhibit(task="", answer="", steps=STEPS))
    assert finding.passed is passed


@pytest.mark.parametrize(
    "assertion",
    [
        {"type": "tool_called", "tool": FIND, "min": 3, "max": 2},
        {"type": "tool_called", "tool": FIND, "input_match": "("},
        {"type": "tool_called", "tool": FIND, "count": "many"},
        {"type": "tool_order", "before": FIND},
        {"type": "tool_order", "before": FIND, "after": {"tol": "x"}},
    ],
)
def test_a_bad_check_on_calls_is_refused_with_its_place(tmp_path, assertion):
    with pytest.raises(InputError, match=r"evals\[0\]\.assertions\[0\]"):
        read_check(tmp_path, assertion)
