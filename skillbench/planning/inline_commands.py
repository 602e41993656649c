"""Runs the commands that a skill writes as !`command`, in the sandbox and on a case's own files."""

import json
import re
from collections.abc import Mapping
from dataclasses import astuple, dataclass, field, replace
from pathlib import Path

from skillbench.core.case import Case
from skillbench.core.concurrency import run_blocking
from skillbench.core.invocation import InvokedCase, inline_commands, with_arguments
from skillbench.core.skill import Skill
from skillbench.planning.plan import Plan, work_of
from skillbench.planning.setups import prepared_folders, store_setup
from skillbench.sandbox.engines import HOW_TO_GET_ONE
from skillbench.sandbox.mock_commands import staged_commands
from skillbench.sandbox.scratch import copy_folder, lay_out, staged, temporary_folder
from skillbench.sandbox.shell import CommandOutput
from skillbench.workspace.files import write_json
from skillbench.workspace.iterations import Workspace
from skillbench_providers.keys import digest

SEARCH = re.compile(r"(^|\|)\s*(grep|rg|find|diff)\b[^|;&]*$")
"""A command that ends with one of these programs has not failed when it exits with 1."""


class CommandFailed(Exception):
    """A skill's command cannot be run for a case. The message gives the reason and the remedy."""


@dataclass
class CommandMemory:
    """Keeps what was run during planning, when the journal cannot be written yet."""

    plan: Plan
    _kept: set[str] = field(default_factory=set)

    def recall(self, key: str) -> dict[str, str]:
        """Return what is kept under a key. A fresh run finds only what it has kept itself."""
        is_usable = key in self._kept or not self.plan.options.fresh
        file = self._file(key)
        return dict(json.loads(file.read_bytes())) if is_usable and file.is_file() else {}

    def keep(self, key: str, values: dict[str, str]) -> None:
        self._file(key).parent.mkdir(parents=True, exist_ok=True)
        write_json(self._file(key), values)
        self._kept.add(key)

    def _file(self, key: str) -> Path:
        return Workspace(self.plan.workspace).trials.with_name("commands") / f"{key}.json"


def run_inline_commands(case: InvokedCase, plan: Plan, memory: CommandMemory) -> InvokedCase:
    """Return the case with what the commands of the plan's skills print in it."""
    due = [(skill, commands) for skill in plan.skills if (commands := _commands(skill, case))]
    if not due:
        return case
    if not plan.sandbox:
        raise CommandFailed(f"The skill's !`commands` need a sandbox, and there is none. {HOW_TO_GET_ONE}")
    if case.setup:
        case = replace(case, prepared=_prepared(case, plan, memory))
    outputs = {}
    for skill, commands in due:
        key = _key(commands, skill, case, plan)
        # A command may print the time or a new commit's hash. Run again, it would change every request.
        if not memory.recall(key):
            memory.keep(key, run_blocking(_run(commands, skill, case, plan)))
        for written, output in memory.recall(key).items():
            outputs[skill.bundle_digest, written] = output
    return replace(case, outputs=outputs)


def _commands(skill: Skill, case: InvokedCase) -> dict[str, str]:
    """Return each command with its arguments filled in, by the command as it is written."""
    commands = {}
    for home, part in case.invoked_parts(skill).items():
        for written in inline_commands(part.document("SKILL.md", home)):
            commands[written] = with_arguments(written, part, case.arguments)
            if case.arguments is None and commands[written] != written:
                remedy = f"Begin the prompt with /{part.name} and give them."
                raise CommandFailed(f"The skill's !`commands` take arguments. {remedy}")
    return commands


def _prepared(case: Case, plan: Plan, memory: CommandMemory) -> str:
    """Name the stored folder that the case's set-up made, and run the set-up if there is none yet.

    The trials start from the same folder. A second run could differ, as the hash of a commit does.
    """
    workspace = Workspace(plan.workspace)
    with workspace.preview(work_of([plan])) as account:
        if folder := prepared_folders(plan, account).get(case.slug):
            return folder.name
    key = plan.setup_key(case)
    name = memory.recall(key).get("folder")
    if not name or not (workspace.trials / name).is_dir():
        name = run_blocking(store_setup(case, plan))
        memory.keep(key, {"folder": name})
    return name


def _key(commands: Mapping[str, str], skill: Skill, case: InvokedCase, plan: Plan) -> str:
    """Hash everything of ours that decides what the commands print."""
    files = [(file.path, digest(file.data)) for file in case.files]
    mocks = [astuple(command) for command in case.mocks.commands]
    software = [str(path) for path in plan.software]
    setup = case.prepared or ()
    return digest(commands, skill.bundle_digest, files, setup, mocks, software, plan.options.network)


async def _run(commands: Mapping[str, str], skill: Skill, case: InvokedCase, plan: Plan) -> dict[str, str]:
    assert plan.sandbox
    outputs = {}
    with (
        temporary_folder() as folder,
        staged(skill.files) as skill_folder,
        staged_commands(case.mocks.commands) as mocks,
    ):
        if case.prepared:
            copy_folder(Workspace(plan.workspace).trials / case.prepared, folder)
        else:
            lay_out(folder, case.file_contents)
        for written, command in commands.items():
            result = await plan.sandbox.run(
                command, folder, skill=skill_folder, commands=mocks, network=plan.options.network
            )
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
