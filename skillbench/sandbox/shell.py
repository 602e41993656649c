"""Run one shell command within the limits. Each kind of sandbox supplies only its command line."""

import asyncio
from abc import ABC, abstractmethod
from asyncio.subprocess import PIPE, STDOUT, Process
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path
from typing import Literal
from uuid import uuid4

from skillbench.sandbox import limits
from skillbench.sandbox.outputs import OUTPUT_FOLDERS, keep_outputs, output_folder
from skillbench.sandbox.scratch import TMP_FILES
from skillbench.sandbox.tree import Quota, unlock
from skillbench_prompts import render
from skillbench_providers.types import Software

WORK = "/work"
SKILL = "/skill"
COMMANDS = "/opt/commands"
GIT_IDENTITY = {
    "GIT_AUTHOR_NAME": "User",
    "GIT_AUTHOR_EMAIL": "user@example.com",
    "GIT_COMMITTER_NAME": "User",
    "GIT_COMMITTER_EMAIL": "user@example.com",
}
"""Git refuses to commit without one."""
ENVIRONMENT = {"HOME": "/tmp", "LANG": "C.UTF-8", "TERM": "dumb", "PYTHONUNBUFFERED": "1", **GIT_IDENTITY}
POLL_SECONDS = 0.25
GRACE_SECONDS = 0.5

DOCUMENTS = "*.{html,pdf,docx,xlsx,pptx,png,jpg,svg}"
"""Such a file in /tmp is a result, and is moved to the outputs. Any other file there may be scratch."""
STARTED = "the sandbox has started"
# This is the sandbox's first process, so its end kills all the others. It ends with the command, or when
# its standard input closes: that is how we stop a command, and it also happens if we are killed.
LAUNCH_SCRIPT = f"""
ulimit -c 0 -f "$1" || exit
echo {STARTED}
trap exit USR1
(read -r; kill -USR1 $$) <&0 &
shopt -s nullglob
keep_tmp() {{
    for file in /tmp/{DOCUMENTS}; do [[ -f $file && ! -L $file ]] && mv -f "$file" /tmp/outputs/; done
    for file in /tmp/*; do
        [[ -f $file && ! -L $file && $(wc -c <"$file") -le {limits.READ_BYTES} ]] &&
            mkdir -p {WORK}/{TMP_FILES} && mv -f "$file" {WORK}/{TMP_FILES}/
    done
}} 2>/dev/null
trap keep_tmp EXIT
[[ -d {TMP_FILES} ]] && {{ mv {TMP_FILES}/* /tmp/; rmdir {TMP_FILES}; }} 2>/dev/null
for file in /tmp/outputs/{DOCUMENTS}; do ln -s "$file" /tmp/; done 2>/dev/null
PATH="{COMMANDS}:$PATH" "$BASH" -c "$2" bash </dev/null 2>&1 &
wait $! 2>/dev/null
"""

Limit = Literal["time", "output", "disk", "processes", "memory"]


class SandboxError(Exception):
    """The sandbox itself failed. That says nothing about the command or the model."""


@dataclass(frozen=True)
class CommandOutput:
    """What a command printed, and how it ended."""

    exit_code: int | None
    """None if we stopped the command."""
    output: str
    """Standard output and error together, with the middle cut out if they are long."""
    stopped: Limit | None = None
    """The limit for which we stopped it."""


@dataclass(frozen=True)
class SandboxCommand:
    """A program to run in a sandbox, and what it may reach."""

    program: tuple[str, ...]
    folder: Path
    skill: Path | None
    commands: Path | None
    outputs: Path
    network: bool
    id: str = field(default_factory=lambda: f"skillbench-{uuid4().hex}")

    @property
    def has_separate_outputs(self) -> bool:
        """Whether what it saves in an output folder must still be moved into its own folder."""
        return not self.outputs.is_relative_to(self.folder)

    @property
    def writable(self) -> dict[str, Path]:
        """The folders that it can change, by their paths in the sandbox."""
        return {WORK: self.folder.resolve()} | dict.fromkeys(OUTPUT_FOLDERS, self.outputs.resolve())

    @property
    def read_only(self) -> dict[str, Path]:
        """The folders that it can read and not change, by their paths in the sandbox."""
        folders = {SKILL: self.skill, COMMANDS: self.commands}
        return {inside: folder.resolve() for inside, folder in folders.items() if folder}


class Sandbox(ABC):
    """Runs commands in isolation. A subclass drives one engine, such as bubblewrap or Docker."""

    name: str
    engine_environment: Mapping[str, str] | None = None
    """The environment of the engine's own program. With None, it inherits ours."""

    @abstractmethod
    def command_line(self, command: SandboxCommand) -> list[str]:
        """Return the engine's command line that runs this command."""

    @abstractmethod
    def with_software(self, software: Software) -> "Sandbox":
        """Return a sandbox like this one that can also run the software, or raise an `InputError`."""

    def exceeded_limit(self, pid: int) -> Limit | None:
        """Return the limit that the command has passed, for an engine that cannot enforce it itself."""
        return None

    async def kill(self, command: SandboxCommand, process: Process) -> None:
        """End a command that did not stop when it was asked to."""
        with suppress(ProcessLookupError):
            process.kill()

    async def has_failed(self, exit_code: int) -> bool:
        """Whether an exit code means that the engine failed, and not the command."""
        return exit_code < 0

    async def run(
        self,
        script: str,
        folder: Path,
        *,
        skill: Path | None,
        network: bool = False,
        commands: Path | None = None,
    ) -> CommandOutput:
        """Run a Bash command in `folder`. When this returns, nothing that the command started is alive.

        The programs in the folder `commands` come first on the PATH.
        """
        file_kibibytes = str(limits.FOLDER_BYTES // 1024 + 1)
        program = ("bash", "-c", LAUNCH_SCRIPT, "sandbox", file_kibibytes, script)
        async with _command_slots(asyncio.get_running_loop()):
            try:
                with output_folder(folder) as outputs:
                    command = SandboxCommand(program, folder, skill, commands, outputs, network)
                    return await self._run_within_quota(command)
            except OSError as error:
                raise SandboxError(f"{self.name} could not run a command: {error}") from error

    async def _run_within_quota(self, command: SandboxCommand) -> CommandOutput:
        """Run the command, and take back what it wrote if that is too much."""
        quota = await asyncio.to_thread(Quota, command.folder)
        result = await self._supervise(command, quota)
        if result.stopped != "disk" and await asyncio.to_thread(_collect_outputs, command, quota):
            return result
        await asyncio.to_thread(unlock, command.folder)
        await asyncio.to_thread(quota.roll_back)
        return CommandOutput(None, result.output, "disk")

    async def _supervise(self, command: SandboxCommand, quota: Quota) -> CommandOutput:
        """Start the command, watch it until it ends or must be stopped, and return its output."""
        process = await asyncio.create_subprocess_exec(
            *self.command_line(command),
            stdin=PIPE,
            stdout=PIPE,
            stderr=STDOUT,
            env=self.engine_environment,
            start_new_session=True,  # Ctrl-C must not reach the engine, which would seem to have failed.
        )
        printed = bytearray()
        ended = asyncio.create_task(_collect(process, printed))
        try:
            stopped = await self._watch(process.pid, ended, printed, partial(_is_full, command, quota))
        finally:
            await self._stop(command, process, ended)
        engine_output, started, output = printed.decode(errors="replace").partition(f"{STARTED}\n")
        if not started or (not stopped and await self.has_failed(ended.result())):
            raise SandboxError(f"{self.name} failed: {engine_output.strip()[-500:] or 'it gave no reason.'}")
        return CommandOutput(None if stopped else ended.result(), _truncate_middle(output), stopped)

    async def _watch(
        self, pid: int, ended: asyncio.Task[int], printed: bytearray, is_full: Callable[[], bool]
    ) -> Limit | None:
        """Wait until the command ends or passes a limit, and return that limit."""
        with suppress(TimeoutError):
            async with asyncio.timeout(limits.SECONDS):
                while True:
                    await asyncio.wait([ended], timeout=POLL_SECONDS)
                    if len(printed) > limits.OUTPUT_BYTES:
                        return "output"
                    if ended.done():
                        return None
                    if await asyncio.to_thread(is_full):
                        return "disk"
                    if exceeded := await asyncio.to_thread(self.exceeded_limit, pid):
                        return exceeded
        return "time"

    async def _stop(self, command: SandboxCommand, process: Process, ended: asyncio.Task[int]) -> None:
        """Ask the command to end by closing its input, and kill it if it does not."""
        assert process.stdin
        process.stdin.close()
        try:
            await asyncio.wait([ended], timeout=GRACE_SECONDS)
        finally:
            if not ended.done():
                await self.kill(command, process)
                await ended


def _is_full(command: SandboxCommand, quota: Quota) -> bool:
    if command.has_separate_outputs and quota.is_exceeded(command.outputs):
        return True
    return quota.is_exceeded(command.folder)


def _collect_outputs(command: SandboxCommand, quota: Quota) -> bool:
    """Move a command's outputs into its folder, and return whether the folder is within the quota."""
    unlock(command.folder)
    if command.has_separate_outputs:
        unlock(command.outputs)
        if quota.is_exceeded(command.outputs):
            return False
        keep_outputs(command.outputs, command.folder)
    return not quota.is_exceeded(command.folder)


@lru_cache(maxsize=4)
def _command_slots(loop: asyncio.AbstractEventLoop) -> asyncio.Semaphore:
    """Return the semaphore that limits commands at once. Each event loop needs its own."""
    return asyncio.Semaphore(limits.COMMANDS_AT_ONCE)


async def _collect(process: Process, printed: bytearray) -> int:
    """Gather the output, and return the exit code.

    Reading goes on past the limit, since a process cannot end while its pipe is full.
    """
    assert process.stdout
    while chunk := await process.stdout.read(65_536):
        if len(printed) <= limits.OUTPUT_BYTES:
            printed += chunk
    return await process.wait()


def _truncate_middle(output: str) -> str:
    """Cut the middle from long output. A command tends to report its errors at the end."""
    half = limits.SHOWN_CHARACTERS // 2
    if (excess := len(output) - 2 * half) <= 0:
        return output
    return "\n".join([output[:half], render("tool_messages", kind="gap", count=excess), output[-half:]])
