"""Handles slash commands and inline commands, as Claude Code does before a model reads a skill."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from skillbench.core.arm import Arm
from skillbench.core.case import Case
from skillbench.core.invocation import InvokedCase, inline_commands
from skillbench.core.skill import Skill, bare_command
from skillbench.loading.project import parents_within, project_root
from skillbench.loading.siblings import siblings
from skillbench.planning.inline_commands import CommandFailed, CommandMemory, run_inline_commands
from skillbench.planning.plan import Plan
from skillbench.sandbox.setup import SetupFailed
from skillbench_prompts import render

# A case's `context` goes before its prompt, so a command may begin any paragraph.
SLASH_COMMAND = re.compile(r"(?:\A\s*|(?<=\n\n))/(?P<command>\w[\w:.-]*)(?:\s+|\Z)")
COMMAND_FOLDERS = ("commands", ".claude/commands")
ONLY_FLAGS = re.compile(r"(--?[a-z][\w-]*([= ][^\s-]\S*)?\s*)++", re.ASCII)


def with_invocations(plan: Plan) -> Plan:
    """Take the slash commands out of the cases, and run the skills' inline commands for each."""
    parts = [part for skill in plan.skills for part in skill.parts.values()]
    cases = [without_command(case, plan.arms) for case in plan.cases]
    if with_commands := next((part for part in parts if inline_commands(part.text)), None):
        memory = CommandMemory(plan)
        cases = [
            case if case.skip else _with_outputs(case, with_commands.name, plan, memory) for case in cases
        ]
    return replace(plan, cases=tuple(cases))


def without_command(case: Case, arms: Sequence[Arm]) -> Case:
    """Turn a prompt that invokes the skill into a task that every arm can be asked."""
    skills = [arm.skill for arm in arms if arm.skill]
    if case.turns:
        case = replace(case, turns=tuple(_plain_turn(turn, skills) for turn in case.turns))
    if match := _invocation(case.prompt, skills):
        message = _task(match)
        skip = case.skip
        if (not message or ONLY_FLAGS.fullmatch(message)) and len(skills) < len(arms):
            skip = skip or (
                f"The prompt is only {case.prompt.strip()}, which leaves the baseline no task. "
                "Write the task after the command."
            )
        return _invoked(
            replace(case, skip=skip),
            message=message or render("skill_command", name=skills[0].name),
            command=bare_command(match["command"]),
            arguments=case.prompt[match.end() :].strip(),
        )
    match = SLASH_COMMAND.match(case.prompt)
    # `/health returns 500` is a task, and not a command.
    if match and skills and _is_another_command(match, skills[0]):
        reason = (
            f"The prompt runs /{match['command']}, which is not the skill under test. "
            f"Use /{skills[0].name}, or write the task without a command."
        )
        return replace(case, skip=case.skip or reason)
    return case


def _is_another_command(match: re.Match[str], skill: Skill) -> bool:
    """Return whether a prompt begins with the command of a plugin, of the project or of another skill."""
    folders = [skill.folder, *parents_within(skill.folder, project_root(skill.folder))]
    files = (folder / home / f"{match['command'][:200]}.md" for folder in folders for home in COMMAND_FOLDERS)
    is_defined = ":" in match["command"] or any(map(Path.is_file, files))
    return is_defined or bool(_invocation(match.string, siblings(skill)))


def _invocation(text: str, skills: Sequence[Skill]) -> re.Match[str] | None:
    """Find a command that invokes one of the skills, with or without a plugin's name before it."""
    names = {name for skill in skills for part in skill.parts.values() for name in part.commands}
    matches = SLASH_COMMAND.finditer(text)
    return next((match for match in matches if bare_command(match["command"]) in names), None)


def _task(command: re.Match[str]) -> str:
    """Return the text in which a command was found, without the command."""
    return (command.string[: command.start()] + command.string[command.end() :]).strip()


def _plain_turn(turn: str, skills: Sequence[Skill]) -> str:
    match = _invocation(turn, skills)
    return (match and _task(match)) or turn


def _invoked(
    case: Case, *, message: str, command: str | None = None, arguments: str | None = None
) -> InvokedCase:
    return InvokedCase(**vars(case), message=message, command=command, arguments=arguments)


def _with_outputs(case: Case, skill_name: str, plan: Plan, memory: CommandMemory) -> Case:
    """Add what the skills' inline commands print in this case, or the reason why they cannot be run."""
    if not isinstance(case, InvokedCase):
        if plan.options.load == "on-demand":
            reason = (
                "The skill's !`commands` cannot be run when the model opens it on demand. "
                f"Use --load inline, or begin the prompt with /{skill_name}."
            )
            return replace(case, skip=reason)
        case = _invoked(case, message=case.prompt)
    try:
        return run_inline_commands(case, plan, memory)
    except (CommandFailed, SetupFailed) as failure:
        return replace(case, skip=str(failure))
