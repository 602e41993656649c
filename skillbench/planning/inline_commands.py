"""Runs the commands that a skill writes as !`command`, in the sandbox and on a case's own files."""

import json
import re
from collections.abc import Mapping
from dataclasses import astuple

from skillbench.core.concurrency import run_blocking
from skillbench.core.invocation import InvokedCase, inline_commands, with_arguments
from skillbench.core.skill import Skill
from skillbench.planning.plan import Plan
from skillbench.sandbox.engines import HOW_TO_GET_ONE
from skillbench.sandbox.mock_commands import staged_commands
from skillbench.sandbox.scratch import lay_out, staged, temporary_folder
from skillbench.sandbox.setup import run_setup
from skillbench.sandbox.shell import CommandOutput, Sandbox
from skillbench.workspace.files import write_json
from skillbench.workspace.iterations import Workspace
from skillbench_providers.keys import digest

SEARCH = re.compile(r"(^|\|)\s*(grep|rg|find|diff)\b[^|;&]*$")
"""A command that ends with one of these programs has not failed when it exits with 1."""


class CommandFailed(Exception):
    """A skill's command cannot be run for a case. The message gives the reason and the remedy."""


def run_inline_commands(skill: Skill, case: InvokedCase, plan: Plan) -> dict[str, str]:
    """Return what each of a skill's commands prints, by the command as it is written."""
    written = inline_commands(skill.document("SKILL.md"))
    if not written:
        return {}
    commands = {command: with_arguments(command, skill, case.arguments) for command in written}
    if case.arguments is None and list(commands.values()) != written:
        raise CommandFailed(
            f"The skill's !`commands` take arguments. Begin the prompt with /{skill.name} and give them."
        )
    if not plan.sandbox:
        raise CommandFailed(f"The skill's !`commands` need a sandbox, and there is none. {HOW_TO_GET_ONE}")
    # A command may print the time or a new commit's hash. Run again, it would change every request.
    remembered = (
        Workspace(plan.workspace).trials.with_name("commands") / f"{_key(commands, skill, case, plan)}.json"
    )
    if remembered.is_file() and not plan.options.fresh:
        return dict(json.loads(remembered.read_bytes()))
    outputs = run_blocking(_run(commands, skill, case, plan.sandbox, network=plan.options.network))
    remembered.parent.mkdir(parents=True, exist_ok=True)
    write_json(remembered, outputs)
    return outputs


def _key(commands: Mapping[str, str], skill: Skill, case: InvokedCase, plan: Plan) -> str:
    """Hash everything of ours that decides what the commands print."""
    files = [(file.path, digest(file.data)) for file in case.files]
    mocks = [astuple(command) for command in case.mocks.commands]
    software = [str(path) for path in plan.software]
    return digest(commands, skill.bundle_digest, files, case.setup, mocks, software, plan.options.network)


async def _run(
    commands: Mapping[str, str], skill: Skill, case: InvokedCase, sandbox: Sandbox, *, network: bool
) -> dict[str, str]:
    outputs = {}
    with (
        temporary_folder() as folder,
        staged(skill.files) as skill_folder,
        staged_commands(case.mocks.commands) as mocks,
    ):
        lay_out(folder, case.file_contents)
        if case.setup:
            await run_setup(case.setup, folder, sandbox, network=network)
        for written, command in commands.items():
            result = await sandbox.run(command, folder, skill=skill_folder, commands=mocks, network=network)
            if result.exit_code != 0 and not (result.exit_code == 1 and SEARCH.search(command)):
                raise CommandFailed(
                    f"The skill's command `{command}` failed ({_cause(result)}). "
                    "Give the case the `files`, `setup` or mock commands that it needs."
                )
            outputs[written] = result.output.strip()
    return outputs


def _cause(result: CommandOutput) -> str:
    if result.stopped:
        return f"it passed the limit on {result.stopped}"
    return result.output.strip().rpartition("\n")[2][:200] or f"exit code {result.exit_code}"
