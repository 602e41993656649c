"""Has one call write a prompt cache before the calls that share it go out to read it."""

import asyncio
import re
import time
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from skillbench_providers.types import Request

# No provider caches a shorter prefix.
MIN_CACHED_TOKENS = 512
MIN_BY_MODEL = {r"haiku-4-5|opus-4-[56]|gemini": 4_096, r"opus-4-7": 2_048, r"-5-\d|opus-5|fable": 512}
# Under the five minutes that the shortest-lived cache lasts from its last use.
WARM_SECONDS = 270

Prefix = tuple[str, ...]


def least_cached_tokens(model_id: str) -> int:
    return next((least for ids, least in MIN_BY_MODEL.items() if re.search(ids, model_id)), 1_024)


class Warmup:
    def __init__(self) -> None:
        self._last_used: dict[Prefix, float] = {}
        self._locks: defaultdict[Prefix, asyncio.Lock] = defaultdict(asyncio.Lock)

    @asynccontextmanager
    async def turn(self, request: Request) -> AsyncIterator[Request]:
        """Yield the request once its cache is warm, or with `on_begin` set if it is the one to warm it.

        If the leading call fails, the next one leads.
        """
        if not request.cache or request.turn:
            yield request
            return
        # Other tools, or another shape of reply, make another cache.
        prefix = (request.system, repr(request.tools), repr(request.json_schema))
        lock, held = self._locks[prefix], True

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
