"""A sandbox made with Docker or Podman, which take the same command line."""

import asyncio
import os
import sys
from asyncio.subprocess import DEVNULL, Process
from contextlib import suppress
from pathlib import Path

from skillbench.core.errors import InputError, Problem
from skillbench.sandbox import limits
from skillbench.sandbox.shell import ENVIRONMENT, WORK, Sandbox, SandboxCommand
from skillbench_providers.types import Software

IMAGE = "docker.io/library/python:3.13-slim"
ENGINE_FAILED = 125
PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "FTP_PROXY", "ALL_PROXY", "NO_PROXY")


class Container(Sandbox):
    """Runs each command in a new container."""

    def __init__(self, name: str, program: str) -> None:
        self.name = name
        self._program = program
        self._image = os.environ.get("SKILLBENCH_IMAGE") or IMAGE

    def command_line(self, command: SandboxCommand) -> list[str]:
        # Both engines pass on the user's proxy settings unasked, and those can hold a password.
        no_proxies = {spelling: "" for name in PROXIES for spelling in (name, name.lower())}
        return [
            *(self._program, "run", "--rm", "--interactive", f"--name={command.id}", "--log-driver=none"),
            "--pull=never",  # We contact no host that the user did not name.
            *("--read-only", "--cap-drop=ALL", "--security-opt=no-new-privileges"),
            *(() if command.network else ("--network=none",)),
            *(f"--pids-limit={limits.PROCESSES}", f"--memory={limits.MEMORY_BYTES}"),
            f"--tmpfs=/tmp:exec,mode=1777,size={limits.TMP_BYTES}",
            *self._user_options(),
            *(f"--env={name}={value}" for name, value in (ENVIRONMENT | no_proxies).items()),
            f"--workdir={WORK}",
            *(_mount(path, inside) for inside, path in command.writable.items()),
            *(f"{_mount(path, inside)},readonly" for inside, path in command.read_only.items()),
            *(f"--entrypoint={command.program[0]}", self._image, *command.program[1:]),
        ]

    def with_software(self, software: Software) -> Sandbox:
        message = f"--software does not work with {self.name}, whose programs are those of its image."
        raise InputError(Problem(message, "Name an image that has the programs in SKILLBENCH_IMAGE."))

    def _user_options(self) -> list[str]:
        """Return the options that run the command as the user, or its files would belong to root."""
        if sys.platform == "win32":
            return []
        if self.name == "podman" and os.getuid() != 0:
            return ["--userns=keep-id"]
        return [f"--user={os.getuid()}:{os.getgid()}"]

    async def kill(self, command: SandboxCommand, process: Process) -> None:
        """Remove the container too, since it outlives the client that started it."""
        try:
            await self._succeeds("rm", "--force", command.id, seconds=1)
        finally:
            await super().kill(command, process)

    async def has_failed(self, exit_code: int) -> bool:
        if exit_code == ENGINE_FAILED:  # A command can exit with this code too, so ask the engine.
            return not await self._succeeds("info", seconds=10)
        return await super().has_failed(exit_code)

    async def _succeeds(self, *arguments: str, seconds: float) -> bool:
        """Whether one of the engine's own commands exits with 0 in time."""
        client = await asyncio.create_subprocess_exec(
            self._program, *arguments, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL
        )
        with suppress(TimeoutError):
            return await asyncio.wait_for(client.wait(), seconds) == 0
        client.kill()
        return False


def _mount(source: Path, target: str) -> str:
    """Return the option that mounts a folder. Its value is CSV, so the path is quoted."""
    field = f"source={source}".replace('"', '""')
    return f'--mount=type=bind,"{field}",target={target}'
