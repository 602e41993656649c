"""Child processes that get only the environment meant for them, and do not outlive their call."""

import asyncio
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

# What a program needs to start and to reach the network, on any system. No key is among them.
INHERITED = {
    *("PATH", "HOME", "USER", "LOGNAME", "LANG", "LC_ALL", "LC_CTYPE", "TZ"),
    *("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS"),
    *("SYSTEMROOT", "COMSPEC", "PATHEXT", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "PROGRAMFILES"),
}
GRACE_SECONDS = 1.0
ASKING_SECONDS = 60
LONGEST_LINE_BYTES = 2**28
COMPLAINT_CHARACTERS = 600


@dataclass(frozen=True)
class Child:
    process: asyncio.subprocess.Process
    stdout: asyncio.StreamReader
    stderr: IO[bytes]

    @property
    def complaint(self) -> str:
        self.stderr.seek(0)
        return (
            self.stderr.read().decode(errors="replace").strip()[-COMPLAINT_CHARACTERS:] or "no reason given"
        )


def environment(own: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name.upper() in INHERITED} | dict(own)


def ask(command: Sequence[str], env: Mapping[str, str], cwd: Path) -> subprocess.CompletedProcess[str]:
    """Run a command that calls no model and ends at once."""
    return subprocess.run(
        command,
        env=environment(env),
        cwd=cwd,
        input="",
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=ASKING_SECONDS,
    )


@asynccontextmanager
async def running(
    command: Sequence[str], env: Mapping[str, str], cwd: Path, text: str = ""
) -> AsyncIterator[Child]:
    """Start a command with `text` as its input. However the block ends, the command and its children do."""
    # Unlike pipes, files cannot fill up while we read the output.
    with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as stderr:
        stdin.write(text.encode(errors="replace"))
        stdin.seek(0)
        process = await asyncio.create_subprocess_exec(
            *command,
            env=environment(env),
            cwd=cwd,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=stderr,
            limit=LONGEST_LINE_BYTES,
            start_new_session=True,
        )
        assert process.stdout
        try:
            yield Child(process, process.stdout, stderr)
        finally:
            await _end(process)


async def _end(process: asyncio.subprocess.Process) -> None:
    """Ask first: only the CLI knows the commands that it has moved out of its process group."""
    try:
        _signal_family(process, force=False)
        with suppress(TimeoutError):
            await asyncio.wait_for(process.communicate(), GRACE_SECONDS)
    finally:
        _signal_family(process, force=True)
    with suppress(TimeoutError):
        await asyncio.wait_for(process.wait(), GRACE_SECONDS / 2)


def _signal_family(process: asyncio.subprocess.Process, *, force: bool) -> None:
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL if force else signal.SIGTERM)
    elif process.returncode is None:
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
