"""Runs the set-up commands of a case in a folder."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from skillbench.sandbox.scratch import TMP_FILES
from skillbench.sandbox.shell import Sandbox, SandboxError

MAX_OUTPUT_CHARACTERS = 300


class SetupFailed(Exception):
    """The message says how a set-up failed, and the likely remedies."""


async def run_setup(commands: Sequence[str], folder: Path, sandbox: Sandbox, *, network: bool) -> None:
    """Run the commands in order, and raise `SetupFailed` at the first that fails."""
    script = "\n".join(["set -e", *commands])  # They share one shell, so that `cd` lasts.
    try:
        outcome = await sandbox.run(script, folder, skill=None, network=network)
    except SandboxError as error:
        raise SetupFailed(f"Its set-up could not be run: {error}") from error
    if outcome.exit_code != 0:
        ending = f"the limit on {outcome.stopped}" if outcome.stopped else f"exit code {outcome.exit_code}"
        output = " ".join(outcome.output.split())[-MAX_OUTPUT_CHARACTERS:] or "it printed nothing"
        raise SetupFailed(
            f"Its set-up ended with {ending} ({output}). A set-up sees only the case's `files`, "
            "has other programs only with --software, and has the network only with --network."
        )
    # What a set-up leaves in /tmp is no input. Unlike `erase`, this refuses a link.
    shutil.rmtree(folder / TMP_FILES, ignore_errors=True)
