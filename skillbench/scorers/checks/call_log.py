"""Finds the calls of a tool or a command among the steps of a trial."""

import json
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import dropwhile, groupby
from typing import Self

from pydantic import ConfigDict, Field, JsonValue, model_validator

from skillbench.core.check import CheckError
from skillbench.sandbox.arguments import is_found, pattern_in, unmet
from skillbench.sandbox.mock_commands import traced_commands
from skillbench.sandbox.shell import SandboxError
from skillbench.sandbox.tool_names import same_tool
from skillbench.scorers.checks.text import valid_pattern
from skillbench.scorers.checks.tool import tool_of
from skillbench_providers.types import Frozen, Step

SEPARATORS = "();|&\n`"
HERE_DOCUMENT = re.compile(r"<<-?\s*['\"]?(\w+)['\"]?([^\n]*\n).*?^\s*\1$", re.DOTALL | re.MULTILINE)
BEFORE_PROGRAM = re.compile(r"\w+=.*|if|then|else|elif|while|do|time|env|sudo|[!{]", re.DOTALL)

Position = tuple[int, int]
"""The number of a step, and that of a command within it."""


class CallFilter(Frozen):
    """Describes the calls that a check is about."""

    model_config = ConfigDict(extra="forbid")

    tool: str | None = Field(None, pattern=r"\S")
    command: str | None = Field(None, pattern=r"\S")
    """A program, and words that must be among its arguments in this order."""
    arguments: dict[str, JsonValue] = {}
    """What a tool's arguments must be, written as in a mock's `expect`."""
    input_match: str = ""
    """A pattern to find in a tool's arguments as JSON, or in a command's words joined with spaces."""

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, data: object) -> object:
        return {"tool": data} if isinstance(data, str) else data

    @model_validator(mode="after")
    def _is_sound(self) -> Self:
        if bool(self.tool) == bool(self.command):
            raise ValueError("give either `tool` or `command`")
        if self.command and self.arguments:
            raise ValueError("a command's arguments go in `command` or `input_match`")
        for pattern in filter(None, [self.input_match, *map(pattern_in, self.arguments.values())]):
            valid_pattern(pattern)
        return self

    @property
    def needs_shell(self) -> bool:
        return not self.tool or same_tool(self.tool, "Bash")

    def __str__(self) -> str:
        parts = [self.tool or f"`{self.command}`"]
        if self.arguments:
            parts.append(f"with {json.dumps(self.arguments, ensure_ascii=False)}")
        if self.input_match:
            parts.append(f"with input that matches /{self.input_match}/")
        return " ".join(parts)

    def positions(self, steps: Sequence[Step]) -> list[Position]:
        """List where the matching calls are, in the order in which they were made."""
        try:
            return [(number, part) for number, step in enumerate(steps) for part in self._matches(step)]
        except SandboxError as error:
            raise CheckError(str(error)) from error

    def _matches(self, step: Step) -> Iterator[int]:
        if self.command:
            yield from (part for part, words in enumerate(commands_in(step)) if self._is_command(words))
        elif self.tool and same_tool(self.tool, tool_of(step)) and not unmet(self.arguments, step.arguments):
            # Patterns are written for JSON both with and without spaces.
            spellings = [
                json.dumps(step.arguments, ensure_ascii=False, separators=each) for each in (None, (",", ":"))
            ]
            if any(is_found(self.input_match, spelling) for spelling in spellings):
                yield 0

    def _is_command(self, words: Sequence[str]) -> bool:
        program, *wanted = str(self.command).split()
        remaining = iter(words[1:])
        has_words = program in (words[0], words[0].rpartition("/")[2]) and all(
            word in remaining for word in wanted
        )
        return has_words and is_found(self.input_match, " ".join(words))


def commands_in(step: Step) -> list[list[str]]:
    """List the words of each command in a shell step.

    Mock commands report their own calls. Every other command is read from the text of the script.
    """
    if not same_tool(step.tool, "Bash"):
        return []
    script = step.arguments.get("command") or step.arguments.get("cmd") or ""
    written = list(
        _written_commands(shlex.join(map(str, script)) if isinstance(script, list) else str(script))
    )
    traced = traced_commands(step.result)
    mocked = {words[0] for words in traced}
    commands = []
    for words in written:
        if words[0] not in mocked:
            commands.append(words)
        elif traced:
            commands.append(traced.pop(0))
    return commands + traced


def _written_commands(script: str) -> Iterator[list[str]]:
    script = HERE_DOCUMENT.sub(r"\2", script).replace("\\\n", " ")
    lexer = shlex.shlex(re.sub(r"(?m)^\s*#.*", "", script), posix=True, punctuation_chars=SEPARATORS)
    lexer.whitespace = " \t\r"
    lexer.whitespace_split = True
    lexer.commenters = ""
    tokens: list[str] = []
    with suppress(ValueError):  # The shell, too, runs the lines before a quote that is never closed.
        tokens.extend(lexer)
    for is_separator, group in groupby(tokens, lambda token: bool(token) and not token.strip(SEPARATORS)):
        words = list(dropwhile(BEFORE_PROGRAM.fullmatch, group))
        match words:
            case [shell, "-c" | "-lc", inner, *_] if shell.endswith("sh"):
                yield from _written_commands(inner)
            case [_, *_] if not is_separator:
                yield words
