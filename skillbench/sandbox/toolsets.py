"""The built-in toolsets: files, and the shell."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from skillbench.core.encoding import on_disk
from skillbench.core.mocks import NO_MOCKS, MockCommand, Mocks
from skillbench.core.tools import ToolConfig
from skillbench.sandbox import limits
from skillbench.sandbox.documents import text_of
from skillbench.sandbox.files import Files, ToolError, tool_message
from skillbench.sandbox.mock_commands import staged_commands, with_trace
from skillbench.sandbox.mock_tools import MockTools
from skillbench.sandbox.tool_specs import offered_name, server_of
from skillbench.sandbox.toolbox import Environment, Toolset, tool_spec
from skillbench_prompts import render
from skillbench_providers.types import Tool, ToolCall

MAX_COMMAND_BYTES = 100_000
"""Linux refuses an argument of 128 KiB."""


def toolsets_for(
    config: ToolConfig, mocks: Mocks = NO_MOCKS, servers: Sequence[Toolset] = ()
) -> list[Toolset]:
    """List the toolsets that we run for the trials of a case."""
    toolsets: list[Toolset] = []
    if config.has_tools and not config.agent:
        toolsets.append(FileTools())
    if config.level == "shell" and not config.agent:
        toolsets.append(ShellTool(config.network, mocks.commands))
    # A real server takes the place of the mocks of the same server.
    real = {server_of(tool.name) for server in servers for tool in server.tools}
    if mock_tools := [tool for tool in mocks.tools if server_of(offered_name(tool.full_name)) not in real]:
        toolsets.append(MockTools(mock_tools))
    return [*toolsets, *servers]


class FileTools(Toolset):
    """The tools that list, read and write files in the trial's folder."""

    @cached_property
    def tools(self) -> tuple[Tool, ...]:
        return (
            tool_spec("list_files", render("tool_list_files"), path="string"),
            tool_spec("read_file", render("tool_read_file"), path="string", page="integer"),
            tool_spec("write_file", render("tool_write_file"), path="string", content="string"),
        )

    async def call(self, call: ToolCall, environment: Environment) -> str | None:
        files = Files(environment.folder, environment.skill, text_of)
        match call.name, call.arguments:
            case "list_files", {"path": str(path)}:
                return await asyncio.to_thread(files.list, on_disk(path))
            case "read_file", {"path": str(path), **rest} if isinstance(page := rest.get("page", 1), int):
                return await asyncio.to_thread(files.read, on_disk(path), page)
            case "write_file", {"path": str(path), "content": str(content)}:
                return await asyncio.to_thread(files.write, on_disk(path), content)
        return None


@dataclass(frozen=True)
class ShellTool(Toolset):
    """The tool that runs a command in the sandbox."""

    network: bool = False
    commands: Sequence[MockCommand] = ()

    @cached_property
    def tools(self) -> tuple[Tool, ...]:
        description = render("tool_run_command", network=self.network, seconds=limits.SECONDS)
        return (tool_spec("run_command", description, command="string"),)

    async def call(self, call: ToolCall, environment: Environment) -> str | None:
        assert environment.sandbox, "planning offers a shell only where there is a sandbox"
        command = call.arguments.get("command")
        if not isinstance(command, str):
            return None
        if self.commands:
            command = with_trace(command)
        if len(command.encode()) > MAX_COMMAND_BYTES:
            raise ToolError("long_command")
        with staged_commands(self.commands) as commands:
            outcome = await environment.sandbox.run(
                on_disk(command),
                environment.folder,
                skill=environment.skill,
                network=self.network,
                commands=commands,
            )
        ending = tool_message("ended", ran=outcome, seconds=limits.SECONDS)
        return f"{outcome.output.rstrip()}\n{ending}" if outcome.output.strip() else ending
