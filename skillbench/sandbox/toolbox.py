"""The tools that a model is offered, and what happens when it calls one."""

import asyncio
from pathlib import Path

from skillbench.sandbox import limits
from skillbench.sandbox.files import Files, Mistake, Reader, plain_text, say
from skillbench.sandbox.shell import Sandbox
from skillbench_prompts import render
from skillbench_providers.types import Tool, ToolCall

PARAMETERS = {
    "list_files": {"path": "string"},
    "read_file": {"path": "string", "page": "integer"},
    "write_file": {"path": "string", "content": "string"},
    "run_command": {"command": "string"},
}
TEMPLATES = ("tool_messages", *(f"tool_{name}" for name in PARAMETERS))
COMMAND_BYTES = 100_000
"""Linux refuses an argument of 128 KiB."""


def tools_for(shell: bool, network: bool = False) -> tuple[Tool, ...]:
    """Knows nothing of the skill, so both arms get the same."""
    return tuple(
        Tool(
            name=name,
            description=render(f"tool_{name}", network=network, seconds=limits.SECONDS),
            parameters={
                "type": "object",
                "properties": {parameter: {"type": kind} for parameter, kind in PARAMETERS[name].items()},
                "required": list(PARAMETERS[name]),
                "additionalProperties": False,
            },
        )
        for name in _offered(shell)
    )


def _offered(shell: bool) -> list[str]:
    return [name for name in PARAMETERS if shell or name != "run_command"]


class Toolbox:
    """The tools of one trial."""

    def __init__(
        self,
        folder: Path,
        skill: Path | None,
        sandbox: Sandbox | None,
        network: bool,
        reader: Reader = plain_text,
    ) -> None:
        self._files = Files(folder, skill, reader)
        self._sandbox = sandbox
        self._network = network
        # Otherwise a command could put a link in place between the check of a path and its use.
        self._one_at_a_time = asyncio.Lock()

    async def use(self, call: ToolCall) -> str:
        """A mistake of the model's is a result like any other. Only a `SandboxError` is raised."""
        async with self._one_at_a_time:
            try:
                result = await self._carry_out(call)
            except Mistake as mistake:
                result = str(mistake)
            except OSError as error:  # Its full text has the host's path.
                result = say("refused", reason=error.strerror)
            except ValueError:  # A NUL, or half of a surrogate pair.
                result = say("bad_character")
        return result.encode(errors="replace").decode()

    async def _carry_out(self, call: ToolCall) -> str:
        match call.name, call.arguments:
            case "list_files", {"path": str(path)}:
                return await asyncio.to_thread(self._files.list, path)
            case "read_file", {"path": str(path), **rest} if isinstance(page := rest.get("page", 1), int):
                return await asyncio.to_thread(self._files.read, path, page)
            case "write_file", {"path": str(path), "content": str(content)}:
                return await asyncio.to_thread(self._files.write, path, content)
            case "run_command", {"command": str(command)} if self._sandbox:
                return await self._run(self._sandbox, command)
        offered = _offered(shell=self._sandbox is not None)
        if call.name in offered:
            raise Mistake("bad_arguments", parameters=PARAMETERS[call.name])
        raise Mistake("unknown_tool", tools=offered)

    async def _run(self, sandbox: Sandbox, command: str) -> str:
        if len(command.encode()) > COMMAND_BYTES:
            raise Mistake("long_command")
        ran = await sandbox.run(command, self._files.folder, skill=self._files.skill, network=self._network)
        ending = say("ended", ran=ran, seconds=limits.SECONDS)
        return f"{ran.output.rstrip()}\n{ending}" if ran.output.strip() else ending
