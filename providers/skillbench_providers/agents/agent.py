"""What driving any agent CLI takes: finding it, settling who pays, and running it once."""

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

from skillbench_providers.agents.home import TemporaryHome, furnished
from skillbench_providers.agents.process import Child, ask, running
from skillbench_providers.agents.transcript import Transcript
from skillbench_providers.errors import Denied, Unavailable
from skillbench_providers.types import Endpoint, Reply, Request


@dataclass(frozen=True)
class Account:
    payer: str
    """As a plan says it."""
    subscription: bool = False
    key: str | None = field(default=None, repr=False)
    """None when the CLI's own login pays."""
    base_url: str | None = None


@dataclass(frozen=True)
class Launch:
    arguments: list[str]
    env: dict[str, str]
    input: str
    transcript: Transcript


class Agent(ABC):
    command: ClassVar[str]
    package: ClassVar[str]
    oldest: ClassVar[tuple[int, ...]]
    """The isolation rests on settings that an older version may ignore in silence."""
    login_command: ClassVar[str]
    key_variable: ClassVar[str]
    url_variable: ClassVar[str]

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint

    @abstractmethod
    def login(self, room: TemporaryHome) -> Account | None:
        """The account that the user has logged the CLI in to."""

    @abstractmethod
    async def prepare(self, request: Request, room: TemporaryHome) -> Launch:
        """Write the CLI's settings into the room, and say how to start it."""

    async def check(self, model: str) -> None:
        await asyncio.to_thread(lambda: self.account)

    async def complete(self, request: Request) -> Reply:
        with furnished(request.workdir) as room:
            launch = await self.prepare(request, room)
            command = [self.program, *launch.arguments]
            async with running(command, launch.env, room.workdir.folder, launch.input) as child:
                reply = await self._follow(child, launch.transcript)
        # Left unstated, the bill would be worked out from API prices, which a subscriber does not pay.
        return reply.model_copy(update={"cost_usd": 0.0}) if self.account.subscription else reply

    @property
    def payer(self) -> str:
        try:
            return self.account.payer
        except Denied as reason:
            return f"nobody can pay yet: {reason}"

    @cached_property
    def program(self) -> str:
        if not (path := shutil.which(self.command)):
            raise Denied(f"`{self.command}` is not installed. Run: npm install -g {self.package}")
        return os.path.abspath(path)  # noqa: PTH100 (a version manager's link must not be followed)

    @cached_property
    def account(self) -> Account:
        """A login always comes first: a key in the environment may be meant for the grader alone."""
        try:
            with furnished() as room:
                self._require_version(room)
                login = self.login(room)
        except (OSError, subprocess.TimeoutExpired) as error:
            raise Denied(f"`{self.command}` does not run: {error}") from error
        if login:
            return Account(login.payer, login.subscription, base_url=self._endpoint.base_url)
        if not (key := self._endpoint.api_key or os.environ.get(self.key_variable)):
            raise Denied(f"it is not logged in. Run `{self.login_command}`, or set {self.key_variable}.")
        url = self._endpoint.base_url or os.environ.get(self.url_variable) or None
        host = urlsplit(url or "").netloc.rpartition("@")[2]
        payer = f"billed to the key in {self.key_variable}" + (f", at {host}" if host else "")
        return Account(f"{payer}, since `{self.command}` is not logged in", key=key, base_url=url)

    def _require_version(self, room: TemporaryHome) -> None:
        answer = ask([self.program, "--version"], room.env, room.workdir.folder)
        if not (found := re.search(r"\d+\.\d+\.\d+", answer.stdout)):
            raise Denied(f"`{self.command} --version` failed: {answer.stderr.strip()}")
        if tuple(map(int, found[0].split("."))) < self.oldest:
            raise Denied(
                f"`{self.command}` is version {found[0]}, and {'.'.join(map(str, self.oldest))} or later is "
                f"needed. Run: {self.command} update"
            )

    async def _follow(self, child: Child, transcript: Transcript) -> Reply:
        began = False
        async for line in child.stdout:
            try:
                event = json.loads(line)
            except ValueError:
                continue  # A wrapper's banner, or the last words of a crash.
            began = True
            try:
                if reply := transcript.read(event):
                    return reply
            except (LookupError, TypeError, AttributeError) as error:
                raise Denied(f"this version prints an event that we cannot read: {line[:200]!r}") from error
        code = await child.process.wait()
        if code > 0 and not began:
            raise Denied(f"`{self.command}` would not start: {child.complaint}")
        raise Unavailable(
            f"`{self.command}` ended early with code {code}: {child.complaint}", maybe_billed=True
        )
