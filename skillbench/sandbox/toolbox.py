"""The interface of a set of tools, and the dispatch of a model's calls to them."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from skillbench.core.encoding import legible
from skillbench.sandbox.files import ToolError, tool_message
from skillbench.sandbox.shell import Sandbox
from skillbench_prompts import render
from skillbench_providers.types import Reply, Request, Step, Tool, ToolCall


@dataclass(eq=False)
class TrialState:
    """What the tools keep from one turn of a trial to the next, while the working folder changes."""

    steps: list[Step] = field(default_factory=list)
    """The calls so far."""
    has_ended: asyncio.Event = field(default_factory=asyncio.Event)
    starts_over: bool = False
    """Whether every tool call is made anew, even if an earlier command has stored its result."""


class StateLost(Exception):
    """A resumed trial must start over, since a toolset no longer has what its earlier calls left."""


@dataclass(frozen=True)
class Environment:
    """What the tools of one trial work on."""

    folder: Path
    skill: Path | None = None
    sandbox: Sandbox | None = None
    ask_model: Callable[[Request], Awaitable[Reply]] | None = None
    """Calls the model that plays mock tools. Its replies are remembered, capped and billed."""
    trial: TrialState = field(default_factory=TrialState)


class Toolset(ABC):
    """Some tools that a model can be offered. A toolset knows no skill, so every arm gets the same."""

    @property
    @abstractmethod
    def tools(self) -> tuple[Tool, ...]:
        """The specifications that the model is sent."""

    @abstractmethod
    async def call(self, call: ToolCall, environment: Environment) -> str | None:
        """Return the result of a call of one of its tools, or None if the arguments do not fit."""

    def check_state(self, trial: TrialState) -> None:  # noqa: B027 (most toolsets keep no state)
        """Raise `StateLost` if it cannot go on from the trial's calls so far."""

    @property
    def fingerprint(self) -> str:
        """Identifies whatever else decides its results, so that a change to that draws new answers."""
        return ""


@dataclass
class Toolbox:
    """The toolsets of one trial."""

    toolsets: Sequence[Toolset]
    environment: Environment
    # Without this lock, a command could put a link in place between the check of a path and its use.
    _one_at_a_time: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def use(self, call: ToolCall) -> str:
        """Carry out a call and return its result. If the model made a mistake, the result says so."""
        async with self._one_at_a_time:
            try:
                result = await self._dispatch(call)
            except ToolError as mistake:
                result = str(mistake)
            except OSError as error:  # Its full text holds a path of the host.
                result = tool_message("refused", reason=error.strerror)
            except ValueError:  # The call holds a NUL, or half of a surrogate pair.
                result = tool_message("bad_character")
            result = legible(result).encode(errors="replace").decode()
            self.environment.trial.steps.append(Step(tool=call.name, arguments=call.arguments, result=result))
        return result

    async def _dispatch(self, call: ToolCall) -> str:
        offered = {tool.name: (tool, toolset) for toolset in self.toolsets for tool in toolset.tools}
        if call.name not in offered:
            raise ToolError("unknown_tool", tools=list(offered))
        tool, toolset = offered[call.name]
        result = await toolset.call(call, self.environment)
        if result is None:
            types = {name: schema.get("type") for name, schema in tool.parameters["properties"].items()}
            raise ToolError("bad_arguments", parameters=types)
        return result


def tool_result(text: str, *, is_error: bool = False) -> str:
    """Return the text for an MCP tool's result. It is never empty, since some providers refuse that."""
    if is_error:
        return render("mock_messages", kind="error", text=text.removeprefix("Error: "))
    return text if text.strip() else render("mock_messages", kind="empty")


def tool_spec(name: str, description: str, /, **parameter_types: str) -> Tool:
    """Specify a tool whose parameters are all required."""
    parameters = {
        "type": "object",
        "properties": {parameter: {"type": kind} for parameter, kind in parameter_types.items()},
        "required": list(parameter_types),
        "additionalProperties": False,
    }
    return Tool(name=name, description=description, parameters=parameters)
