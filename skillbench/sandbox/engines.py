"""Find a sandbox that works on this machine."""

import asyncio
import logging
import shlex
import shutil
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from skillbench.core.concurrency import run_blocking
from skillbench.sandbox.bubblewrap import Bubblewrap
from skillbench.sandbox.container import IMAGE, Container
from skillbench.sandbox.scratch import temporary_folder
from skillbench.sandbox.shell import Sandbox, SandboxError
from skillbench.sandbox.software import find_software
from skillbench_providers.types import Software

HOW_TO_GET_ONE = (
    "On Linux, install bubblewrap 0.8 or later (`apt install bubblewrap`, or from conda-forge) and allow it "
    f"user namespaces. On any system, start Docker or Podman and run `docker pull {IMAGE}`."
)
PROBE_SECONDS = 20


@cache
def find_sandbox(*hidden: Path) -> Sandbox | None:
    """Return the first sandbox that really runs a command. The system may forbid one that is installed.

    No command can read the `hidden` paths, even if they lie among the system's software.
    """
    return next((sandbox for sandbox in _installed(hidden) if run_blocking(_works(sandbox))), None)


def missing_programs(sandbox: Sandbox, names: Iterable[str]) -> list[str]:
    """Return the names that a command in the sandbox cannot run. Bash's own commands count as present."""
    return [name for name in dict.fromkeys(names) if not _has_program(sandbox, name)]


@cache
def _has_program(sandbox: Sandbox, name: str) -> bool:
    with temporary_folder() as folder:
        lookup = sandbox.run(f"command -v -- {shlex.quote(name)}", folder, skill=None)
        return run_blocking(lookup).exit_code == 0


def _installed(hidden: tuple[Path, ...]) -> Iterator[Sandbox]:
    if program := shutil.which("bwrap"):
        yield Bubblewrap(program, hidden)
    for name in ("docker", "podman"):
        if program := shutil.which(name):
            yield Container(name, program)


async def _works(sandbox: Sandbox) -> bool:
    """Whether a command in the sandbox can make a file that we then see."""
    with temporary_folder() as folder:
        try:
            await asyncio.wait_for(sandbox.run("touch proof", folder, skill=None), PROBE_SECONDS)
        except (SandboxError, TimeoutError) as error:
            logging.getLogger(__name__).info("Not using %s: %r", sandbox.name, error)
        # A remote engine runs the command too, but on a folder of its own.
        return (folder / "proof").exists()


def sandbox_for(hidden: tuple[Path, ...], software: tuple[Path, ...]) -> Sandbox | None:
    """Return the sandbox for trials, in which the programs installed under `software` can be run.

    Raise an `InputError` if they cannot be lent to it.
    """
    lent = find_software(software, hidden)
    sandbox = find_sandbox(*hidden)
    return _with_software(sandbox, lent) if sandbox and software else sandbox


@cache
def _with_software(sandbox: Sandbox, software: Software) -> Sandbox:
    return sandbox.with_software(software)
