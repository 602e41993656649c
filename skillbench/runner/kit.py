"""What the trials of one case are given to work with. Every arm gets the same."""

from dataclasses import dataclass, field
from typing import Literal

from skillbench.sandbox.shell import Sandbox

Tools = Literal["none", "files", "shell"]


@dataclass(frozen=True)
class Kit:
    tools: Tools = "none"
    on_demand: bool = False
    """The skill is offered by its description, rather than put in the prompt."""
    agent: bool = False
    """An agent CLI does the work, with its own tools."""
    network: bool = False
    max_turns: int = 0
    why: str = field(default="", repr=False, compare=False)
    sandbox: Sandbox | None = field(default=None, repr=False, compare=False)

    @property
    def has_folder(self) -> bool:
        return self.agent or self.tools != "none"
