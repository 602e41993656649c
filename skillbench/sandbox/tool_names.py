"""Evals mostly name Claude Code's tools, while a transcript may be ours, Claude Code's or Codex's."""

import re

from skillbench.sandbox.toolbox import PARAMETERS

SKILL_TOOL = "Skill"
EQUIVALENTS = {
    "Bash": "run_command shell shell_command local_shell exec_command command_execution",
    "Read": "read_file view_image",
    "Write": "write_file apply_patch file_change",
    "Edit": "write_file apply_patch file_change MultiEdit",
    "Glob": "list_files list_dir LS",
    "Grep": "grep_files",
    SKILL_TOOL: "open_skill",
}


def same_tool(one: str, other: str) -> bool:
    """`Write` and `Edit` differ, though `write_file` is the same as either."""
    return not _meanings(one).isdisjoint(_meanings(other))


def can_be_called(tool: str) -> bool:
    """Whether a check on it could hold in our own tool loop, given a shell and a skill to open."""
    return any(same_tool(tool, ours) for ours in (*PARAMETERS, SKILL_TOOL))


def _meanings(tool: str) -> set[str]:
    name = _plain(tool)
    known = {_plain(usual) for usual, others in EQUIVALENTS.items() if name in map(_plain, others.split())}
    return known or {name}


def _plain(name: str) -> str:
    return re.sub(r"[-_\s]", "", name).lower()
