"""What the trials of one case are given to work with. Every arm gets the same."""

from dataclasses import dataclass, field
from typing import Literal

ToolLevel = Literal["none", "files", "shell"]
"""Each level includes the one before it."""


@dataclass(frozen=True)
class ToolConfig:
    """The tools, the network and the number of turns that the trials of a case get."""

    level: ToolLevel = "none"
    on_demand: bool = False
    """Whether the skill is offered by its description, rather than put in the prompt."""
    agent: bool = False
    """Whether an agent CLI does the work, with its own tools."""
    network: bool = False
    max_turns: int = 0
    reason: str = field(default="", compare=False)
    """Why the case has these tools, for the user to read."""

    @property
    def has_tools(self) -> bool:
        return self.level != "none"

    @property
    def has_folder(self) -> bool:
        """Whether a trial works in a folder, whose files are then part of its result."""
        return self.agent or self.has_tools


NO_TOOLS = ToolConfig()
