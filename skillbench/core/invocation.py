"""Fills in a skill's arguments and commands, as Claude Code does when the skill is invoked."""

import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field

from skillbench.core.case import Case
from skillbench.core.skill import MOUNT, Skill
from skillbench_prompts import render

INLINE_COMMAND = re.compile(
    r"^[ \t]*```![ \t]*\n(?P<block>(?s:.*?))\n[ \t]*```|(?<!\S)!`(?P<line>[^`\n]+)`", re.MULTILINE
)
PLACEHOLDER = re.compile(r"(?P<escape>\\)?\$(?:ARGUMENTS\[(?P<index>\d{1,3})\]|(?P<name>\w+))", re.ASCII)
MIN_TASK_WORDS = 4


@dataclass(frozen=True)
class InvokedCase(Case):
    """A case for which the harness prepares the skill: it has a slash command, or the skill runs commands."""

    message: str = ""
    """What every arm is asked, which is the prompt without its slash command."""
    command: str | None = None
    """The slash command, as `bare_command` gives it."""
    arguments: str | None = None
    """What follows the slash command, or None if there is no command."""
    outputs: Mapping[tuple[str, str], str] = field(default_factory=dict)
    """What each inline command printed, by `Skill.bundle_digest` and the command."""
    prepared: str | None = None
    """The name of the stored folder that the set-up made, on which the inline commands were run."""

    @property
    def task(self) -> str:
        return self.message

    @property
    def is_only_arguments(self) -> bool:
        """Whether the task may lie in the command's name, which an arm without the skill never sees."""
        return bool(self.arguments) and self.message.isascii() and len(self.message.split()) < MIN_TASK_WORDS

    def invoked_parts(self, skill: Skill) -> dict[str, Skill]:
        """Return the skills that are prepared for this case, by the folder in which a trial finds each.

        Of a plugin, that is the skill which the slash command names, or else all that have inline commands.
        """
        if not skill.members:
            return skill.parts
        if self.command:
            return {home: part for home, part in skill.parts.items() if self.command in part.commands}
        return {home: part for home, part in skill.parts.items() if inline_commands(part.text)}

    def documents(self, skill: Skill) -> dict[str, str]:
        """Return each SKILL.md that is prepared, as the model reads it in this case, by relative path."""
        return {
            f"{home}/SKILL.md".removeprefix(f"{MOUNT}/"): self._filled_in(part, home, skill.bundle_digest)
            for home, part in self.invoked_parts(skill).items()
        }

    def _filled_in(self, skill: Skill, home: str, bundle: str) -> str:
        text = skill.document("SKILL.md", home)
        parts = []
        start = 0
        # Arguments and outputs are put in once, so neither is ever read as a command or a placeholder.
        for match in INLINE_COMMAND.finditer(text):
            parts.append(with_arguments(text[start : match.start()], skill, self.arguments))
            parts.append(self.outputs.get((bundle, _command(match)), match[0]))
            start = match.end()
        return "".join([*parts, with_arguments(text[start:], skill, self.arguments)])


def inline_commands(text: str) -> list[str]:
    """List the commands whose output takes their place in a skill's text."""
    return list(dict.fromkeys(map(_command, INLINE_COMMAND.finditer(text))))


def with_arguments(text: str, skill: Skill, arguments: str | None) -> str:
    """Fill in the arguments in some of the text of a skill.

    Without a slash command, an agent would take the arguments from the request. The text then points to
    the request, so that all cases still share one system prompt, which a provider can cache.
    """
    words = _split(arguments or "")

    def value(match: re.Match[str]) -> str:
        name = match["index"] or match["name"]
        is_named = name in skill.argument_names
        is_position = name.isdigit() and len(name) <= 3
        if not (is_named or is_position or name == "ARGUMENTS"):
            return match[0]
        if arguments is None and is_position and not match["index"]:
            return match[0]  # `$1` is then more likely a price, or part of a shell script.
        if match["escape"]:
            return match[0][1:]
        if arguments is None:
            return render("skill_argument", name=name)
        if name == "ARGUMENTS":
            return arguments
        position = skill.argument_names.index(name) if is_named else int(name)
        if position < len(words):
            return words[position]
        return "" if is_named else match[0]

    return PLACEHOLDER.sub(value, text)


def _split(arguments: str) -> list[str]:
    try:
        return shlex.split(arguments)
    except ValueError:  # An apostrophe in prose is a quotation that never ends.
        return arguments.split()


def _command(match: re.Match[str]) -> str:
    return (match["block"] or match["line"] or "").strip()
