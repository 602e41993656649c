"""Everything between a request that must be paid for and one model: retry, budget, cache, limiter."""

import asyncio
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractAsyncContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from time import perf_counter

from skillbench_providers.batch import Batcher, BatchHandle
from skillbench_providers.budget import Budget, Reservation
from skillbench_providers.catalog import Model
from skillbench_providers.errors import Denied, ProviderError, Rejected, Stopped, Throttled, Unavailable
from skillbench_providers.limiter import Limiter
from skillbench_providers.pricing import likely_tokens
from skillbench_providers.priority import Priority
from skillbench_providers.retry import ATTEMPTS, is_hopeless, with_retries
from skillbench_providers.types import Batching, Checkable, Closeable, Limits, Provider, Reply, Request
from skillbench_providers.warmup import MIN_CACHED_TOKENS, Warmup

# A call may take ten minutes, and longer if it may write more than a slow model can in that time.
MIN_TIMEOUT_SECONDS = 600
SLOWEST_TOKENS_PER_SECOND = 10
DEFAULT_REST_SECONDS = 1.0
NOTABLE_REST_SECONDS = 5.0
MAX_REJECTIONS = 8
# Headers give the time until an allowance is whole again, but it refills all the while.
LONGEST_ADVISED_REST_SECONDS = 5.0


@dataclass(frozen=True)
class Purchase:
    reply: Reply
    seconds: float | None
    """The model's own time. A batch does not tell."""
    billed_usd: float | None


class _Probation:
    """Tells a model that rejects everything from one that rejects a few cases."""

    def __init__(self) -> None:
        self._reasons: Counter[str] = Counter()
        self._undecided = 0

    @property
    def in_doubt(self) -> bool:
        return self._reasons.total() >= MAX_REJECTIONS

    @property
    def failed(self) -> bool:
        # A rejection comes sooner than a reply, so the calls that left with these must end first.
        return self.in_doubt and len(self._reasons) == 1 and not self._undecided

    @contextmanager
    def watch(self) -> Iterator[None]:
        early = not self.in_doubt
        self._undecided += early
        try:
            yield
        except Rejected as error:
            self._reasons[str(error)] += 1
            raise
        finally:
            self._undecided -= early


def is_cacheable(model: Model, request: Request) -> bool:
    return model.vendor.caches and likely_tokens(request.system) >= MIN_CACHED_TOKENS


class Connection:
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
        self.stopped: Stopped | None = None
        self.broken_calls = 0
        """Attempts that broke off while the model may have been working, at a cost that nobody told us."""
        self._budget = budget
        self._batch = batch and model.vendor.batches
        self._announce = announce
        self._limiter = Limiter(max_concurrency or model.vendor.max_concurrency)
        self._warmup = Warmup()
        self._limits = Limits()
        self._probation = _Probation()
        self._replies = self._refusals_in_a_row = 0

    @cached_property
    def _provider(self) -> Provider:
        return self.model.connect()

    @cached_property
    def _batcher(self) -> Batcher:
        assert isinstance(self._provider, Batching)
        return Batcher(self._provider, self._announce)

    async def check(self, *, grader: bool = False) -> int | None:
        """Raise `Denied` if calls cannot work. Return the context window, where it is known."""
        if isinstance(self._provider, Checkable):
            self._limits = await self._provider.check(self.model.id) or Limits()
        if self.model.effort in self._limits.lacks_efforts:
            raise Denied(f"it does not take that effort. Leave out @{self.model.effort}.")
        if grader and self._limits.lacks_schemas:
            raise Denied("it cannot hold a reply to a schema, as a grader must. Choose another --grader.")
        return self._limits.context_window or self.model.prices.context_window

    async def buy(self, request: Request, priority: Priority, handle: BatchHandle) -> Purchase:
        if is_cacheable(self.model, request) or (request.turn and self.model.vendor.caches):
            request = request.model_copy(update={"cache": "long" if self._batch else "short"})
        if (most := self._limits.output_tokens) and request.max_tokens > most:
            request = request.model_copy(update={"max_tokens": most})
        if self._probation.in_doubt and not self._replies:
            # The calls that will settle the doubt must not be overtaken for ever.
            priority = (sys.maxsize, *priority)
        replies_before = self._replies
        try:
            with self._probation.watch():
                return await with_retries(lambda: self._attempt(request, priority, handle))
        except Rejected as error:
            # A run that is resumed asks only for what was rejected before, so earlier replies count too.
            if self._probation.failed and not self._replies and not handle.journal.knows(self.model.name):
                raise self.stop(Denied(f"{self.model.name} rejects every request: {error}")) from error
            raise
        except Denied as error:
            raise self.stop(Denied(f"{self.model.name}: {error}")) from error
        except (Throttled, Unavailable) as error:
            if self._is_down(error, replies_before):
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

    def _is_down(self, error: ProviderError, replies_before: int) -> bool:
        """Whether the calls behind one that has run out of attempts would only wait to fail."""
        silent = self._replies == replies_before or self._refusals_in_a_row >= ATTEMPTS[Throttled]
        return is_hopeless(error) or (silent and not self._limiter.in_flight)

    async def _attempt(self, request: Request, priority: Priority, handle: BatchHandle) -> Purchase:
        async with self._reserve(request, priority) as reservation:
            try:
                purchase = await self._send(request, priority, handle)
            except ProviderError as error:
                self.broken_calls += error.maybe_billed
                # A batch that cannot be collected is billed all the same.
                if not error.maybe_billed and not handle.batch:
                    reservation.usd = 0
                raise
            self._replies += 1
            if purchase.billed_usd is not None:
                reservation.usd = purchase.billed_usd
            return purchase

    def _reserve(self, request: Request, priority: Priority) -> AbstractAsyncContextManager[Reservation]:
        if not self._budget:
            return nullcontext(Reservation(0))
        # Any call that shares a prefix may turn out to be the one that warms it, live.
        may_go_live = request.urgent or (request.cache and not request.turn)
        ceiling = self.model.prices.ceiling(request, batch=self._batch and not may_go_live)
        assert ceiling is not None, "a cap needs prices"
        return self._budget.reserve(ceiling, priority)

    async def _send(self, request: Request, priority: Priority, handle: BatchHandle) -> Purchase:
        # A batch that an earlier command sent is collected, with or without --batch.
        if self.model.vendor.batches and handle.batch:
            return await self._batched(request, handle)
        async with self._warmup.turn(request) as request:
            # The call that warms the cache is made live, so that the whole batch can read it.
            if self._batch and not (request.on_begin or request.urgent or self.stopped):
                return await self._batched(request, handle)
            return await self._live(request, priority)

    async def _batched(self, request: Request, handle: BatchHandle) -> Purchase:
        reply = await self._batcher.send(request, handle)
        return Purchase(reply, None, self._bill(reply, batch=True, long_cache=True))

    async def _live(self, request: Request, priority: Priority) -> Purchase:
        patience = max(MIN_TIMEOUT_SECONDS, request.max_tokens / SLOWEST_TOKENS_PER_SECOND)
        async with self._limiter.slot(priority):
            provider, started = self._provider, perf_counter()
            try:
                async with asyncio.timeout(patience):
                    reply = await provider.complete(request)
            except TimeoutError as error:
                # An agent that ran out of time was at work, and would only do the same again.
                kind = Rejected if self.model.vendor.agent else Unavailable
                raise kind(f"no reply in {patience:.0f} seconds", maybe_billed=True) from error
            except Throttled as error:
                self._refusals_in_a_row += 1
                rest = DEFAULT_REST_SECONDS if error.retry_after is None else error.retry_after
                if rest >= NOTABLE_REST_SECONDS and not self._limiter.is_resting:
                    self._announce(
                        f"{self.model.name} is throttled, and asks for a wait of {rest:.0f} seconds."
                    )
                self._limiter.refused(rest)
                raise
            if not isinstance(reply, Reply):
                raise Denied(f"its `complete` returned {type(reply).__name__}, and must return a Reply")
            seconds, self._refusals_in_a_row = perf_counter() - started, 0
            if reply.rest_seconds:
                self._limiter.rest(min(reply.rest_seconds, LONGEST_ADVISED_REST_SECONDS))
        return Purchase(reply, seconds, self._bill(reply, batch=False, long_cache=request.cache == "long"))

    def _bill(self, reply: Reply, *, batch: bool, long_cache: bool) -> float | None:
        if reply.cost_usd is not None:
            return reply.cost_usd
        return self.model.prices.bill(reply.usage, served=reply.model, batch=batch, long_cache=long_cache)
