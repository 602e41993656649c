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
from skillbench_providers.agents.session import SessionPart, earlier_parts
from skillbench_providers.agents.tool_server import ToolServers, serving
from skillbench_providers.errors import Denied, Unavailable
from skillbench_providers.types import Endpoint, JsonObject, Reply, Request


@dataclass(frozen=True)
class Credentials:
    """How the CLI's calls are paid for: by its own login, or by an API key."""

    payer: str
    """Who pays, in the words that the plan shows."""
    subscription: bool = False
    key: str | None = field(default=None, repr=False)
    """The API key, or None when the CLI's own login pays."""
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
    """The oldest version to accept. An older one may silently ignore the settings that isolate a run."""
    login_command: ClassVar[str]
    key_variable: ClassVar[str]
    url_variable: ClassVar[str]
    session_logs: ClassVar[str]
    """A glob, from the configuration folder, for the log by which the CLI continues a conversation."""
    unwanted_records: ClassVar[tuple[str, ...]] = ()
    """The types of record in that log that are not kept."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint

    @abstractmethod
    def login(self, home: TemporaryHome) -> Credentials | None:
        """Return the account that the user has logged the CLI in to, or None if there is none."""

    @abstractmethod
    async def prepare(self, request: Request, home: TemporaryHome, servers: ToolServers) -> Launch:
        """Write the CLI's settings into the temporary home, and return how to start it."""

    async def check(self, model: str) -> None:
        """Raise `Denied` if the CLI is missing, is too old, or has no way to pay."""
        await asyncio.to_thread(lambda: self.credentials)

    async def complete(self, request: Request) -> Reply:
        """Run the CLI once, on the user's last message."""
        with temporary_home(request.workdir, earlier_parts(request)) as home:
            async with serving(request.tools, home.workdir.use_tool) as servers:
                launch = await self.prepare(request, home, servers)
                reply = await servers.supervise(self._run(request, launch, home))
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

    async def _run(self, request: Request, launch: Launch, home: TemporaryHome) -> Reply:
        """Run the CLI until it has replied, and keep its session if the conversation may go on."""
        command = [self.program, *launch.arguments]
        # The agent could put a link in the trace's place, so it is opened first.
        with home.trace.open("w+b") as launch.parser.trace:
            async with start_process(command, launch.env, home.workdir.folder, launch.input) as child:
                reply = await self._read_reply(child, launch.parser)
                if not _may_be_continued(request, reply):
                    return reply
                await child.let_finish()
        return reply.model_copy(update={"turn": self._session_part(home)})

    def _session_part(self, home: TemporaryHome) -> JsonObject | None:
        """Return what this run has added to the log of its conversation."""
        if not (file := min(home.config.glob(self.session_logs), default=None)):
            return None
        *lines, _unfinished = file.read_text("utf-8", "replace").split("\n")
        added = lines[home.earlier_log.count("\n") :]
        log = "".join(f"{line}\n" for line in added if json.loads(line)["type"] not in self.unwanted_records)
        return SessionPart(log=log, home=home.root, folder=home.workdir.folder).model_dump(mode="json")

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


def _may_be_continued(request: Request, reply: Reply) -> bool:
    """Whether a user might answer this reply. Nobody answers a grader, a probe or a run that was stopped."""
    is_probe = request.workdir and request.workdir.until_opened
    return reply.stop == "done" and not request.json_schema and not is_probe
