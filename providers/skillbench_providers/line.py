"""Everything between a request that must be paid for and one model: retry, budget, cache, limiter."""

import asyncio
from collections.abc import Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass
from functools import cached_property
from time import perf_counter

from skillbench_providers.batch import Batcher, Stub
from skillbench_providers.budget import Budget, Reservation
from skillbench_providers.catalog import Model
from skillbench_providers.errors import Denied, ProviderError, Stopped, Throttled, Unavailable
from skillbench_providers.limiter import Limiter
from skillbench_providers.pricing import likely_tokens
from skillbench_providers.retry import is_hopeless, persist
from skillbench_providers.turnstile import Rank
from skillbench_providers.types import Batching, Checkable, Closeable, Provider, Reply, Request
from skillbench_providers.warmup import LEAST_CACHED_TOKENS, Warmup

# A call may take ten minutes, and longer if it may write more than a slow model can in that time.
LEAST_TIMEOUT_SECONDS = 600
SLOWEST_TOKENS_PER_SECOND = 10
DEFAULT_REST_SECONDS = 1.0
# Headers give the time until an allowance is whole again, but it refills all the while.
LONGEST_ADVISED_REST_SECONDS = 5.0


@dataclass(frozen=True)
class Purchase:
    reply: Reply
    seconds: float | None
    """The model's own time. A batch does not tell."""
    billed_usd: float | None


def is_cacheable(model: Model, request: Request) -> bool:
    return model.vendor.caches and likely_tokens(request.system) >= LEAST_CACHED_TOKENS


class Line:
    def __init__(
        self,
        model: Model,
        *,
        budget: Budget | None,
        width: int | None,
        batch: bool,
        announce: Callable[[str], None],
    ) -> None:
        self.model = model
        self.stopped: Stopped | None = None
        self.broken_calls = 0
        """Attempts that broke off while the model may have been working, at a cost that nobody told us."""
        self._budget = budget
        self._batch = batch and model.vendor.batches
        self._announce = announce
        self._limiter = Limiter(width or model.vendor.width)
        self._warmup = Warmup()
        self._replies = 0

    @cached_property
    def _provider(self) -> Provider:
        return self.model.connect()

    @cached_property
    def _batcher(self) -> Batcher:
        assert isinstance(self._provider, Batching)
        return Batcher(self._provider, self._announce)

    async def check(self) -> int | None:
        """Raise `Denied` if calls cannot work. Return the context window, where it is known."""
        told = await self._provider.check(self.model.id) if isinstance(self._provider, Checkable) else None
        return told or self.model.tariff.context_window

    async def buy(self, request: Request, rank: Rank, stub: Stub) -> Purchase:
        if is_cacheable(self.model, request) or (request.exchanges and self.model.vendor.caches):
            request = request.model_copy(update={"cache": "long" if self._batch else "short"})
        replies_before = self._replies
        try:
            return await persist(lambda: self._attempt(request, rank, stub))
        except Denied as error:
            raise self.stop(Denied(f"{self.model.name}: {error}")) from error
        except (Throttled, Unavailable) as error:
            # Nothing got through in all the time that this call tried, so the rest would only wait to fail.
            if is_hopeless(error) or (self._replies == replies_before and not self._limiter.in_flight):
                self.stop(Stopped(f"{self.model.name} keeps failing: {error}"))
            raise

    def stop(self, reason: Stopped) -> Stopped:
        """Send nothing more. Calls in flight finish, since they are paid for."""
        self.stopped = self.stopped or reason
        self._limiter.close(self.stopped)
        return self.stopped

    async def aclose(self) -> None:
        if "_batcher" in vars(self):
            self._batcher.cancel()
        ours = isinstance(self.model.vendor.adapter, str)
        if ours and "_provider" in vars(self) and isinstance(self._provider, Closeable):
            await self._provider.aclose()

    async def _attempt(self, request: Request, rank: Rank, stub: Stub) -> Purchase:
        # A batch that an earlier command sent is collected, with or without --batch.
        waiting = self.model.vendor.batches and stub.batch is not None
        async with AsyncExitStack() as stack:
            reservation = Reservation(0)
            if self._budget:
                ceiling = self.model.tariff.ceiling(request)
                assert ceiling is not None, "a cap needs prices"
                reservation = await stack.enter_async_context(self._budget.reserve(ceiling, rank))
            if request.cache and not request.exchanges and not waiting:
                on_begin = await stack.enter_async_context(self._warmup.turn(request.system))
                request = request.model_copy(update={"on_begin": on_begin}) if on_begin else request
            # The call that warms the cache is made live, so that the whole batch can read it.
            batched = waiting or (self._batch and not request.on_begin and not self.stopped)
            try:
                reply, seconds = (
                    (await self._batcher.send(request, stub), None)
                    if batched
                    else await self._live(request, rank)
                )
            except ProviderError as error:
                self.broken_calls += error.maybe_billed
                reservation.usd *= error.maybe_billed
                raise
            self._replies += 1
            billed = reply.cost_usd
            if billed is None:
                long_cache = request.cache == "long"
                billed = self.model.tariff.bill(
                    reply.usage, served=reply.model, batch=batched, long_cache=long_cache
                )
            if billed is not None:
                reservation.usd = billed
            return Purchase(reply, seconds, billed)

    async def _live(self, request: Request, rank: Rank) -> tuple[Reply, float]:
        patience = max(LEAST_TIMEOUT_SECONDS, request.max_tokens / SLOWEST_TOKENS_PER_SECOND)
        async with self._limiter.slot(rank):
            provider, started = self._provider, perf_counter()
            try:
                async with asyncio.timeout(patience):
                    reply = await provider.complete(request)
            except TimeoutError as error:
                raise Unavailable(f"no reply in {patience:.0f} seconds", maybe_billed=True) from error
            except Throttled as error:
                self._limiter.refused(
                    DEFAULT_REST_SECONDS if error.retry_after is None else error.retry_after
                )
                raise
            if reply.rest_seconds:
                self._limiter.rest(min(reply.rest_seconds, LONGEST_ADVISED_REST_SECONDS))
            return reply, perf_counter() - started
