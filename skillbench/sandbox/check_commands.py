"""Runs the command of a check on a copy of a trial's folder."""

import asyncio
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from skillbench.sandbox.scratch import copy_folder, staged, temporary_folder
from skillbench.sandbox.shell import SKILL, CommandOutput, Sandbox

SKILL_FOLDER = re.compile(
    r"\$\{(CLAUDE_)?SKILL_(DIR|ROOT|PATH)\}|\$(CLAUDE_)?SKILL_(DIR|ROOT|PATH)\b|\{baseDir\}"
    rf"|(?<![\w./-]){SKILL}(?![\w.-])"
)

RELATIVE_PATH = re.compile(r"(?<![\w./~$}-])(?:\./)?(\w[\w./-]*)")


async def run_on_copy(
    command: str, *, folder: Path, sandbox: Sandbox, network: bool, skill_files: Mapping[str, bytes]
) -> CommandOutput:
    """Run a command and leave `folder` as it is. The skill is there only if the command uses it."""
    if skill_files and uses_skill(command, list(skill_files)):
        command = _point_at_skill(command, list(skill_files))
    else:
        skill_files = {}
    with temporary_folder() as copy, staged(skill_files) as skill_folder:
        await asyncio.to_thread(copy_folder, folder, copy)
        return await sandbox.run(command, copy, skill=skill_folder, network=network)


def uses_skill(command: str, skill_paths: Sequence[str]) -> bool:
    """Whether a command names the skill's folder or one of its files."""
    named = RELATIVE_PATH.findall(command)
    return bool(SKILL_FOLDER.search(command)) or not _distinctive_paths(skill_paths).isdisjoint(named)


def _point_at_skill(command: str, skill_paths: Sequence[str]) -> str:
    """Turn `scripts/lint.py` and `$SKILL_DIR/scripts/lint.py` into paths under /skill."""
    own = _distinctive_paths(skill_paths)
    command = SKILL_FOLDER.sub(SKILL, command)
    return RELATIVE_PATH.sub(lambda path: f"{SKILL}/{path[1]}" if path[1] in own else path[0], command)


def _distinctive_paths(skill_paths: Sequence[str]) -> set[str]:
    """Return the paths that can only mean the skill's files. A bare `config.json` may be the trial's."""
    return {path for path in skill_paths if "/" in path or path.endswith((".py", ".sh", ".js"))}
