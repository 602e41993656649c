"""A batch API as a transport: calls that arrive together leave as one batch, and each awaits its reply."""

import asyncio
from collections.abc import Callable, Coroutine, Mapping
from dataclasses import dataclass, field
from typing import Any

from skillbench_providers.errors import BatchFailed, NotFound, QueueFull, Rejected, Unavailable
from skillbench_providers.journal import Journal
from skillbench_providers.retry import with_retries
from skillbench_providers.types import Batching, Reply, Request

GATHER_SECONDS = 0.5
# Within every provider's limits. Google's 20 MB for an inline batch is the lowest.
MAX_REQUESTS = 10_000
MAX_BYTES = 15_000_000
# This much fits the smallest queue that an account has. If it is refused, other work has filled the queue.
MIN_BYTES = 100_000
LONGEST_POLL_SECONDS = 60

Replies = Mapping[str, Reply | Exception]


@dataclass(frozen=True)
class BatchHandle:
    """Where the journal notes which batch a call is in, so that a later command can collect it."""

    journal: Journal
    key: str
    epoch: int

    @property
    def batch(self) -> str | None:
        return self.journal.batch_of(self.key, self.epoch) or None

    def note(self, batch: str | None) -> None:
        self.journal.set_batch(self.key, self.epoch, batch or "")


@dataclass
class _Draft:
    requests: dict[str, Request] = field(default_factory=dict)
    stubs: list[BatchHandle] = field(default_factory=list)
    size: int = 0


def _size(request: Request) -> int:
    return len(request.model_dump_json().encode())


class Batcher:
    def __init__(self, provider: Batching, announce: Callable[[str], None]) -> None:
        self._provider = provider
        self._announce = announce
        self._draft: tuple[_Draft, asyncio.Task[str]] | None = None
        self._polls: dict[str, asyncio.Task[Replies]] = {}
        self._tasks: list[asyncio.Task[Any]] = []
        self._sizes: dict[str, int] = {}
        self._most_bytes = MAX_BYTES
        """Lowered when the account's queue proves too short. From then on, batches go one at a time."""
        self._turn = asyncio.Lock()

    async def send(self, request: Request, handle: BatchHandle) -> Reply:
        batch = handle.batch or await self._join_draft(request, handle)
        try:
            reply = (await self._watch(batch)).get(
                handle.key, Unavailable("the request expired in its batch")
            )
        except QueueFull as error:
            size = self._sizes.get(batch, MAX_BYTES)
            self._most_bytes = min(self._most_bytes, max(size // 2, MIN_BYTES))
            if size > max(MIN_BYTES, _size(request)):  # A smaller batch may fit, so this uses no attempt.
                handle.note(None)
                return await self.send(request, handle)
            reply = Unavailable(f"the batch queue is full: {error}")
        except Rejected as error:
            forgotten = isinstance(error, NotFound) and batch not in self._sizes
            if not (forgotten or isinstance(error, BatchFailed)):
                # It may well be running, and a second one would be billed too.
                raise Unavailable(f"its batch cannot be collected: {error}") from error
            reply = Unavailable(f"its batch was lost: {error}")
        if isinstance(reply, Exception):
            handle.note(None)
            raise reply
        return reply

    def cancel(self) -> None:
        """Stop waiting. The batches go on at the provider."""
        for task in self._tasks:
            task.cancel()

    def _join_draft(self, request: Request, handle: BatchHandle) -> asyncio.Task[str]:
        size = _size(request)
        if (
            not self._draft
            or self._draft[0].size + size > self._most_bytes
            or len(self._draft[0].stubs) >= MAX_REQUESTS
        ):
            draft = _Draft()
            self._draft = draft, self._start(self._submit(draft))
        draft, submitted = self._draft
        draft.requests[handle.key] = request
        draft.stubs.append(handle)
        draft.size += size
        return submitted

    async def _submit(self, draft: _Draft) -> str:
        gathered = 0
        while gathered < len(draft.stubs):
            gathered = len(draft.stubs)
            await asyncio.sleep(GATHER_SECONDS)
        if self._draft and self._draft[0] is draft:
            self._draft = None
        async with self._turn:
            while self._most_bytes < MAX_BYTES and self._polls:
                await asyncio.wait(self._polls.values())
            batch = await self._provider.submit(draft.requests)
            for handle in draft.stubs:
                handle.note(batch)
            self._sizes[batch] = draft.size
            self._watch(batch)
        return batch

    def _watch(self, batch: str) -> asyncio.Task[Replies]:
        if batch not in self._polls:
            self._polls[batch] = self._start(self._poll(batch))
        return self._polls[batch]

    async def _poll(self, batch: str) -> Replies:
        self._announce(f"Waiting for batch {batch}. You can stop now, and run the same command later.")
        pause = GATHER_SECONDS
        try:
            while (replies := await with_retries(lambda: self._provider.collect(batch))) is None:
                await asyncio.sleep(pause)
                pause = min(pause * 1.5, LONGEST_POLL_SECONDS)
            return replies
        finally:
            del self._polls[batch]

    def _start(self, work: Coroutine[None, None, Any]) -> asyncio.Task[Any]:
        self._tasks.append(asyncio.create_task(work))
        return self._tasks[-1]
