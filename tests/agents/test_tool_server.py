"""The MCP servers through which an agent CLI reaches our tools."""

import asyncio

import aiohttp
import pytest

from skillbench_providers.agents.tool_server import serving
from skillbench_providers.errors import OverBudget
from skillbench_providers.types import Tool

TOOLS = [Tool(name="mcp__pantry__find__item", description="Finds.", parameters={"type": "object"})]
CALL = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "find__item"}}


async def post(url, headers):
    async with aiohttp.request(
        "POST", url, json=CALL, headers={"Accept": "application/json", **headers}
    ) as reply:
        return reply.status, await reply.text()


async def test_a_server_answers_only_to_the_secret_of_its_own_run():
    names = []

    async def use_tool(call):
        names.append(call.name)
        return "Found."

    async with serving(TOOLS, use_tool) as ours, serving(TOOLS, use_tool) as another:
        assert await post(ours.urls["pantry"], {}) == (404, "")
        assert await post(ours.urls["pantry"], another.headers) == (404, "")
        _, text = await post(ours.urls["pantry"], ours.headers)
    assert "Found." in text
    assert names == ["mcp__pantry__find__item"]


async def test_a_failure_of_ours_is_raised_and_is_no_result():
    async def use_tool(call):
        raise OverBudget("The cap is reached.")

    with pytest.raises(OverBudget, match="cap is reached") as raised:
        async with serving(TOOLS, use_tool) as servers:
            await servers.supervise(post(servers.urls["pantry"], servers.headers))
    assert raised.value.maybe_billed


async def test_a_cli_with_tools_is_kept_from_sending_their_calls_to_a_proxy(monkeypatch):
    monkeypatch.delenv("NO_PROXY", raising=False)
    monkeypatch.setenv("no_proxy", "example.com")
    async with serving(TOOLS, asyncio.sleep) as servers:
        assert set(servers.env.values()) == {"example.com,127.0.0.1"}
