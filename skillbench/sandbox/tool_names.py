"""Matches the names of tools. Evals mostly use Claude Code's, while a transcript may use ours or Codex's."""

import re

from skillbench.core.tools import ToolConfig
from skillbench.sandbox.tool_specs import offered_name, safe_characters
from skillbench.sandbox.toolsets import toolsets_for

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
MCP_TOOL = re.compile(r"(?<!\w)mcp__[\w-]+?__[\w-]*[A-Za-z0-9](?![\w-]*[*<{])", re.ASCII)


def mcp_tools_named_in(text: str) -> list[str]:
    """List the `mcp__server__tool` names in a text, once each. A name with a wildcard is left out."""
    return list(dict.fromkeys(MCP_TOOL.findall(text)))


def same_tool(one: str, other: str) -> bool:
    """Whether two names mean one tool. `Write` and `Edit` differ, though `write_file` matches both."""
    if one.startswith("mcp__") or other.startswith("mcp__"):
        return _names_mcp_tool(one, other) or _names_mcp_tool(other, one)
    return not _meanings(one).isdisjoint(_meanings(other))


def can_be_called(tool: str) -> bool:
    """Whether our own tools include this one, given a shell and a skill to open."""
    names = [each.name for toolset in toolsets_for(ToolConfig("shell")) for each in toolset.tools]
    return any(same_tool(tool, ours) for ours in (*names, SKILL_TOOL))


def _names_mcp_tool(name: str, full_name: str) -> bool:
    """Whether a name is that of an MCP tool: in full, without its server, or as a plugin's tool."""
    if not full_name.startswith("mcp__"):
        return False
    ending = full_name.removeprefix("mcp__")
    is_built_in = any(name in (usual, *others.split()) for usual, others in EQUIVALENTS.items())
    return (
        _normalised(offered_name(name)) == _normalised(offered_name(full_name))
        or (name == ending.partition("__")[2] and not is_built_in)
        or (name.startswith("mcp__plugin_") and safe_characters(name).endswith(f"_{ending}"))
    )


def _meanings(tool: str) -> set[str]:
    """Return Claude Code's names for a tool, or the tool's own name if Claude Code has none."""
    name = _normalised(tool)
    known = {
        _normalised(usual)
        for usual, others in EQUIVALENTS.items()
        if name in map(_normalised, others.split())
    }
    return known or {name}


def _normalised(name: str) -> str:
    return re.sub(r"[-_\s]", "", name).lower()
