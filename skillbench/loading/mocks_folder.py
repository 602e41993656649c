"""Reads a folder of mocks, in the layout of `claude plugin eval`."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from skillbench.core.mocks import NO_MOCKS, CommandResponse, MockCommand, Mocks, MockTool
from skillbench.loading.documents import read_document
from skillbench.loading.findings import Findings
from skillbench.loading.mocks_forms import CommandResponseForm, read_each
from skillbench.loading.mocks_server import ServerFolder
from skillbench.loading.project import confine, is_cache, project_root
from skillbench.sandbox.tool_specs import offered_name

COMMAND_FILES = ("_commands.yaml", "_commands.yml", "_commands.json")
COMMAND_NAME = re.compile(r"[A-Za-z0-9][\w.+-]{0,63}", re.ASCII)
NEEDED_BY_MOCKS = ("bash", "env", "python3")


def load_mocks(folder: Path, findings: Findings) -> Mocks:
    """Read the mocks in a folder, which need not exist. Faults go into `findings`."""
    if not folder.is_dir():
        return NO_MOCKS
    root = project_root(folder.parent.parent)
    tools: list[MockTool] = []
    commands: list[MockCommand] = []
    for path in sorted(folder.iterdir()):
        here = replace(findings, file=path, place="")
        with here.collecting():
            if path.name.lower() in COMMAND_FILES:
                commands += _commands(read_document(confine(path, root)), here)
            elif path.is_dir() and not path.name.startswith(".") and not is_cache(path):
                confine(path, root)
                tools += ServerFolder(path, root, here).tools()
            elif f"_{path.name}" in COMMAND_FILES:
                here.warn("This file is not read as a mock.", f"Did you mean _{path.name}?")
            elif path.suffix == ".md" and path.stem.lower() != "readme":
                here.warn("This file is not read as a mock.", "A mock tool lies in mocks/<server>/<tool>.md.")
    mocked = tuple(tool for tool in tools if tool.responses or tool.role)
    names = [offered_name(tool.full_name) for tool in mocked] + [command.name for command in commands]
    for name, count in Counter(names).items():
        if count > 1:
            replace(findings, file=folder, place="").error(
                f"Two mocks are named {name}.", "Rename or remove one."
            )
    return Mocks(mocked, tuple(commands), tuple(tool for tool in tools if tool not in mocked))


def _commands(document: object, findings: Findings) -> Iterator[MockCommand]:
    if not isinstance(document, dict):
        mend = 'Write {"gh": [{"pattern": "^pr list", "stdout": "…"}]}.'
        findings.error("Expected the name of each command, with its responses.", mend)
        return
    for key, items in document.items():
        name = str(key)
        here = findings.at(name)
        if not COMMAND_NAME.fullmatch(name):
            here.error(f"{name!r:.60} is not the name of a program.", "Put its arguments under `pattern`.")
        elif name in NEEDED_BY_MOCKS:
            here.error(f"Mock commands run on {name}, so it cannot be one.", "Remove it.")
        yield MockCommand(
            name, tuple(_response(*each) for each in read_each(CommandResponseForm, items, here))
        )


def _response(form: CommandResponseForm, findings: Findings) -> CommandResponse:
    try:
        re.compile(form.pattern or "")  # The sandbox has only the standard library.
    except (re.error, OverflowError, RecursionError) as error:
        findings.at("pattern").error(f"This is not a valid regular expression: {error}.", "Mend it.")
    return CommandResponse(
        stdout=form.stdout,
        stderr=form.stderr,
        exit_code=form.exit_code,
        args=None if form.args is None else tuple(form.args),
        pattern=form.pattern,
    )
