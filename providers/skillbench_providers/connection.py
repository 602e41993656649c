"""The path of a paid call to one model: retry, budget, cache warm-up, limiter, and then the adapter."""

import asyncio
import sys
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, closing, nullcontext
from dataclasses import dataclass
from functools import cached_property, partial
from time import perf_counter

from skillbench_providers.batch import Batcher, BatchHandle
from skillbench_providers.breaker import CircuitBreaker
from skillbench_providers.budget import Budget, CostCeiling, Reservation
from skillbench_providers.catalog import Model
from skillbench_providers.errors import (
    Crowded,
    Denied,
    OverBudget,
    ProviderError,
    Rejected,
    Stopped,
    Throttled,
    TimedOut,
    Unavailable,
)
from skillbench_providers.limiter import Limiter
from skillbench_providers.pricing import likely_tokens
from skillbench_providers.priority import Priority
from skillbench_providers.retry import ATTEMPTS, is_hopeless, with_retries
from skillbench_providers.stop import StopSignal
from skillbench_providers.types import Batching, Checkable, Closeable, Limits, Provider, Reply, Request
from skillbench_providers.warmup import MIN_CACHED_TOKENS, Warmup

# A call may take ten minutes, or as long as a slow model needs to reach the token limit.
MIN_TIMEOUT_SECONDS = 600
MIN_TOKENS_PER_SECOND = 10
SILENCE_NOTICE_SECONDS = 60.0
# When a throttling server gives no hint, the pause doubles each time, up to this factor. The pauses of
# all the attempts add up to two minutes, and so outlast a limit that is counted by the minute.
DEFAULT_PAUSE_SECONDS = 1.0
MAX_PAUSE_FACTOR = 15
MIN_ANNOUNCED_PAUSE_SECONDS = 5.0
# Headers give the time until a rate limit has fully reset, but it refills all the while.
MAX_ADVISED_PAUSE_SECONDS = 5.0


@dataclass(frozen=True)
class BilledReply:
    """A reply, with what it took and what it cost."""

    reply: Reply
    seconds: float | None
    """The model's own time, which is unknown in a batch."""
    billed_usd: float | None


def is_cacheable(model: Model, request: Request) -> bool:
    """Tell whether a request has a prefix that later calls could read from the provider's cache."""
    has_prefix = (
        request.turn > 0 or likely_tokens(request.system + request.shared_prompt) >= MIN_CACHED_TOKENS
    )
    return model.vendor.caches and has_prefix


class _RepeatingTimer:
    """Calls a function at a fixed interval, until it is closed."""

    def __init__(self, seconds: float, function: Callable[[], None]) -> None:
        self._seconds = seconds
        self._function = function
        self._schedule()

    def close(self) -> None:
        self._timer.cancel()

    def _schedule(self) -> None:
        self._timer = asyncio.get_running_loop().call_later(self._seconds, self._fire)

    def _fire(self) -> None:
        self._function()
        self._schedule()


class Connection:
    """Makes one command's paid calls to one model."""

    def __init__(
        self,
        model: Model,
        *,
        budget: Budget | None,
        max_concurrency: int | None,
        batch: bool,
        announce: Callable[[str], None],
    ) -> None:
        self.model = model
        self.broken_calls = 0
        """How many attempts broke off while the model may have been working, at an unknown cost."""
        self._budget = budget
        self._batch = batch and model.vendor.batches
        self._announce = announce
        self._stop = StopSignal()
        self._limiter = Limiter(max_concurrency or model.vendor.max_concurrency, self._stop)
        self._ceiling = CostCeiling(model)
        self._warmup = Warmup()
        self._breaker = CircuitBreaker()
        self._limits = Limits()
        self._replies = 0
        self._provider_replies = 0
        """The replies of all the models of its provider, which may share one rate limit."""
        self._has_done_main_work = False
        """Whether it has replied to more than the small calls that come before a run."""
        self._pauses_since_reply = 0
        self._last_news = 0.0
        """When the model last replied or its silence was last announced, by the event loop's clock."""

    @cached_property
    def _provider(self) -> Provider:
        return self.model.connect()

    @cached_property
    def _batcher(self) -> Batcher:
        assert isinstance(self._provider, Batching)
        return Batcher(self._provider, self._stop, self._announce)

    @property
    def stopped(self) -> Stopped | None:
        """Why no more calls are made, if none are."""
        return self._stop.reason

    @property
    def calls_in_flight(self) -> int:
        """How many calls would be lost if the command ended now. Those in a confirmed batch would not."""
        being_submitted = self._batcher.calls_being_submitted if "_batcher" in vars(self) else 0
        return self._limiter.in_flight + being_submitted

    def limit_concurrency(self, max_concurrency: int) -> None:
        """Lower the number of calls that may be in flight."""
        self._limiter.limit_concurrency(max_concurrency)

    def note_provider_reply(self) -> None:
        """Record that a model of the same provider replied, so throttling is no sign that all calls fail."""
        self._provider_replies += 1
        self._pauses_since_reply = 0

    async def check(self, *, grader: bool = False) -> int | None:
        """Raise `Denied` if calls cannot work. Return the context window, where it is known."""
        if isinstance(self._provider, Checkable):
            self._limits = await self._provider.check(self.model.id) or Limits()
        if self.model.effort in self._limits.lacks_efforts:
            raise Denied(f"it does not take that effort. Leave out @{self.model.effort}.")
        if grader and self._limits.lacks_schemas:
            raise Denied("it cannot hold a reply to a schema, as a grader must. Choose another --grader.")
        return self._limits.context_window or self.model.prices.context_window

    async def call(
        self, request: Request, stage: str, priority: Priority, handle: BatchHandle
    ) -> BilledReply:
        """Get a reply, retrying where that may help. Give the model up if no other call could work either."""
        request = self._fit_to_model(request)
        if self._breaker.has_many_rejections and not self._has_done_main_work:
            # The breaker waits for the earlier calls, so new ones must not overtake them.
            priority = (sys.maxsize, *priority)
        replies_before = self._replies
        try:
            with self._breaker.watch():
                return await self._retry(request, priority, handle)
        except Rejected as error:
            # A resumed run asks only for what was rejected before, so replies in the journal count too.
            if (
                self._breaker.is_tripped
                and not self._has_done_main_work
                and not handle.journal.knows(self.model.name, stage)
            ):
                raise self.stop(Denied(f"{self.model.name} rejects every request: {error}")) from error
            raise
        except Denied as error:
            raise self.stop(Denied(f"{self.model.name}: {error}")) from error
        except OverBudget:
            self._stop.check()  # If the run was stopped meanwhile, the cap is not the reason.
            raise
        except (Throttled, Unavailable) as error:
            is_down = self._replies == replies_before and not self._limiter.in_flight
            if is_down or is_hopeless(error):
                self._give_up(error)
            raise

    def stop(self, reason: Stopped) -> Stopped:
        """Send nothing more, and end every wait. Calls in flight finish, since they are paid for."""
        first_reason = self._stop.set(reason)
        self._limiter.wake()
        return first_reason

    async def aclose(self) -> None:
        """Close the adapter, unless it is the user's own object."""
        if "_batcher" in vars(self):
            self._batcher.cancel()
        is_ours = isinstance(self.model.vendor.adapter, str)
        if is_ours and "_provider" in vars(self) and isinstance(self._provider, Closeable):
            await self._provider.aclose()

    def _fit_to_model(self, request: Request) -> Request:
        if is_cacheable(self.model, request):
            request = request.model_copy(update={"cache": "long" if self._batch else "short"})
        if self._limits.output_tokens and request.max_tokens > self._limits.output_tokens:
            request = request.with_max_tokens(self._limits.output_tokens)
        return request

    def _give_up(self, error: ProviderError) -> None:
        self.stop(Stopped(f"{self.model.name} keeps failing: {error}"))

    async def _retry(self, request: Request, priority: Priority, handle: BatchHandle) -> BilledReply:
        while True:
            replies_before = self._provider_replies
            try:
                return await with_retries(lambda: self._attempt(request, priority, handle), self._stop)
            except Throttled as error:
                # While other calls get through, this one was only unlucky, and gets its attempts again.
                if self._provider_replies == replies_before or is_hopeless(error):
                    raise

    async def _attempt(self, request: Request, priority: Priority, handle: BatchHandle) -> BilledReply:
        self._stop.check()
        async with self._reserve(request, priority) as reservation:
            try:
                billed = await self._send(request, priority, handle)
            except ProviderError as error:
                if error.maybe_billed:
                    self.broken_calls += 1
                elif not handle.batch:  # A batch that cannot be collected is billed all the same.
                    reservation.usd = 0
                raise
            self._replies += 1
            self._has_done_main_work |= not request.urgent
            self._ceiling.learn(request, billed.reply)
            if billed.billed_usd is not None:
                reservation.usd = billed.billed_usd
            return billed

    def _reserve(self, request: Request, priority: Priority) -> AbstractAsyncContextManager[Reservation]:
        if not self._budget:
            return nullcontext(Reservation(0))
        # Any call that shares a prefix may turn out to be the live one that warms the cache.
        may_go_live = request.urgent or (request.cache and not request.turn)
        return self._budget.reserve(self._ceiling, request, priority, batch=self._batch and not may_go_live)

    async def _send(self, request: Request, priority: Priority, handle: BatchHandle) -> BilledReply:
        # A batch that an earlier command sent is collected, with or without --batch.
        if self.model.vendor.batches and handle.batch:
            return await self._send_in_batch(request, handle)
        async with self._warmup.wait_for_cache(request) as request:
            # The call that warms the cache is made live, so that the whole batch can read it.
            if self._batch and not (request.on_begin or request.urgent):
                return await self._send_in_batch(request, handle)
            return await self._send_live(request, priority)

    async def _send_in_batch(self, request: Request, handle: BatchHandle) -> BilledReply:
        self._stop.check()
        reply = await self._batcher.send(request, handle)
        return BilledReply(reply, None, self._bill(reply, batch=True, long_cache=True))

    async def _send_live(self, request: Request, priority: Priority) -> BilledReply:
        # A nested call takes the place of the call that waits for it, which may hold the last slot.
        async with nullcontext() if request.nested else self._limiter.slot(priority):
            provider = self._provider  # The first use imports an SDK, which is not the model's time.
            pauses_before = self._pauses_since_reply
            started = perf_counter()
            try:
                reply = await self._complete(provider, request)
            except Throttled as error:
                # Calls that left together and are throttled together count as one pause.
                self._slow_down(error, is_new_pause=self._pauses_since_reply == pauses_before)
                raise
            seconds = reply.seconds or perf_counter() - started
            self._pauses_since_reply = 0
            self._last_news = asyncio.get_running_loop().time()
            if reply.pause_seconds:
                self._limiter.pause(min(reply.pause_seconds, MAX_ADVISED_PAUSE_SECONDS))
        return BilledReply(reply, seconds, self._bill(reply, batch=False, long_cache=request.cache == "long"))

    async def _complete(self, provider: Provider, request: Request) -> Reply:
        timeout = max(MIN_TIMEOUT_SECONDS, request.max_tokens / MIN_TOKENS_PER_SECOND)
        if self.model.vendor.takes_turns:
            timeout *= self.model.vendor.max_concurrency
        announce_silence = partial(self._announce_silence, asyncio.get_running_loop().time(), timeout)
        try:
            with closing(_RepeatingTimer(SILENCE_NOTICE_SECONDS, announce_silence)):
                async with asyncio.timeout(timeout):
                    reply = await provider.complete(request)
        except TimeoutError as error:
            # An agent that ran out of time was at work, and would only do the same again.
            kind = Rejected if self.model.vendor.agent else TimedOut
            raise kind(f"no reply in {timeout:.0f} seconds", maybe_billed=True) from error
        if not isinstance(reply, Reply):
            raise Denied(f"its `complete` returned {type(reply).__name__}, and must return a Reply")
        return reply

    def _announce_silence(self, started: float, timeout: float) -> None:
        """Say what is awaited, if the model has been silent for a while."""
        now = asyncio.get_running_loop().time()
        if now - self._last_news >= SILENCE_NOTICE_SECONDS:
            self._last_news = now
            self._announce(
                f"Still waiting for {self.model.name}: a call has had no reply for "
                f"{now - started:.0f} seconds, and is given up after {timeout:.0f}."
            )

    def _slow_down(self, error: Throttled, *, is_new_pause: bool) -> None:
        if isinstance(error, Crowded):
            self._limiter.limit_concurrency(1)
        if is_new_pause:
            self._pauses_since_reply += 1
        pause = error.retry_after
        if pause is None:
            pause = DEFAULT_PAUSE_SECONDS * min(2 ** max(0, self._pauses_since_reply - 1), MAX_PAUSE_FACTOR)
        if is_new_pause and pause >= MIN_ANNOUNCED_PAUSE_SECONDS:
            self._announce(f"{self.model.name} is throttled, so calls wait for {pause:.0f} seconds.")
        self._limiter.record_throttling(pause)
        is_only_call = self._limiter.in_flight == 1
        if self._pauses_since_reply >= ATTEMPTS[Throttled] and is_only_call:
            self._give_up(error)

    def _bill(self, reply: Reply, *, batch: bool, long_cache: bool) -> float | None:
        if reply.cost_usd is not None:
            return reply.cost_usd
        return self.model.prices.bill(reply.usage, served=reply.model, batch=batch, long_cache=long_cache)
