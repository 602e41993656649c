"""Runs the set-up commands of a case in a folder."""

from collections.abc import Sequence
from pathlib import Path

from skillbench.sandbox.shell import Sandbox, SandboxError

MAX_OUTPUT_CHARACTERS = 300
# The commands share one shell, so that `cd` lasts. Git refuses to commit without an identity.
PREAMBLE = """
set -e
export GIT_{AUTHOR,COMMITTER}_NAME=User GIT_{AUTHOR,COMMITTER}_EMAIL=user@example.com
"""


class SetupFailed(Exception):
    """The message says how a set-up failed, and the likely remedies."""


async def run_setup(commands: Sequence[str], folder: Path, sandbox: Sandbox, *, network: bool) -> None:
    """Run the commands in order, and raise `SetupFailed` at the first that fails."""
    try:
        outcome = await sandbox.run("\n".join([PREAMBLE, *commands]), folder, skill=None, network=network)
    except SandboxError as error:
        raise SetupFailed(f"Its set-up could not be run: {error}") from error
    if outcome.exit_code != 0:
        ending = f"the limit on {outcome.stopped}" if outcome.stopped else f"exit code {outcome.exit_code}"
        output = " ".join(outcome.output.split())[-MAX_OUTPUT_CHARACTERS:] or "it printed nothing"
        raise SetupFailed(
            f"Its set-up ended with {ending} ({output}). A set-up sees only the case's `files`, "
            "has other programs only with --software, and has the network only with --network."
        )
