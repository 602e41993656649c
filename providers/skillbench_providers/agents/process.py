"""Run child processes that get only the variables meant for them, and that end with their call."""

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
INHERITED_VARIABLES = {
    *("PATH", "HOME", "USER", "LOGNAME", "LANG", "LC_ALL", "LC_CTYPE", "TZ"),
    *("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS"),
    *("SYSTEMROOT", "COMSPEC", "PATHEXT", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "PROGRAMFILES"),
}
GRACE_SECONDS = 1.0
FINISH_SECONDS = 20.0
BRIEF_TIMEOUT_SECONDS = 60
MAX_LINE_BYTES = 2**28
MAX_ERROR_CHARACTERS = 600


@dataclass(frozen=True)
class ChildProcess:
    """A running command and its output streams."""

    process: asyncio.subprocess.Process
    stdout: asyncio.StreamReader
    stderr: IO[bytes]

    @property
    def error_output(self) -> str:
        """The end of what the command has written to standard error."""
        self.stderr.seek(0)
        text = self.stderr.read().decode(errors="replace").strip()
        return text[-MAX_ERROR_CHARACTERS:] or "no reason given"

    async def let_finish(self) -> None:
        """Wait for a command that has done its work to save its files and exit."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self.process.communicate(), FINISH_SECONDS)


def environment(own: Mapping[str, str]) -> dict[str, str]:
    """Return the inherited variables with the command's own added."""
    inherited = {name: value for name, value in os.environ.items() if name.upper() in INHERITED_VARIABLES}
    return {**inherited, **own}


def run_briefly(
    command: Sequence[str], env: Mapping[str, str], cwd: Path
) -> subprocess.CompletedProcess[str]:
    """Run a command that calls no model and ends at once, such as `--version`."""
    return subprocess.run(
        command,
        env=environment(env),
        cwd=cwd,
        input="",
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=BRIEF_TIMEOUT_SECONDS,
    )


@asynccontextmanager
async def start_process(
    command: Sequence[str], env: Mapping[str, str], cwd: Path, text: str = ""
) -> AsyncIterator[ChildProcess]:
    """Start a command with `text` as its input, and end it and its children when the block ends."""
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
            limit=MAX_LINE_BYTES,
            start_new_session=True,
        )
        assert process.stdout
        try:
            yield ChildProcess(process, process.stdout, stderr)
        finally:
            await _terminate(process)


async def _terminate(process: asyncio.subprocess.Process) -> None:
    """Ask the process to end, and then kill it.

    Asking matters, since only the CLI can end the commands that it has moved out of its process group.
    """
    try:
        _signal_process_group(process, force=False)
        with suppress(TimeoutError):
            await asyncio.wait_for(process.communicate(), GRACE_SECONDS)
    finally:
        _signal_process_group(process, force=True)
    with suppress(TimeoutError):
        await asyncio.wait_for(process.wait(), GRACE_SECONDS / 2)


def _signal_process_group(process: asyncio.subprocess.Process, *, force: bool) -> None:
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL if force else signal.SIGTERM)
    elif process.returncode is None:
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
