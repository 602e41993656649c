"""Translates waza's mock servers and mock commands."""

import re

from skillbench.core.mocks import CommandResponse, MockCommand, MockResponse, Mocks, MockTool
from skillbench.loading.documents import with_numbers
from skillbench.loading.formats.builders import as_result, portable_pattern
from skillbench.loading.formats.node import Node
from skillbench.loading.formats.staging import Unsupported

CAN_BE_MOCKED = re.compile(r"(?!(bash|env|python3)$)\w[\w.+-]{0,63}", re.ASCII)
"""The name of a program, other than those that mock commands run on."""


def read_mocks(node: Node) -> Mocks:
    """Read the mocks of a suite or a task. Raise `Unsupported` for one that would answer differently here."""
    tools = []
    for server in node.children("mcp_mocks"):
        listed = server.child("tools")
        tools += [_tool(server.required("name"), name, listed.child(name)) for name in listed.data]
        _require_all_read(server)
    commands = []
    for command in node.children("command_mocks"):
        name = command.required("name")
        if not CAN_BE_MOCKED.fullmatch(name):
            raise Unsupported(f"{name!r:.60} cannot be a mock command. Remove it.")
        commands.append(MockCommand(name, tuple(map(_command_response, command.children("responses")))))
        _require_all_read(command)
    return Mocks(tuple(tools), tuple(commands))


def _tool(server: str, name: str, tool: Node) -> MockTool:
    schema = with_numbers(tool.child("input_schema").data)
    responses = tuple(map(_response, tool.children("responses")))
    mock = MockTool(server, name, tool.text("description"), schema or None, responses)
    _require_all_read(tool)
    return mock


def _response(response: Node) -> MockResponse:
    error = response.text("error")
    result = as_result(response.get("return"))
    searches = response.child("match_regex")
    mock = MockResponse(
        error or result,
        is_error=bool(error),
        match=with_numbers(response.child("match").data),
        match_regex={key: portable_pattern(searches.text(key)) for key in searches.data},
        is_exact=bool(response.get("match")),
    )
    _require_all_read(response)
    return mock


def _command_response(response: Node) -> CommandResponse:
    mock = CommandResponse(
        stdout=as_result(response.get("stdout")),
        stderr=response.text("stderr"),
        exit_code=int(response.number("exit_code")),
        args=tuple(response.texts("args")) if "args" in response else None,
        args_regex=tuple(map(portable_pattern, response.texts("args_regex"))) or None,
    )
    _require_all_read(response)
    return mock


def _require_all_read(node: Node) -> None:
    if unread := node.unread():
        raise Unsupported(f"A mock has `{unread[0]}`, which skillbench does not read. See docs/mocks.md.")
