import errno
import json
import subprocess
import sys

import pytest

import skillbench
from skillbench.core.errors import InputError, ProblemWithCommand


@pytest.fixture
def failing(world, monkeypatch):
    """Return a function that runs a command in which the library raises an error."""

    def run(error, *arguments):
        def fail(*_, **__):
            raise error

        monkeypatch.setattr(skillbench, "run", fail)
        monkeypatch.setattr(sys, "argv", ["skillbench", "run", *arguments])
        return world.cli("run", *arguments)

    return run


@pytest.mark.parametrize(
    "error", [KeyError("boom"), ExceptionGroup("boom", [ValueError()]), GeneratorExit("boom")]
)
def test_a_crash_has_a_traceback_valid_json_and_its_own_exit_code(failing, error):
    result = failing(error, "demo", "--json")
    assert result.exit_code == 4
    assert "Traceback" in result.stderr
    assert "boom" in json.loads(result.stdout)["errors"][0]


def test_a_crash_before_any_command_begins_has_the_same_exit_code():
    program = "import sys; sys.modules['skillbench.cli.app'] = None; import skillbench.__main__"
    result = subprocess.run([sys.executable, "-c", program, "run", "--json"], capture_output=True)
    assert result.returncode == 4
    assert "ModuleNotFoundError" in json.loads(result.stdout)["errors"][0]


@pytest.mark.parametrize("wrapped", [False, True])
def test_running_out_of_open_files_is_named(failing, wrapped):
    error = OSError(errno.EMFILE, "Too many open files", "innocent.json")
    if wrapped:
        cause = error
        error = RuntimeError("innocent")
        error.__cause__ = cause
    result = failing(error, "demo")
    assert result.exit_code == 2
    assert "ulimit -n" in result.stderr
    assert "innocent" not in result.stderr


@pytest.mark.parametrize(
    ("typed", "suggested"),
    [
        ("demo", "demo --model m --grader g"),
        ("demo --model a --model=b --runs 2 --grader c", "demo --runs 2 --model m --grader g"),
        ("--grader=c -- demo", "--model m --grader g -- demo"),
    ],
)
def test_a_suggested_command_replaces_the_users_options(failing, typed, suggested):
    problem = ProblemWithCommand("No key.", options={"model": "m", "grader": "g"})
    assert f"  skillbench run {suggested}\n" in failing(InputError(problem), *typed.split()).stderr


@pytest.mark.skipif(sys.platform == "win32", reason="A closed pipe is another error there")
@pytest.mark.parametrize("options", [[], ["--json"]])
def test_a_reader_that_leaves_early_does_not_change_the_exit_code(world, options):
    with world.spawn("validate", world.skill(), *options) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == ("", 0)
