"""Run one command within the limits, whichever engine walls it in."""

import asyncio
from abc import ABC, abstractmethod
from asyncio.subprocess import PIPE, STDOUT, Process
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Literal
from uuid import uuid4

from skillbench.sandbox import limits
from skillbench.sandbox.tree import Quota, unlock
from skillbench_prompts import render

WORK, SKILL = "/work", "/skill"
ENVIRONMENT = {"HOME": "/tmp", "LANG": "C.UTF-8", "TERM": "dumb", "PYTHONUNBUFFERED": "1"}
POLL_SECONDS = 0.25
GRACE_SECONDS = 0.5

STARTED = "the sandbox has started"
# This is the sandbox's first process, so its end kills all the others. It ends with the command, or when
# its standard input closes: that is how we stop a command, and it also happens if we are killed.
LAUNCHER = f"""
ulimit -c 0 -f "$1" || exit
echo {STARTED}
trap exit USR1
(read -r; kill -USR1 $$) <&0 &
bash -c "$2" </dev/null 2>&1 &
wait $! 2>/dev/null
"""

Limit = Literal["time", "output", "disk", "processes", "memory"]


class SandboxError(Exception):
    """The sandbox itself failed, which says nothing about the command or the model."""


@dataclass(frozen=True)
class Ran:
    exit_code: int | None
    """None if it was stopped."""
    output: str
    """Standard output and error as they came, less the middle if they are long."""
    stopped: Limit | None = None


@dataclass(frozen=True)
class Job:
    program: tuple[str, ...]
    folder: Path
    skill: Path | None
    network: bool
    id: str = field(default_factory=lambda: f"skillbench-{uuid4().hex}")


class Sandbox(ABC):
    name: str
    engine_environment: Mapping[str, str] | None = None
    """That of the engine's own program. None stands for ours."""

    @abstractmethod
    def command_line(self, job: Job) -> list[str]: ...

    def overuse(self, pid: int) -> Limit | None:
        """For an engine that cannot itself bound processes and memory."""
        return None

    async def kill(self, job: Job, process: Process) -> None:
        with suppress(ProcessLookupError):
            process.kill()

    async def has_failed(self, exit_code: int) -> bool:
        """Whether an exit code is the engine's and not the command's."""
        return exit_code < 0

    async def run(self, command: str, folder: Path, *, skill: Path | None, network: bool = False) -> Ran:
        """Run a Bash command in `folder`. When this returns, nothing that the command started is alive."""
        file_kibibytes = str(limits.FOLDER_BYTES // 1024 + 1)
        program = ("bash", "-c", LAUNCHER, "sandbox", file_kibibytes, command)
        job = Job(program, folder.resolve(), skill and skill.resolve(), network)
        async with _turns(asyncio.get_running_loop()):
            try:
                quota = await asyncio.to_thread(Quota, folder)
                ran = await self._supervise(job, quota)
                await asyncio.to_thread(unlock, folder)
            except OSError as error:
                raise SandboxError(f"{self.name} could not run a command: {error}") from error
            if ran.stopped == "disk" or await asyncio.to_thread(quota.is_exceeded):
                await asyncio.to_thread(quota.take_back)
                return Ran(None, ran.output, "disk")
            return ran

    async def _supervise(self, job: Job, quota: Quota) -> Ran:
        process = await asyncio.create_subprocess_exec(
            *self.command_line(job),
            stdin=PIPE,
            stdout=PIPE,
            stderr=STDOUT,
            env=self.engine_environment,
            start_new_session=True,  # Ctrl-C is for us, or it would look like a failure of the engine.
        )
        printed = bytearray()
        ended = asyncio.create_task(_collect(process, printed))
        try:
            stopped = await self._watch(process.pid, ended, printed, quota)
        finally:
            await self._end(job, process, ended)
        complaint, started, output = printed.decode(errors="replace").partition(f"{STARTED}\n")
        if not started or (not stopped and await self.has_failed(ended.result())):
            raise SandboxError(f"{self.name} failed: {complaint.strip()[-500:] or 'it gave no reason.'}")
        return Ran(None if stopped else ended.result(), _without_middle(output), stopped)

    async def _watch(
        self, pid: int, ended: asyncio.Task[int], printed: bytearray, quota: Quota
    ) -> Limit | None:
        """Wait until the command ends or breaks a limit."""
        with suppress(TimeoutError):
            async with asyncio.timeout(limits.SECONDS):
                while True:
                    await asyncio.wait([ended], timeout=POLL_SECONDS)
                    if len(printed) > limits.OUTPUT_BYTES:
                        return "output"
                    if ended.done():
                        return None
                    if await asyncio.to_thread(quota.is_exceeded):
                        return "disk"
                    if overused := await asyncio.to_thread(self.overuse, pid):
                        return overused
        return "time"

    async def _end(self, job: Job, process: Process, ended: asyncio.Task[int]) -> None:
        assert process.stdin
        process.stdin.close()
        try:
            await asyncio.wait([ended], timeout=GRACE_SECONDS)
        finally:
            if not ended.done():
                await self.kill(job, process)
                await ended


@lru_cache(maxsize=4)
def _turns(loop: asyncio.AbstractEventLoop) -> asyncio.Semaphore:
    """One for each loop, since a semaphore belongs to the first loop that waits on it."""
    return asyncio.Semaphore(limits.COMMANDS_AT_ONCE)


async def _collect(process: Process, printed: bytearray) -> int:
    """Read to the end even past the limit, since a process is not done while its pipe is full."""
    assert process.stdout
    while chunk := await process.stdout.read(65_536):
        if len(printed) <= limits.OUTPUT_BYTES:
            printed += chunk
    return await process.wait()


def _without_middle(output: str) -> str:
    """A command tends to say what it does at the start, and what went wrong at the end."""
    half = limits.SHOWN_CHARACTERS // 2
    if (excess := len(output) - 2 * half) <= 0:
        return output
    return "\n".join([output[:half], render("tool_messages", kind="gap", count=excess), output[-half:]])
