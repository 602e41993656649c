"""Checks on what a model did, not on what it said: the files it left, and the tools it called."""

import asyncio
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from skillbench.core.assertion import Check, CommandCheck, FileCheck, TextCheck, ToolCheck
from skillbench.core.skill import Skill
from skillbench.sandbox.files import Reader, plain_text
from skillbench.sandbox.scratch import copy_folder, temporary_folder
from skillbench.sandbox.shell import SKILL, Sandbox, SandboxError
from skillbench.sandbox.tool_names import SKILL_TOOL, can_be_called, same_tool
from skillbench.sandbox.tree import walk
from skillbench.scorers.checks.text import CheckError, Finding, check_text
from skillbench_providers.types import Step

__all__ = ["can_be_called", "check_deed", "needs_the_skill"]

EVIDENCE_CHARACTERS = 500
SKILL_FOLDER = re.compile(
    r"\$\{(CLAUDE_)?SKILL_(DIR|ROOT|PATH)\}|\$(CLAUDE_)?SKILL_(DIR|ROOT|PATH)\b|\{baseDir\}"
    rf"|(?<![\w./-]){SKILL}(?![\w.-])"
)
RELATIVE_PATH = re.compile(r"(?<![\w./~$}-])(?:\./)?(\w[\w./-]*)")


async def check_deed(
    check: FileCheck | ToolCheck | CommandCheck,
    folder: Path,
    steps: Sequence[Step],
    sandbox: Sandbox | None,
    network: bool,
    *,
    skill: Path | None = None,
    reader: Reader = plain_text,
) -> Finding:
    """Leaves `folder` as it is. `skill` is a staged skill, for a command that `needs_the_skill`."""
    try:
        match check:
            case FileCheck():
                return await asyncio.to_thread(_check_file, check, folder, reader)
            case ToolCheck():
                calls = sum(same_tool(check.tool, _tool_of(step)) for step in steps)
                return bool(calls) == check.called, f"calls of {check.tool}: {calls}"
            case CommandCheck():
                if not sandbox:
                    raise CheckError("A command check needs a sandbox, and there is none.")
                return await _check_command(check.command, folder, sandbox, network, skill)
    except (OSError, ValueError, SandboxError) as error:
        raise CheckError(f"The check could not run: {error}") from error


def needs_the_skill(check: Check, skill: Skill) -> bool:
    """Whether having the skill at all decides the check, which therefore says nothing about lift."""
    match check:
        case ToolCheck():
            return same_tool(check.tool, SKILL_TOOL)
        case CommandCheck():
            own = _own_files([*skill.resources, *skill.references])
            named = RELATIVE_PATH.findall(check.command)
            return bool(SKILL_FOLDER.search(check.command)) or not own.isdisjoint(named)
    return False


def _tool_of(step: Step) -> str:
    """Reading the skill is opening it. As a `Read`, it would be a point that no baseline can earn."""
    return SKILL_TOOL if PurePosixPath(str(step.arguments.get("path"))).is_relative_to(SKILL) else step.tool


def _own_files(names: list[str]) -> set[str]:
    """A bare `config.json` is more likely the trial's, even if the skill has one."""
    return {name for name in names if "/" in name or name.endswith((".py", ".sh", ".js"))}


def _check_file(check: FileCheck, folder: Path, reader: Reader) -> Finding:
    entries = (entry for entry in walk(folder) if (entry.is_folder if check.folder else entry.is_file))
    names = [entry.name for entry in entries if _matches(entry.name.split("/"), check.glob.split("/"))]
    if not names:
        return not check.present, f"no {'folder' if check.folder else 'file'} matches {check.glob}"
    if not check.content:
        return check.present, _evidence(", ".join(names))
    # One file that has the text settles it, whether the text is wanted or forbidden.
    decisive = check.content.need != "none"
    for name in names:
        holds, evidence = _check_content(check.content, reader(folder / name))
        if holds == decisive:
            break
    return holds, _evidence(f"{name}: {evidence}")


def _check_content(check: TextCheck, text: str | None) -> Finding:
    return (False, "cannot be read as text") if text is None else check_text(check, text)


def _matches(path: list[str], glob: list[str]) -> bool:
    """Unlike `Path.glob`, this never follows a link, and takes `[id].tsx` for a name as well."""
    if not glob or not path:
        return not glob and not path
    if glob[0] == "**":
        return len(glob) == 1 or _matches(path, glob[1:]) or _matches(path[1:], glob)
    return (path[0] == glob[0] or fnmatchcase(path[0], glob[0])) and _matches(path[1:], glob[1:])


async def _check_command(
    command: str, folder: Path, sandbox: Sandbox, network: bool, skill: Path | None
) -> Finding:
    if skill:
        command = _pointed_at_the_skill(command, skill)
    with temporary_folder() as copy:
        await asyncio.to_thread(copy_folder, folder, copy)
        ran = await sandbox.run(command, copy, skill=skill, network=network)
    missing = re.search(r"^bash: (?:line \d+: )?(\S+): command not found$", ran.output, re.MULTILINE)
    if missing and ran.exit_code == 127:  # No answer could have passed.
        raise CheckError(f"The sandbox has no `{missing[1]}`. Install it there, or check in another way.")
    ending = f"stopped at the limit on {ran.stopped}" if ran.stopped else f"exit code {ran.exit_code}"
    output = ran.output.strip()[-EVIDENCE_CHARACTERS:]
    return ran.exit_code == 0, f"{ending}: {output}" if output else ending


def _pointed_at_the_skill(command: str, skill: Path) -> str:
    """Authors write `scripts/lint.py` or `$SKILL_DIR/scripts/lint.py` for what is under /skill."""
    own = _own_files([entry.name for entry in walk(skill) if entry.is_file])
    command = SKILL_FOLDER.sub(SKILL, command)
    return RELATIVE_PATH.sub(lambda path: f"{SKILL}/{path[1]}" if path[1] in own else path[0], command)


def _evidence(text: str) -> str:
    return text[:EVIDENCE_CHARACTERS].encode(errors="replace").decode()
