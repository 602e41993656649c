"""Find a sandbox that works on this machine."""

import asyncio
import logging
import shutil
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

from skillbench.sandbox.bubblewrap import Bubblewrap
from skillbench.sandbox.container import IMAGE, Container
from skillbench.sandbox.scratch import temporary_folder
from skillbench.sandbox.shell import CommandOutput, Sandbox, SandboxError

__all__ = ["HOW_TO_GET_ONE", "CommandOutput", "Sandbox", "SandboxError", "find_sandbox"]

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
    with ThreadPoolExecutor(max_workers=1) as thread:  # Our caller may already be in an event loop.
        for sandbox in _installed(hidden):
            if thread.submit(asyncio.run, _works(sandbox)).result():
                return sandbox
    return None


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
    """Return the sandbox for trials, in which the programs installed under `software` can be run."""
    return find_sandbox(*hidden)
