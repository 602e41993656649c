"""Keeps two commands from doing the same work in one workspace at once.

A command holds a single lock of the operating system, which ends with its process however that ends. In
each workspace it leaves a claim that points at this lock. So a sweep of any size keeps one file open.
"""

import asyncio
import os
import uuid
from collections.abc import Callable
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from skillbench.workspace.iterations import PRIVATE, Workspace
from skillbench_providers.keys import digest

POLL_SECONDS = 0.2


class WorkspaceLocks:
    """Holds one command's lock, and makes its claims in workspaces."""

    def __init__(self, announce: Callable[[str], None]) -> None:
        self._announce = announce
        self._lock: BaseFileLock | None = None

    async def claim(self, workspace: Workspace, work: str) -> None:
        """Claim a piece of work, after waiting for any other command that has claimed it."""
        file = workspace.folder / PRIVATE / f"{digest(work)[:16]}.claim"
        if self._try_to_claim(file):
            return
        self._announce(f"Another command is using {work} in {workspace.folder}. Waiting for it.")
        while not self._try_to_claim(file):
            await asyncio.sleep(POLL_SECONDS)

    def release(self) -> None:
        """Release the lock, which ends all of this command's claims."""
        if self._lock:
            self._lock.release()
            Path(self._lock.lock_file).unlink(missing_ok=True)

    def _try_to_claim(self, file: Path) -> bool:
        if not self._lock:
            self._lock = FileLock(file.resolve().with_name(f"{uuid.uuid4().hex}.lock"))
            self._lock.acquire()
        own = os.fsencode(self._lock.lock_file)
        with FileLock(file.with_name("claims.lock")):
            holder = file.read_bytes() if file.exists() else b""
            if holder != own and _is_held(Path(os.fsdecode(holder))):
                return False
            file.write_bytes(own)
        return True


def _is_held(lock: Path) -> bool:
    """Whether a running process holds this lock file."""
    if lock.suffix != ".lock" or not lock.is_file():
        return False
    try:
        with FileLock(lock, timeout=0):
            return False
    except Timeout:
        return True
