"""When a model cannot be called, the message gives a command that works."""

import shlex
from unittest.mock import patch

import pytest

from tests.standin import Fault
from tests.world import GRADER_ID, MODEL


def follow_the_advice(world, *arguments):
    with patch("sys.argv", ["skillbench", *map(str, arguments)]):  # The advice is built from it.
        refused = world.cli(*arguments)
    assert refused.exit_code == 2, refused.stderr
    (command,) = (line for line in refused.stderr.splitlines() if line.startswith("  skillbench "))
    return world.cli(*shlex.split(command)[1:])


@pytest.mark.parametrize("how", ["retired", "closed to new accounts"])
def test_a_default_grader_that_is_gone(world, how):
    if how == "retired":
        world.server.retired_models = {GRADER_ID}
    else:
        world.server.brain = lambda call: (
            Fault("unknown_model") if call.model == GRADER_ID else world.brain(call)
        )
    assert follow_the_advice(world, "run", world.skill(), "--model", MODEL, "--runs", 1).exit_code == 0


@pytest.mark.parametrize("other_key", ["OPENAI_API_KEY", "GEMINI_API_KEY"])
def test_a_user_with_only_another_providers_key(world, monkeypatch, other_key):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.delenv(other_key)
    assert follow_the_advice(world, "run", world.skill(), "--model", MODEL, "--runs", 1).exit_code == 0


def test_a_user_with_no_key_is_told_of_the_subscription_route(world, monkeypatch):
    for key in ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY"):
        monkeypatch.delenv(key)
    result = world.cli("run", world.skill(), "--model", MODEL)
    assert result.exit_code == 2
    assert "--model claude-code/" in result.stderr
