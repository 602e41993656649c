"""One connection to a real MCP server. The SDK is slow to import, so only `--mcp` imports this file."""

import asyncio
import json
import tempfile
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

import httpx2
from mcp import Client, StdioServerParameters, types
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import MCPError

from skillbench.sandbox.scratch import temporary_folder
from skillbench.sandbox.server_address import ServerAddress
from skillbench.sandbox.shell import SandboxError
from skillbench.sandbox.toolbox import tool_result
from skillbench_prompts import render
from skillbench_providers.types import JsonObject

SECONDS = 120.0
"""How long a server may take to start, or to answer one call."""
SCRATCH = "{scratch}"
"""Stands for an empty folder that only one session has."""
MAX_LOG_CHARACTERS = 500
MIN_SECRET_CHARACTERS = 8


class ServerError(SandboxError):
    """An MCP server failed. That says nothing about the model, so the trial gets no score."""


@dataclass(frozen=True)
class Session:
    address: ServerAddress
    client: Client
    log: TextIO

    async def list_tools(self) -> list[JsonObject]:
        """Return the name, the description and the schema of each tool, as `_tools.json` holds them."""
        with _translating_errors(self.address, self.log):
            async with asyncio.timeout(SECONDS):
                pages = [await self.client.list_tools()]
                while cursor := pages[-1].next_cursor:
                    pages.append(await self.client.list_tools(cursor=cursor))
        return [
            {"name": tool.name, "description": tool.description or "", "inputSchema": tool.input_schema}
            for page in pages
            for tool in page.tools
        ]

    async def call(self, name: str, arguments: JsonObject) -> str:
        """Return a tool's result. Wrong arguments are the model's mistake, and so are a result too."""
        with _translating_errors(self.address, self.log):
            try:
                result = await self.client.call_tool(name, arguments)
            except MCPError as error:
                if error.error.code != types.INVALID_PARAMS:
                    raise
                return tool_result(error.error.message, is_error=True)
        text = "\n".join(map(_text_of, result.content))
        if not text and result.structured_content is not None:
            text = json.dumps(result.structured_content, ensure_ascii=False)
        return tool_result(text, is_error=result.is_error)


@asynccontextmanager
async def open_session(address: ServerAddress) -> AsyncIterator[Session]:
    """Connect to a server, and start it first if it is a command. One task must both enter and leave this."""
    with (
        tempfile.TemporaryFile("a+", encoding="utf-8", errors="replace") as log,
        _translating_errors(address, log),
    ):
        async with AsyncExitStack() as stack:
            if address.url:
                http = httpx2.AsyncClient(headers=dict(address.secrets), timeout=SECONDS)
                transport = streamable_http_client(
                    address.url, http_client=await stack.enter_async_context(http)
                )
            else:
                scratch = stack.enter_context(temporary_folder())
                transport = stdio_client(_parameters(address, scratch), errlog=log)
            client = await stack.enter_async_context(Client(transport, read_timeout_seconds=SECONDS))
            yield Session(address, client, log)


def _parameters(address: ServerAddress, scratch: Path) -> StdioServerParameters:
    """Say how to start a server. Of our environment the SDK adds only a few variables, such as PATH."""
    program, *arguments = (word.replace(SCRATCH, str(scratch)) for word in address.command)
    variables = {name: value.replace(SCRATCH, str(scratch)) for name, value in address.secrets.items()}
    return StdioServerParameters(command=program, args=arguments, env=variables)


@contextmanager
def _translating_errors(address: ServerAddress, log: TextIO) -> Iterator[None]:
    """Turn whatever the SDK and its transports raise into a `ServerError` that holds no secret."""
    try:
        yield
    except Exception as error:
        cause: BaseException = error
        while isinstance(cause, BaseExceptionGroup):
            cause = cause.exceptions[0]
        if isinstance(cause, ServerError):
            raise cause from None
        reason = _redacted(str(cause) or type(cause).__name__, address).rstrip(".")
        log.seek(0)
        printed = _redacted(log.read(), address).strip()[-MAX_LOG_CHARACTERS:]
        message = f"The MCP server {address.name} failed: {reason}."
        raise ServerError(f"{message} It printed: {printed}" if printed else message) from None


def _redacted(text: str, address: ServerAddress) -> str:
    words = [word for value in (*address.secrets.values(), address.url or "") for word in value.split()]
    for word in words:
        if len(word) >= MIN_SECRET_CHARACTERS:
            text = text.replace(word, "[hidden]")
    return text


def _text_of(block: types.ContentBlock) -> str:
    match block:
        case (
            types.TextContent(text=text)
            | types.EmbeddedResource(resource=types.TextResourceContents(text=text))
        ):
            return text
        case types.ResourceLink():
            return str(block.uri)
    return render("mock_messages", kind="not_text", type=block.type)
