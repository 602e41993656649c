"""Offer a request's tools to one run of an agent CLI, as MCP servers on loopback."""

import asyncio
import copy
import secrets
import socket
import urllib.request
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Any, NoReturn, TypeVar

import uvicorn
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from skillbench_providers.errors import ProviderError
from skillbench_providers.types import JsonObject, Reply, Tool, ToolCall

HOST = "127.0.0.1"
TOOL_TIMEOUT_SECONDS = 3600
"""This is long because a tool that a model plays may be queued. The whole run has its own time limit."""

T = TypeVar("T")
UseTool = Callable[[ToolCall], Awaitable[str]]
Asgi = Callable[..., Awaitable[Any]]


@dataclass
class ToolServers:
    """The servers of one run. They answer only to a secret that this run alone is given."""

    urls: dict[str, str] = field(default_factory=dict)
    """The address of each server, by its name."""
    authorization: str = field(default_factory=lambda: f"Bearer {secrets.token_urlsafe()}", repr=False)
    failures: asyncio.Queue[Exception] = field(default_factory=asyncio.Queue)
    """The errors of ours that kept a call from being carried out. The run must end at the first."""

    @property
    def headers(self) -> dict[str, str]:
        return {"Authorization": self.authorization}

    @property
    def env(self) -> dict[str, str]:
        """The variables that keep a CLI from sending its calls of our tools to the user's proxy."""
        direct = ",".join(filter(None, [urllib.request.getproxies_environment().get("no"), HOST]))
        return {"NO_PROXY": direct, "no_proxy": direct} if self.urls else {}

    async def supervise(self, run: Coroutine[None, None, Reply]) -> Reply:
        """Return the reply of a run, or stop the run and raise the error if a tool fails first."""
        return await _first_of(run, self._raise_failure())

    async def _raise_failure(self) -> NoReturn:
        error = await self.failures.get()
        if isinstance(error, ProviderError):
            error = copy.copy(error)  # Other calls may have been stopped with the same one.
            error.maybe_billed = True  # The agent had been working until it called the tool.
        raise error


def tool_name(server: str, tool: str) -> str:
    """Return the name that a server's tool has in a request and in a step."""
    return f"mcp__{server}__{tool}"


@asynccontextmanager
async def serving(tools: Sequence[Tool], use_tool: UseTool | None) -> AsyncIterator[ToolServers]:
    """Serve tools that are named `mcp__server__tool` for as long as the block lasts."""
    servers = ToolServers()
    if not tools:
        yield servers
        return
    assert use_tool, "whoever offers an agent tools must carry them out"
    async with AsyncExitStack() as stack:
        listener = stack.enter_context(socket.create_server((HOST, 0)))
        managers = {}
        for name, offered in _by_server(tools).items():
            server = _mcp_server(name, offered, use_tool, servers.failures)
            managers[f"/{name}"] = StreamableHTTPSessionManager(server, json_response=True, stateless=True)
            servers.urls[name] = f"http://{HOST}:{listener.getsockname()[1]}/{name}"
        finished = asyncio.Event()
        # In a task of their own, the SDK's task groups cannot wrap the block's errors in an exception group.
        running = asyncio.create_task(_serve(managers, servers.authorization, listener, finished))
        try:
            yield servers
        finally:
            finished.set()
            await running


def _by_server(tools: Sequence[Tool]) -> dict[str, list[types.Tool]]:
    offered: dict[str, list[types.Tool]] = {}
    for tool in tools:
        _, server, name = tool.name.split("__", 2)
        spec = types.Tool(name=name, description=tool.description, input_schema=tool.parameters)
        offered.setdefault(server, []).append(spec)
    return offered


def _mcp_server(
    name: str, tools: list[types.Tool], use_tool: UseTool, failures: asyncio.Queue[Exception]
) -> Server[Any]:
    async def list_tools(context: object, params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=tools)

    async def call_tool(context: object, params: types.CallToolRequestParams) -> types.CallToolResult:
        call = ToolCall(id="", name=tool_name(name, params.name), arguments=params.arguments or {})
        try:
            return types.CallToolResult(content=[types.TextContent(text=await use_tool(call))])
        except Exception as error:
            failures.put_nowait(error)
            # The model must not take our failure for the tool's, so it gets no result before it is stopped.
            return await asyncio.Future()

    return Server(name, on_list_tools=list_tools, on_call_tool=call_tool)


async def _serve(
    managers: dict[str, StreamableHTTPSessionManager],
    authorization: str,
    listener: socket.socket,
    finished: asyncio.Event,
) -> None:
    async def app(scope: JsonObject, receive: Asgi, send: Asgi) -> None:
        given = dict(scope["headers"]).get(b"authorization", b"")
        if secrets.compare_digest(given, authorization.encode()) and scope["path"] in managers:
            # A call that is still being carried out must end with the run.
            await _first_of(managers[scope["path"]].handle_request(scope, receive, send), finished.wait())
        else:
            await send({"type": "http.response.start", "status": HTTPStatus.NOT_FOUND})
            await send({"type": "http.response.body"})

    web_server = _WebServer(uvicorn.Config(app, lifespan="off", ws="none", log_config=None, access_log=False))
    async with AsyncExitStack() as stack:
        for manager in managers.values():
            await stack.enter_async_context(manager.run())
        accepting = asyncio.create_task(web_server.serve([listener]))
        await finished.wait()
    web_server.should_exit = True
    await accepting


async def _first_of(*work: Coroutine[None, None, T]) -> T:
    """Return the result, or raise the error, of the coroutine that ends first, and cancel the others."""
    tasks = [asyncio.create_task(each) for each in work]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        return done.pop().result()
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


class _WebServer(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Leave Ctrl-C to the program that we are part of."""
        yield
