"""The toolset that passes calls on to a real MCP server."""

import asyncio
import json
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from functools import cached_property

from skillbench.sandbox.server_address import ServerAddress
from skillbench.sandbox.server_session import ServerError, Session, open_session
from skillbench.sandbox.tool_specs import mcp_tool_spec
from skillbench.sandbox.toolbox import Environment, StateLost, Toolset, TrialState
from skillbench_providers.keys import digest
from skillbench_providers.types import JsonObject, Tool, ToolCall

MAX_STARTING = 4
"""Many servers that start at once would all miss their deadline."""


@dataclass(eq=False)
class ServerTools(Toolset):
    """Gives each trial its own session, so that none finds what another left in the server's memory."""

    address: ServerAddress
    listing: list[JsonObject]
    _sessions: dict[TrialState, asyncio.Future[Session]] = field(default_factory=dict)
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

    def check_state(self, trial: TrialState) -> None:
        has_called = any(step.tool in self.real_names for step in trial.steps)
        if has_called and trial not in self._sessions and not trial.starts_over:
            raise StateLost

    async def call(self, call: ToolCall, environment: Environment) -> str:
        trial = environment.trial
        self.check_state(trial)
        if trial not in self._sessions:
            self._sessions[trial] = asyncio.get_running_loop().create_future()
            self._holders.append(asyncio.create_task(self._hold_session(trial)))
        session = await asyncio.shield(self._sessions[trial])
        return await session.call(self.real_names[call.name], call.arguments)

    async def aclose(self) -> None:
        """End every session, and stop the servers that we started."""
        for holder in self._holders:
            holder.cancel()
        await asyncio.gather(*self._holders, return_exceptions=True)

    async def _hold_session(self, trial: TrialState) -> None:
        """Keep a trial's session open until the trial ends."""
        opened = self._sessions[trial]
        try:
            async with AsyncExitStack() as stack:
                async with self._starting:
                    opened.set_result(await stack.enter_async_context(open_session(self.address)))
                await trial.has_ended.wait()
        except ServerError as error:
            if not opened.done():  # Once it is open, the trial's next call reports the failure.
                opened.set_exception(error)
