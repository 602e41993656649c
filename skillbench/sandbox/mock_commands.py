"""Writes the programs that stand in for commands such as `gh`."""

import json
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

from skillbench.core.mocks import CommandResponse, MockCommand
from skillbench.sandbox.scratch import temporary_folder
from skillbench_prompts import render

SHIM = Path(__file__).with_name("mock_shim.py")
TRACE_VARIABLE = "COMMAND_TRACE"
TRACE_FILE = "/tmp/.commands"


@contextmanager
def staged_commands(commands: Sequence[MockCommand]) -> Iterator[Path | None]:
    """Yield a folder with one program for each command, for the front of `PATH`. With none, yield None."""
    if not commands:
        yield None
        return
    with temporary_folder() as folder:
        for command in commands:
            _write_shim(command, folder)
        yield folder


def with_trace(script: str) -> str:
    """Make a script list the mock commands that it ran, after its output.

    The list then lies in the transcript, and includes the calls that loops and other scripts made.
    """
    return (
        f"{TRACE_VARIABLE}={TRACE_FILE} bash -c {shlex.quote(script)}\n"
        f'code=$?; [ -s {TRACE_FILE} ] && printf "\\n%s\\n" "$(<{TRACE_FILE})"; exit $code'
    )


def traced_commands(result: str) -> list[list[str]]:
    """Read back the words of each command that `with_trace` listed."""
    before, after = map(re.escape, _trace_line().split("%s"))
    lines = re.findall(
        rf'^{before}(\["(?:[^"\\]|\\["\\bfnrt]|\\u[0-9a-f]{{4}}|", ")*"\]){after}$', result, re.MULTILINE
    )
    return [json.loads(line, strict=False) for line in lines]


def _trace_line() -> str:
    return render("mock_messages", kind="ran", line="%s")


def _write_shim(command: MockCommand, folder: Path) -> None:
    refusal = render("mock_messages", kind="no_command_response", name=command.name)
    responses = [*command.responses, CommandResponse(stderr=f"{refusal}\n", exit_code=1)]
    mock = {
        "responses": [asdict(response) for response in responses],
        "trace_variable": TRACE_VARIABLE,
        "trace_line": _trace_line(),
    }
    (folder / f".{command.name}.json").write_text(json.dumps(mock), encoding="utf-8")
    program = folder / command.name
    program.write_bytes(b"#!/usr/bin/env python3\n" + SHIM.read_bytes())
    program.chmod(0o755)
