"""Tools and commands that a case stands in for, so that it needs no live service."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from skillbench_providers.types import JsonObject


@dataclass(frozen=True)
class MockResponse:
    """One result of a mock tool, and the arguments that it answers."""

    result: str
    is_error: bool = False
    match: Mapping[str, object] = field(default_factory=dict)
    """The arguments that must have exactly these values."""
    match_regex: Mapping[str, str] = field(default_factory=dict)
    """The arguments in which these patterns must be found."""
    is_exact: bool = False
    """Whether the call must have no arguments other than those in `match`."""
    is_template: bool = False
    """Whether `{{input.x}}` and `{{file:...}}` in the result are filled in."""


@dataclass(frozen=True)
class MockRole:
    """What a model is told in order to play a tool."""

    instructions: str
    """A template, like a result."""
    abort_when: str = ""
    """Says in prose which calls fail the trial."""


@dataclass(frozen=True)
class MockTool:
    """A tool of an MCP server that is not running."""

    server: str
    name: str
    description: str = ""
    schema: JsonObject | None = None
    responses: tuple[MockResponse, ...] = ()
    """The first that matches is returned. If none does, `role` answers, or else the call gets an error."""
    role: MockRole | None = None
    expect: Mapping[str, object] = field(default_factory=dict)
    """A type's name, a `/pattern/`, a value or a list of values for each argument. A breach fails a trial."""
    fixtures: Mapping[str, str] = field(default_factory=dict)
    """The text of each file that a result can insert, by its path in the server's folder."""

    @property
    def full_name(self) -> str:
        return f"mcp__{self.server}__{self.name}"


@dataclass(frozen=True)
class CommandResponse:
    """What a mock command prints, and the arguments that it answers. With no matcher, it answers any."""

    stdout: str = ""
    stderr: str = ""
    exit_code: int = 0
    args: tuple[str, ...] | None = None
    args_regex: tuple[str, ...] | None = None
    """One pattern for each argument, which must match the whole of it."""
    pattern: str | None = None
    """Is searched for in the arguments, joined with spaces."""


@dataclass(frozen=True)
class MockCommand:
    """A program that takes the place of a real one, such as `gh`."""

    name: str
    responses: tuple[CommandResponse, ...] = ()


@dataclass(frozen=True)
class Mocks:
    tools: tuple[MockTool, ...] = ()
    commands: tuple[MockCommand, ...] = ()
    described: tuple[MockTool, ...] = field(default=(), compare=False)
    """Tools that have a schema but no mock. They are offered only in a case that brings one."""

    def overridden_by(self, own: "Mocks") -> "Mocks":
        """Add a case's own mocks to those of its suite. Each replaces the suite's mock of the same name."""
        tools = {tool.full_name: tool for tool in self.tools}
        described = {tool.full_name: tool for tool in self.described} | tools
        for tool in own.tools:
            general = described.get(tool.full_name, tool)
            tools[tool.full_name] = replace(
                tool,
                description=tool.description or general.description,
                schema=tool.schema or general.schema,
            )
        commands = {command.name: command for command in (*self.commands, *own.commands)}
        return Mocks(tuple(tools.values()), tuple(commands.values()), self.described)


NO_MOCKS = Mocks()
