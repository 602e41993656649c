"""The toolset that passes calls on to a real MCP server."""

import asyncio
import json
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from skillbench.sandbox.server_address import ServerAddress
from skillbench.sandbox.server_session import ServerError, Session, open_session
from skillbench.sandbox.tool_specs import mcp_tool_spec
from skillbench.sandbox.toolbox import Environment, Toolset
from skillbench_providers.keys import digest
from skillbench_providers.types import JsonObject, Tool, ToolCall

MAX_STARTING = 4
"""Many servers that start at once would all miss their deadline."""
POLL_SECONDS = 0.2


@dataclass(eq=False)
class ServerTools(Toolset):
    """Gives each trial its own session, so that none finds what another left in the server's memory."""

    address: ServerAddress
    listing: list[JsonObject]
    _sessions: dict[Path, asyncio.Future[Session]] = field(default_factory=dict)
    _holders: list[asyncio.Task[None]] = field(default_factory=list)
    _starting: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(MAX_STARTING))

    @cached_property
    def tools(self) -> tuple[Tool, ...]:
        return tuple(
            mcp_tool_spec(self.address.name, tool["name"], tool["description"], tool["inputSchema"])
            for tool in self.listing
        )

    @cached_property
    def real_names(self) -> dict[str, str]:
        """The server's own name for each tool, by the name that the model is offered."""
        return {tool.name: listed["name"] for tool, listed in zip(self.tools, self.listing, strict=True)}

    @cached_property
    def fingerprint(self) -> str:
        """Hash where the server is and what it offers. A new token in a variable changes nothing."""
        return digest(json.dumps([self.address.written, self.listing]))

    async def call(self, call: ToolCall, environment: Environment) -> str:
        folder = environment.folder
        if folder not in self._sessions:
            self._sessions[folder] = asyncio.get_running_loop().create_future()
            self._holders.append(asyncio.create_task(self._hold_session(folder)))
        session = await asyncio.shield(self._sessions[folder])
        return await session.call(self.real_names[call.name], call.arguments)

    async def aclose(self) -> None:
        """End every session, and stop the servers that we started."""
        for holder in self._holders:
            holder.cancel()
        await asyncio.gather(*self._holders, return_exceptions=True)

    async def _hold_session(self, folder: Path) -> None:
        """Keep a trial's session open for as long as its working folder exists."""
        opened = self._sessions[folder]
        try:
            async with AsyncExitStack() as stack:
                async with self._starting:
                    opened.set_result(await stack.enter_async_context(open_session(self.address)))
                while folder.exists():
                    await asyncio.sleep(POLL_SECONDS)
        except ServerError as error:
            if not opened.done():  # Once it is open, the trial's next call reports the failure.
                opened.set_exception(error)
