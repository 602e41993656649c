"""Has one call write a prompt cache before the calls that share it go out to read it."""

import asyncio
import re
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

# No provider caches a shorter prefix.
LEAST_CACHED_TOKENS = 512
LEAST_BY_MODEL = {r"haiku-4-5|opus-4-[56]|gemini": 4_096, r"opus-4-7": 2_048, r"-5-\d|opus-5|fable": 512}
# Under the five minutes that the shortest-lived cache lasts from its last use.
WARM_SECONDS = 270


def least_cached_tokens(model_id: str) -> int:
    return next((least for ids, least in LEAST_BY_MODEL.items() if re.search(ids, model_id)), 1_024)


class Warmup:
    def __init__(self) -> None:
        self._last_used: dict[str, float] = {}
        self._locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    @asynccontextmanager
    async def turn(self, prefix: str) -> AsyncIterator[Callable[[], None] | None]:
        """Wait until the cache is warm, and yield None; or yield what to call once this call has warmed it.

        If the leading call fails, the next one leads.
        """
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
                yield None
            else:
                yield warmed
                warmed()
        finally:
            release()
