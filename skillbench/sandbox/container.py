"""Docker and Podman, which take the same command line. Each command gets a new container."""

import asyncio
import os
import sys
from asyncio.subprocess import DEVNULL, Process
from contextlib import suppress
from pathlib import Path

from skillbench.sandbox import limits
from skillbench.sandbox.shell import ENVIRONMENT, SKILL, WORK, Job, Sandbox

IMAGE = "docker.io/library/python:3.13-slim"
ENGINE_FAILED = 125
PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "FTP_PROXY", "ALL_PROXY", "NO_PROXY")


class Container(Sandbox):
    def __init__(self, name: str, program: str) -> None:
        self.name = name
        self._program = program
        self._image = os.environ.get("SKILLBENCH_IMAGE") or IMAGE

    def command_line(self, job: Job) -> list[str]:
        # Both engines pass on the user's proxy settings unasked, and those can hold a password.
        no_proxies = {spelling: "" for name in PROXIES for spelling in (name, name.lower())}
        return [
            *(self._program, "run", "--rm", "--interactive", f"--name={job.id}", "--log-driver=none"),
            "--pull=never",  # We contact no host that the user did not name.
            *("--read-only", "--cap-drop=ALL", "--security-opt=no-new-privileges"),
            *(() if job.network else ("--network=none",)),
            *(f"--pids-limit={limits.PROCESSES}", f"--memory={limits.MEMORY_BYTES}"),
            f"--tmpfs=/tmp:exec,mode=1777,size={limits.TMP_BYTES}",
            *self._as_the_user(),
            *(f"--env={name}={value}" for name, value in (ENVIRONMENT | no_proxies).items()),
            *(_mount(job.folder, WORK), f"--workdir={WORK}"),
            *((f"{_mount(job.skill, SKILL)},readonly",) if job.skill else ()),
            *(f"--entrypoint={job.program[0]}", self._image, *job.program[1:]),
        ]

    def _as_the_user(self) -> list[str]:
        """Otherwise the files that a command makes belong to root, and we cannot remove them."""
        if sys.platform == "win32":
            return []
        if self.name == "podman" and os.getuid() != 0:
            return ["--userns=keep-id"]
        return [f"--user={os.getuid()}:{os.getgid()}"]

    async def kill(self, job: Job, process: Process) -> None:
        """The container outlives the client that started it."""
        try:
            await self._succeeds("rm", "--force", job.id, seconds=1)
        finally:
            await super().kill(job, process)

    async def has_failed(self, exit_code: int) -> bool:
        if exit_code == ENGINE_FAILED:  # Which a command is free to exit with too.
            return not await self._succeeds("info", seconds=10)
        return await super().has_failed(exit_code)

    async def _succeeds(self, *arguments: str, seconds: float) -> bool:
        client = await asyncio.create_subprocess_exec(
            self._program, *arguments, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL
        )
        with suppress(TimeoutError):
            return await asyncio.wait_for(client.wait(), seconds) == 0
        client.kill()
        return False


def _mount(source: Path, target: str) -> str:
    """The value is a line of CSV, so a path with a comma needs quotes."""
    field = f"source={source}".replace('"', '""')
    return f'--mount=type=bind,"{field}",target={target}'
