"""Tools and commands that a case stands in for, so that it needs no live service."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from skillbench_providers.types import JsonObject


@dataclass(frozen=True)
class MockResponse:
    """One result of a mock tool, and the arguments that it answers."""

    result: str
    is_error: bool = False
    match: Mapping[str, object] = field(default_factory=dict)
    """The arguments that must have exactly these values."""
    match_regex: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class MockTool:
    server: str
    name: str
    description: str = ""
    schema: JsonObject | None = None
    responses: tuple[MockResponse, ...] = ()
    """The first that matches is returned. If none does, the model gets an error."""

    @property
    def full_name(self) -> str:
        return f"mcp__{self.server}__{self.name}"


@dataclass(frozen=True)
class CommandResponse:
    """What a mock command prints, and the arguments that it answers. With neither matcher, it answers any."""

    stdout: str = ""
    stderr: str = ""
    exit_code: int = 0
    args: tuple[str, ...] | None = None
    args_regex: tuple[str, ...] | None = None


@dataclass(frozen=True)
class MockCommand:
    name: str
    responses: tuple[CommandResponse, ...] = ()


@dataclass(frozen=True)
class Mocks:
    tools: tuple[MockTool, ...] = ()
    commands: tuple[MockCommand, ...] = ()


NO_MOCKS = Mocks()
