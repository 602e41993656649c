"""Checks on the tools that a model called."""

from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Self

from skillbench.core.check import Check, CheckSpec, Finding
from skillbench.core.exhibit import Exhibit
from skillbench.core.tools import ToolLevel
from skillbench.sandbox.shell import SKILL
from skillbench.sandbox.tool_names import SKILL_TOOL, same_tool
from skillbench.scorers.checks.vocabulary import is_negated, subject_of
from skillbench_providers.types import Step


class ToolCheck(Check):
    """The model did, or did not, call a tool."""

    tool: str
    called: bool = True

    @classmethod
    def is_named(cls, type_name: str) -> bool:
        return subject_of(type_name) == {"tool", "called"}

    @classmethod
    def parse(cls, spec: CheckSpec) -> Self | None:
        match list(spec.operands.items()):
            case [("tool" | "value", [tool])] if not spec.extras:
                return cls(tool=tool, called=not is_negated(spec.type_name))
        return None

    @property
    def needs(self) -> ToolLevel:
        return "shell" if same_tool(self.tool, "Bash") else "files"

    @property
    def required_tool(self) -> str | None:
        return self.tool if self.called else None

    def needs_skill(self, skill_paths: Sequence[str]) -> bool:
        return same_tool(self.tool, SKILL_TOOL)

    def is_guard(self, input_paths: Sequence[str]) -> bool:
        return not self.called

    def describe(self) -> str:
        return f"The tool {self.tool} is {'called' if self.called else 'not called'}"

    async def run(self, exhibit: Exhibit) -> Finding:
        calls = sum(same_tool(self.tool, tool_of(step)) for step in exhibit.steps)
        return Finding(bool(calls) == self.called, f"calls of {self.tool}: {calls}")

    @property
    def stored_name(self) -> str:
        return "ToolCheck"

    def stored_fields(self) -> dict[str, object]:
        return {"kind": "tool", "tool": self.tool, "called": self.called}


def tool_of(step: Step) -> str:
    """Count reading the skill as opening it. As a `Read`, it would be a point that no baseline can earn."""
    reads_skill = PurePosixPath(str(step.arguments.get("path"))).is_relative_to(SKILL)
    return SKILL_TOOL if reads_skill else step.tool
