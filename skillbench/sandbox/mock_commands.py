"""Writes the programs that stand in for commands such as `gh`."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

from skillbench.core.mocks import CommandResponse, MockCommand
from skillbench.sandbox.scratch import temporary_folder
from skillbench_prompts import render

SHIM = Path(__file__).with_name("mock_shim.py")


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


def _write_shim(command: MockCommand, folder: Path) -> None:
    refusal = render("mock_messages", kind="no_command_response", name=command.name)
    responses = [*command.responses, CommandResponse(stderr=f"{refusal}\n", exit_code=1)]
    mock = {"responses": [asdict(response) for response in responses]}
    (folder / f".{command.name}.json").write_text(json.dumps(mock), encoding="utf-8")
    program = folder / command.name
    program.write_bytes(b"#!/usr/bin/env python3\n" + SHIM.read_bytes())
    program.chmod(0o755)
