"""What the trials of one case are given to work with. Every arm gets the same."""

from dataclasses import dataclass, field
from typing import Literal

from skillbench.sandbox.shell import Sandbox

Tools = Literal["none", "files", "shell"]


@dataclass(frozen=True)
class ToolConfig:
    tools: Tools = "none"
    on_demand: bool = False
    """The skill is offered by its description, rather than put in the prompt."""
    agent: bool = False
    """An agent CLI does the work, with its own tools."""
    network: bool = False
    max_turns: int = 0
    why: str = field(default="", repr=False, compare=False)
    sandbox: Sandbox | None = field(default=None, repr=False, compare=False)

    def __repr__(self) -> str:
        return f"Kit(tools={self.tools!r}, on_demand={self.on_demand}, agent={self.agent}, network={self.network}, max_turns={self.max_turns})"

    @property
    def has_folder(self) -> bool:
        return self.agent or self.tools != "none"
