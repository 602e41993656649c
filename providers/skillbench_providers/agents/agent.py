"""The steps that every agent CLI shares: find the program, settle who pays, and run it once."""

import asyncio
import json
import os
import re
import shutil
import subprocess
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar
from urllib.parse import urlsplit

from skillbench_providers.agents.events import EventParser
from skillbench_providers.agents.home import TemporaryHome, temporary_home
from skillbench_providers.agents.process import ChildProcess, run_briefly, start_process
from skillbench_providers.errors import Denied, Unavailable
from skillbench_providers.types import Endpoint, Reply, Request


@dataclass(frozen=True)
class Credentials:
    """How the CLI's calls are paid for: by its own login, or by an API key."""

    payer: str
    """Who pays, in the words that the plan shows."""
    subscription: bool = False
    key: str | None = field(default=None, repr=False)
    """None when the CLI's own login pays."""
    base_url: str | None = None


@dataclass(frozen=True)
class Launch:
    """How to start one run of the CLI, and how to read what it prints."""

    arguments: list[str]
    env: dict[str, str]
    input: str
    parser: EventParser


class Agent(ABC):
    """A provider that answers each request by running an agent CLI in a temporary home."""

    command: ClassVar[str]
    package: ClassVar[str]
    min_version: ClassVar[tuple[int, ...]]
    """An older version may silently ignore the settings that isolate a run."""
    login_command: ClassVar[str]
    key_variable: ClassVar[str]
    url_variable: ClassVar[str]

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint

    @abstractmethod
    def login(self, home: TemporaryHome) -> Credentials | None:
        """Return the account that the user has logged the CLI in to, or None if there is none."""

    @abstractmethod
    async def prepare(self, request: Request, home: TemporaryHome) -> Launch:
        """Write the CLI's settings into the temporary home, and return how to start it."""

    async def check(self, model: str) -> None:
        """Raise `Denied` if the CLI is missing, is too old, or has no way to pay."""
        await asyncio.to_thread(lambda: self.credentials)

    async def complete(self, request: Request) -> Reply:
        """Run the CLI once on the request."""
        with temporary_home(request.workdir) as home:
            launch = await self.prepare(request, home)
            command = [self.program, *launch.arguments]
            async with start_process(command, launch.env, home.workdir.folder, launch.input) as child:
                reply = await self._read_reply(child, launch.parser)
        # Unless the reply states its cost, it is billed at API prices, which a subscriber does not pay.
        return reply.model_copy(update={"cost_usd": 0.0}) if self.credentials.subscription else reply

    @property
    def payer(self) -> str:
        """Who pays for the calls, in words for the user."""
        try:
            return self.credentials.payer
        except Denied as reason:
            return f"nobody can pay yet: {reason}"

    @cached_property
    def program(self) -> str:
        """The absolute path of the CLI."""
        if not (path := shutil.which(self.command)):
            raise Denied(f"`{self.command}` is not installed. Run: npm install -g {self.package}")
        return os.path.abspath(path)  # noqa: PTH100 (a version manager's link must not be followed)

    @cached_property
    def credentials(self) -> Credentials:
        """The CLI's login if it has one, or else a key. A key may be meant for the grader alone."""
        try:
            with temporary_home() as home:
                self._require_version(home)
                login = self.login(home)
        except (OSError, subprocess.TimeoutExpired) as error:
            raise Denied(f"`{self.command}` does not run: {error}") from error
        if login:
            return Credentials(login.payer, login.subscription, base_url=self._endpoint.base_url)
        if not (key := self._endpoint.api_key or os.environ.get(self.key_variable)):
            raise Denied(f"it is not logged in. Run `{self.login_command}`, or set {self.key_variable}.")
        url = self._endpoint.base_url or os.environ.get(self.url_variable) or None
        host = urlsplit(url or "").netloc.rpartition("@")[2]
        payer = f"billed to the key in {self.key_variable}" + (f", at {host}" if host else "")
        return Credentials(f"{payer}, since `{self.command}` is not logged in", key=key, base_url=url)

    def _require_version(self, home: TemporaryHome) -> None:
        answer = run_briefly([self.program, "--version"], home.env, home.workdir.folder)
        if not (found := re.search(r"\d+\.\d+\.\d+", answer.stdout)):
            raise Denied(f"`{self.command} --version` failed: {answer.stderr.strip()}")
        if tuple(map(int, found[0].split("."))) < self.min_version:
            needed = ".".join(map(str, self.min_version))
            raise Denied(
                f"`{self.command}` is version {found[0]}, and {needed} or later is needed. "
                f"Run: {self.command} update"
            )

    async def _read_reply(self, child: ChildProcess, parser: EventParser) -> Reply:
        """Pass each event to the parser until it returns a reply."""
        began = False
        async for line in child.stdout:
            try:
                event = json.loads(line)
            except ValueError:
                continue  # It is not an event, but a wrapper's banner or a crash message.
            began = True
            try:
                if reply := parser.read(event):
                    return reply
            except (LookupError, TypeError, AttributeError) as error:
                raise Denied(f"this version prints an event that we cannot read: {line[:200]!r}") from error
        code = await child.process.wait()
        if code > 0 and not began:
            raise Denied(f"`{self.command}` would not start: {child.error_output}")
        raise Unavailable(
            f"`{self.command}` ended early with code {code}: {child.error_output}", maybe_billed=True
        )
