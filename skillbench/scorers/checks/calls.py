"""Checks on the arguments, the number and the order of the calls of tools and commands."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Self

from pydantic import Field

from skillbench.core.check import Check, CheckSpec, Finding, split_name
from skillbench.core.errors import InputError, Problem
from skillbench.core.exhibit import Exhibit
from skillbench.core.tools import ToolLevel
from skillbench.sandbox.check_commands import uses_skill
from skillbench.sandbox.tool_names import SKILL_TOOL, can_be_called, same_tool
from skillbench.scorers.checks.call_log import CallFilter
from skillbench.scorers.checks.vocabulary import is_negated, subject_of

CALL_KEYS = ("arguments", "input_match", "count")
"""The keys of a count of calls that are not its fields."""


class CallCountCheck(Check):
    """A tool or a command is called with certain arguments, a certain number of times."""

    names = ("call_count",)

    call: CallFilter
    min: int = Field(1, ge=0)
    max: int | None = Field(None, ge=0)

    @classmethod
    def is_named(cls, type_name: str) -> bool:
        return subject_of(type_name) in ({"tool", "called"}, {"command", "called"})

    @classmethod
    def parse(cls, spec: CheckSpec) -> Self | None:
        subject = "tool" if "tool" in subject_of(spec.type_name) else "command"
        match list(spec.operands.items()):
            case [(key, [name])] if key in (subject, "value"):
                call: dict[str, object] = {subject: name}
            case _:
                return None
        bounds = dict(spec.extras)
        call |= {key: bounds.pop(key) for key in ("arguments", "input_match") if key in bounds}
        if is_negated(spec.type_name):
            if bounds:
                return None
            bounds = {"max": 0}
        if bounds.keys() == {"count"}:
            bounds = {"min": bounds["count"], "max": bounds["count"]}
        if bounds.get("max") == 0:
            bounds.setdefault("min", 0)
        check = super().parse(replace(spec, operands={}, extras={**bounds, "call": call}))
        if check and check.max is not None and check.max < check.min:
            raise InputError(
                Problem("No number of calls can pass, since `max` is under `min`.", "Change one.")
            )
        return check

    @property
    def needs(self) -> ToolLevel:
        return "shell" if self.call.needs_shell else "files"

    @property
    def required_tool(self) -> str | None:
        return self.call.tool if self.min else None

    def needs_skill(self, skill_paths: Sequence[str]) -> bool:
        return _needs_skill(self.call, skill_paths)

    def is_guard(self, input_paths: Sequence[str]) -> bool:
        return self.min == 0

    def describe(self) -> str:
        if self.max == 0:
            return f"There is no call of {self.call}"
        if self.max is None:
            return f"The number of calls of {self.call} is at least {self.min}"
        number = self.min if self.min == self.max else f"from {self.min} to {self.max}"
        return f"The number of calls of {self.call} is {number}"

    async def run(self, exhibit: Exhibit) -> Finding:
        calls = len(self.call.positions(exhibit.steps))
        passed = self.min <= calls and (self.max is None or calls <= self.max)
        return Finding(passed, f"calls of {self.call}: {calls}")


class CallOrderCheck(Check):
    """Two calls are both made, and the first of one kind comes before the first of the other."""

    names = ("tool_order", "call_order", "command_order")

    before: CallFilter
    after: CallFilter

    @classmethod
    def parse(cls, spec: CheckSpec) -> Self | None:
        if split_name(spec.type_name)[0] == "command":
            extras = {
                key: {"command": value} if isinstance(value, str) else value
                for key, value in spec.extras.items()
            }
            spec = replace(spec, extras=extras)
        return super().parse(spec)

    @property
    def needs(self) -> ToolLevel:
        return "shell" if self.before.needs_shell or self.after.needs_shell else "files"

    @property
    def required_tool(self) -> str | None:
        """Return the tool that is likeliest to be lacking, which is one that is not built in."""
        tools = [tool for tool in (self.before.tool, self.after.tool) if tool]
        return min(tools, key=can_be_called, default=None)

    def needs_skill(self, skill_paths: Sequence[str]) -> bool:
        return _needs_skill(self.before, skill_paths) or _needs_skill(self.after, skill_paths)

    def describe(self) -> str:
        return f"The first call of {self.before} comes before the first call of {self.after}"

    async def run(self, exhibit: Exhibit) -> Finding:
        firsts = []
        for call in (self.before, self.after):
            if not (positions := call.positions(exhibit.steps)):
                return Finding(False, f"calls of {call}: 0")
            firsts.append(positions[0])
        before, after = firsts
        return Finding(
            before < after, f"{self.before} in step {before[0] + 1}, {self.after} in step {after[0] + 1}"
        )


def _needs_skill(call: CallFilter, skill_paths: Sequence[str]) -> bool:
    """Whether a call opens the skill or uses one of its files, which no baseline can do."""
    parts = [call.command or call.input_match, *map(str, call.arguments.values())]
    written = " ".join(parts).replace("\\", "")
    # A pattern may name a script without its folder. A plain word, such as `test`, names no script.
    scripts = {PurePosixPath(path).stem for path in skill_paths if path.startswith("scripts/")}
    names_script = any(
        re.search("[-_]", name) for name in scripts.intersection(re.findall(r"[\w-]+", written))
    )
    return same_tool(call.tool or "", SKILL_TOOL) or names_script or uses_skill(written, skill_paths)
