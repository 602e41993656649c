"""Checks that run a command on what a trial left."""

import re
from collections.abc import Sequence
from typing import Self

from skillbench.core.check import Check, CheckError, CheckSpec, Finding
from skillbench.core.exhibit import Exhibit
from skillbench.core.tools import ToolLevel
from skillbench.sandbox.check_commands import uses_skill
from skillbench.sandbox.shell import SandboxError
from skillbench.scorers.checks.vocabulary import meaning_of

MAX_OUTPUT_CHARACTERS = 500
PROGRAM = re.compile(r"\s*([\w-]+)(?:\s|$)")
NOT_FOUND_EXIT_CODE = 127
NOT_FOUND = re.compile(r"^bash: (?:line \d+: )?(\S+): command not found$", re.MULTILINE)


class CommandCheck(Check):
    """Checks that a shell command succeeds in a copy of the trial's folder, inside the sandbox."""

    command: str

    @classmethod
    def is_named(cls, type_name: str) -> bool:
        return meaning_of(type_name) == {"command", "succeeds"}

    @classmethod
    def parse(cls, spec: CheckSpec) -> Self | None:
        match list(spec.operands.items()):
            case [("command" | "value", [command])] if not spec.extras:
                return cls(command=command)
        return None

    @property
    def needs(self) -> ToolLevel:
        return "shell"

    @property
    def runs_commands(self) -> bool:
        return True

    @property
    def required_program(self) -> str | None:
        first_word = PROGRAM.match(self.command)
        return first_word[1] if first_word else None

    def needs_skill(self, skill_paths: Sequence[str]) -> bool:
        return uses_skill(self.command, skill_paths)

    def describe(self) -> str:
        return f"The command `{self.command}` succeeds"

    async def run(self, exhibit: Exhibit) -> Finding:
        if not exhibit.run_command:
            raise CheckError("A command check needs a sandbox, and there is none.")
        try:
            outcome = await exhibit.run_command(self.command)
        except (OSError, ValueError, SandboxError) as error:
            raise CheckError(f"The check could not run: {error}") from error
        missing = NOT_FOUND.search(outcome.output)
        if missing and outcome.exit_code == NOT_FOUND_EXIT_CODE:  # No answer could have passed.
            raise CheckError(f"The sandbox has no `{missing[1]}`. Install it there, or check in another way.")
        ending = (
            f"stopped at the limit on {outcome.stopped}"
            if outcome.stopped
            else f"exit code {outcome.exit_code}"
        )
        output = outcome.output.strip()[-MAX_OUTPUT_CHARACTERS:]
        return Finding(outcome.exit_code == 0, f"{ending}: {output}" if output else ending)

    @property
    def stored_name(self) -> str:
        return "CommandCheck"

    def stored_fields(self) -> dict[str, object]:
        return {"kind": "command", "command": self.command}
