"""Sends calls through a batch API. Calls that arrive together form one batch, and each awaits its reply."""

import asyncio
import time
import uuid
from collections.abc import Callable, Coroutine, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from skillbench_providers.errors import BatchFailed, NotFound, ProviderError, QueueFull, Rejected, Unavailable
from skillbench_providers.journal import Journal
from skillbench_providers.retry import with_retries
from skillbench_providers.stop import StopSignal
from skillbench_providers.types import Batching, Reply, Request, Submission

GATHER_SECONDS = 0.5
# These are within every provider's limits. Google's 20 MB for an inline batch is the lowest.
MAX_REQUESTS = 10_000
MAX_BYTES = 15_000_000
# This much fits the smallest queue that an account has. If it is refused, other work has filled the queue.
MIN_BYTES = 100_000
MAX_POLL_SECONDS = 60
UNCONFIRMED = "unconfirmed"

T = TypeVar("T")
Replies = Mapping[str, Reply | Exception]


@dataclass(frozen=True)
class BatchHandle:
    """The journal's note of which batch a call is in, so that a later command can collect it.

    The note is the batch's id, or several ids with spaces between them if the call is in one of those.
    Until the provider has given an id, the note describes the submission, so that it can be looked for.
    """

    journal: Journal
    key: str
    epoch: int

    @property
    def batch(self) -> str | None:
        return self.journal.batch_of(self.key, self.epoch) or None

    def note(self, batch: str | None) -> None:
        """Record which batch the call is in, or that it is in none."""
        self.journal.set_batch(self.key, self.epoch, batch or "")


@dataclass
class _Draft:
    """A batch that has not been sent yet."""

    requests: dict[str, Request] = field(default_factory=dict)
    handles: list[BatchHandle] = field(default_factory=list)
    size: int = 0
    submitted: asyncio.Task[str] = field(init=False)

    def note(self, batch: str | None) -> None:
        for handle in self.handles:
            handle.note(batch)


class Batcher:
    """Gathers one model's calls into batches, submits them and polls for their replies."""

    def __init__(self, provider: Batching, stop: StopSignal, announce: Callable[[str], None]) -> None:
        self.calls_being_submitted = 0
        self._provider = provider
        self._stop = stop
        self._announce = announce
        self._draft: _Draft | None = None
        self._searches: dict[str, asyncio.Task[str]] = {}
        self._polls: dict[str, asyncio.Task[Replies]] = {}
        self._tasks: list[asyncio.Task[Any]] = []
        self._sizes: dict[str, int] = {}
        """The bytes in each batch that this command has submitted."""
        self._max_bytes = MAX_BYTES
        """Lowered when the account's queue proves too short. From then on, batches go one at a time."""
        self._submitting = asyncio.Lock()

    async def send(self, request: Request, handle: BatchHandle) -> Reply:
        """Return a request's reply, from the batch that it is already in or else from a new one."""
        batch = handle.batch or await self._add_to_draft(request, handle)
        try:
            if batch.startswith(UNCONFIRMED):
                batch = await self._search_task(batch)
                handle.note(batch)
            replies = await self._poll_task(batch)
            reply = replies.get(handle.key, Unavailable("the request expired in its batch"))
        except QueueFull as error:
            size = self._sizes.get(batch, MAX_BYTES)
            self._max_bytes = min(self._max_bytes, max(size // 2, MIN_BYTES))
            if size > max(MIN_BYTES, _size(request)):  # A smaller batch may fit, so this uses no attempt.
                handle.note(None)
                return await self.send(request, handle)
            reply = Unavailable(f"the batch queue is full: {error}")
        except Rejected as error:
            forgotten = isinstance(error, NotFound) and batch not in self._sizes
            if not (forgotten or isinstance(error, BatchFailed)):
                # The batch may well be running, and a second one would be billed too.
                raise Unavailable(f"its batch cannot be collected: {error}") from error
            reply = Unavailable(f"its batch was lost: {error}", maybe_billed=error.maybe_billed)
        if isinstance(reply, Exception):
            handle.note(None)
            raise reply
        return reply

    def cancel(self) -> None:
        """Stop waiting. The batches go on at the provider."""
        for task in self._tasks:
            task.cancel()

    def _add_to_draft(self, request: Request, handle: BatchHandle) -> asyncio.Task[str]:
        size = _size(request)
        draft = self._draft
        if not draft or draft.size + size > self._max_bytes or len(draft.handles) >= MAX_REQUESTS:
            draft = self._draft = _Draft()
            draft.submitted = self._start(self._gather_and_submit(draft))
        draft.requests[handle.key] = request
        draft.handles.append(handle)
        draft.size += size
        return draft.submitted

    async def _gather_and_submit(self, draft: _Draft) -> str:
        gathered = 0
        while gathered < len(draft.handles):
            gathered = len(draft.handles)
            await asyncio.sleep(GATHER_SECONDS)
        if self._draft is draft:
            self._draft = None
        async with self._submitting:
            while self._max_bytes < MAX_BYTES and self._polls:
                await asyncio.wait(self._polls.values())
            self._stop.check()
            self.calls_being_submitted = len(draft.requests)
            try:
                return await self._submit(draft)
            finally:
                self.calls_being_submitted = 0

    async def _submit(self, draft: _Draft) -> str:
        """Submit a batch, and return the note that its calls now have."""
        submission = Submission(uuid.uuid4().hex, len(draft.requests), time.time())
        unconfirmed = f"{UNCONFIRMED} {submission.label} {submission.requests} {submission.time}"
        draft.note(unconfirmed)
        try:
            batch = await self._provider.submit(draft.requests, submission.label)
        except ProviderError as error:
            if isinstance(error, Unavailable) and error.reached_server:
                return unconfirmed  # A server can accept a batch and then fail to say so.
            draft.note(None)
            raise
        draft.note(batch)
        self._sizes[batch] = draft.size
        self._poll_task(batch)
        return batch

    def _search_task(self, unconfirmed: str) -> asyncio.Task[str]:
        if unconfirmed not in self._searches:
            self._searches[unconfirmed] = self._start(self._search(unconfirmed))
        return self._searches[unconfirmed]

    async def _search(self, unconfirmed: str) -> str:
        """Look for the batch that a submission may have started, and return the ids that could be its own."""
        _, label, requests, sent = unconfirmed.split()
        submission = Submission(label, int(requests), float(sent))
        try:
            await asyncio.sleep(GATHER_SECONDS)  # A new batch may take a moment to be listed.
            search = with_retries(lambda: self._provider.find(submission), self._stop)
            found = await self._stop.interruptible(search)
        except Rejected:
            found = []  # A gateway may not list batches.
        finally:
            del self._searches[unconfirmed]
        candidates = [batch for batch in found if batch not in self._sizes]
        if not candidates:
            raise BatchFailed("the provider neither confirmed it nor lists it", maybe_billed=True)
        return " ".join(candidates)

    def _poll_task(self, batch: str) -> asyncio.Task[Replies]:
        if batch not in self._polls:
            self._polls[batch] = self._start(self._poll(batch))
        return self._polls[batch]

    async def _poll(self, batch: str) -> Replies:
        self._announce(f"Waiting for batch {batch}. You can stop now, and run the same command later.")
        replies: dict[str, Reply | Exception] = {}
        try:
            for batch_id in batch.split():
                replies |= await self._stop.interruptible(self._collect(batch_id))
            return replies
        finally:
            del self._polls[batch]

    async def _collect(self, batch_id: str) -> Replies:
        pause = GATHER_SECONDS
        while (replies := await with_retries(lambda: self._provider.collect(batch_id), self._stop)) is None:
            await asyncio.sleep(pause)
            pause = min(pause * 1.5, MAX_POLL_SECONDS)
        return replies

    def _start(self, work: Coroutine[None, None, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(work)
        self._tasks.append(task)
        return task


def _size(request: Request) -> int:
    return len(request.model_dump_json().encode())
