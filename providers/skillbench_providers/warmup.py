"""Warms a prompt cache with one call, before the other calls that share the prompt are sent."""

import asyncio
import re
import time
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from skillbench_providers.types import Request

# No provider caches a shorter prefix.
MIN_CACHED_TOKENS = 512
MIN_CACHED_TOKENS_BY_MODEL = {
    r"haiku-4-5|opus-4-[56]|gemini": 4_096,
    r"opus-4-7": 2_048,
    r"-5-\d|opus-5|fable": 512,
}
# The shortest-lived cache lasts five minutes from its last use.
WARM_SECONDS = 270

Prefix = tuple[str, ...]


def least_cached_tokens(model_id: str) -> int:
    """Return the length of the shortest prefix that a model caches."""
    return next(
        (tokens for ids, tokens in MIN_CACHED_TOKENS_BY_MODEL.items() if re.search(ids, model_id)), 1_024
    )


class Warmup:
    """Tracks which of one model's prompt caches are warm."""

    def __init__(self) -> None:
        self._last_used: dict[Prefix, float] = {}
        self._locks: defaultdict[Prefix, asyncio.Lock] = defaultdict(asyncio.Lock)

    @asynccontextmanager
    async def wait_for_cache(self, request: Request) -> AsyncIterator[Request]:
        """Yield the request once its cache is warm, or with `on_begin` set if it is the one to warm it.

        If that call fails, the next one warms the cache.
        """
        if not request.cache or request.turn:
            yield request
            return
        # The tools and the schema are part of the cached prefix too.
        prefix = (request.system, request.shared_prompt, repr(request.tools), repr(request.json_schema))
        lock = self._locks[prefix]
        held = True

        def release() -> None:
            nonlocal held
            if held:
                held = False
                lock.release()

        def warmed() -> None:
            self._last_used[prefix] = time.monotonic()
            release()

        await lock.acquire()
        try:
            if prefix in self._last_used and time.monotonic() - self._last_used[prefix] < WARM_SECONDS:
                warmed()
                yield request
            else:
                yield request.model_copy(update={"on_begin": warmed})
                warmed()
        finally:
            release()
