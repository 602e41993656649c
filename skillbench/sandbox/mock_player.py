"""Has a model play a mock tool."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from pydantic import ValidationError

from skillbench.core.mocks import MockTool
from skillbench.sandbox.mock_templates import fill
from skillbench.sandbox.shell import SandboxError
from skillbench.sandbox.toolbox import Environment, tool_result
from skillbench_prompts import render
from skillbench_providers.types import Frozen, Request, Step, Tool, ToolCall

TOKEN_LIMITS = (4_000, 8_000, 16_000)
"""The limit of each attempt. A request with another limit is a new one, so it is not answered from memory."""
MAX_EXAMPLES = 10
REPLY_SCHEMA = {
    "type": "object",
    "properties": {
        "result": {"type": "string"},
        "outcome": {"type": "string", "enum": ["ok", "error", "abort"]},
    },
    "required": ["result", "outcome"],
    "additionalProperties": False,
}


class _Played(Frozen):
    result: str
    outcome: Literal["ok", "error", "abort"]


async def play(
    mock: MockTool, tool: Tool, call: ToolCall, history: Sequence[Step], environment: Environment
) -> str:
    """Return the result that the model invents. It sees the server's calls, and nothing else of the trial."""
    assert environment.ask_model
    assert mock.role
    examples = [response for response in mock.responses if response.is_exact][:MAX_EXAMPLES]
    role = replace(mock.role, instructions=fill(mock.role.instructions, call.arguments, mock.fixtures))
    prompt = render("play_tool", role=role, tool=tool, call=call, history=history, examples=examples)
    for limit in TOKEN_LIMITS:
        reply = await environment.ask_model(Request.of(prompt, json_schema=REPLY_SCHEMA, max_tokens=limit))
        try:
            played = _Played.model_validate_json(reply.text.strip().strip("`").removeprefix("json"))
        except ValidationError:
            continue
        if played.outcome == "abort" and mock.role.abort_when:
            return render("mock_messages", kind="rejected", reason=played.result)
        return tool_result(played.result, is_error=played.outcome != "ok")
    raise SandboxError(f"The model that plays {tool.name} gave no readable reply.")
