"""The toolset that answers calls from a case's mocks."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from skillbench.core.mocks import MockResponse, MockTool
from skillbench.sandbox.arguments import TYPES, is_equal, is_found, unmet, value_at
from skillbench.sandbox.mock_player import play
from skillbench.sandbox.mock_templates import MissingFixture, fill, inputs_in
from skillbench.sandbox.tool_specs import mcp_tool_spec, offered_name
from skillbench.sandbox.toolbox import Environment, Toolset, tool_result
from skillbench_prompts import render
from skillbench_providers.types import JsonObject, Step, Tool, ToolCall


@dataclass(frozen=True)
class MockTools(Toolset):
    mocks: Sequence[MockTool]

    @cached_property
    def tools(self) -> tuple[Tool, ...]:
        return tuple(
            mcp_tool_spec(mock.server, mock.name, mock.description, mock.schema or _implied_schema(mock))
            for mock in self.mocks
        )

    async def call(self, call: ToolCall, environment: Environment) -> str:
        mock, tool = next(
            pair for pair in zip(self.mocks, self.tools, strict=True) if pair[1].name == call.name
        )
        if paths := unmet(mock.expect, call.arguments):
            return _message("rejected", reason=_message("unexpected", paths=paths))
        if missing := [name for name in tool.parameters["required"] if name not in call.arguments]:
            return _message("missing_arguments", names=missing)
        try:
            return await self._answer(mock, tool, call, environment)
        except MissingFixture:
            return _message("no_response")

    async def _answer(self, mock: MockTool, tool: Tool, call: ToolCall, environment: Environment) -> str:
        if response := next((each for each in mock.responses if _answers(each, call.arguments)), None):
            text = response.result
            if response.is_template:
                text = fill(text, call.arguments, mock.fixtures)
            return tool_result(text, is_error=response.is_error)
        if not mock.role:
            return _message("no_response")
        siblings = {offered_name(each.full_name) for each in self.mocks if each.server == mock.server}
        history = [step for step in environment.trial.steps if step.tool in siblings]
        return await play(mock, tool, call, history, environment)


def rejection_in(steps: Iterable[Step]) -> str | None:
    """Describe the first call that broke a mock's `expect` or `abort_when`, which fails its trial."""
    opening = _message("rejected", reason="")
    rejected = (step for step in steps if step.tool.startswith("mcp__") and opening in step.result)
    return next((f"{step.tool}: {step.result}" for step in rejected), None)


def _answers(response: MockResponse, arguments: JsonObject) -> bool:
    if response.is_exact and arguments.keys() != response.match.keys():
        return False
    has_values = all(is_equal(value, value_at(arguments, path)) for path, value in response.match.items())
    return has_values and all(
        is_found(pattern, value_at(arguments, path)) for path, pattern in response.match_regex.items()
    )


def _implied_schema(mock: MockTool) -> JsonObject:
    """Name the parameters that a mock reads, since a model could otherwise only guess them."""
    paths = list(mock.expect)
    for response in mock.responses:
        paths += [*response.match, *response.match_regex]
        if response.is_template:
            paths += inputs_in(response.result)
    properties: JsonObject = {path.partition(".")[0]: {} for path in paths}
    for path, expected in mock.expect.items():
        if path in properties and isinstance(expected, str) and expected in TYPES:
            properties[path] = {"type": expected}
    return {"properties": properties}


def _message(kind: str, **values: object) -> str:
    return render("mock_messages", kind=kind, **values)
