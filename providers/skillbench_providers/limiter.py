"""Sends calls as fast as a provider takes them, without being told how fast that is.

Calls leave in windows of about a second, and the allowance of a window starts unlimited. When a call is
throttled, all calls pause, and the allowance becomes the number that the server last accepted. Each full
window in which nothing is throttled then raises the allowance, by 1, 2, 4 and so on.
"""

import asyncio
import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from skillbench_providers.priority import Priority, PriorityQueue
from skillbench_providers.stop import StopSignal

# A little over a second, so that jitter never puts two of our windows into one of the server's.
WINDOW_SECONDS = 1.04


class Limiter:
    """Limits the rate and the concurrency of the calls to one model."""

    def __init__(self, max_concurrency: int, stop: StopSignal) -> None:
        self.in_flight = 0
        self._max_concurrency = max_concurrency
        self._stop = stop
        self._allowance = math.inf
        self._increase = 1
        self._sent = 0
        self._throttled = 0
        self._window_ends = 0.0
        self._pause_ends = 0.0
        self._timer: asyncio.TimerHandle | None = None
        self._queue = PriorityQueue()

    @asynccontextmanager
    async def slot(self, priority: Priority) -> AsyncIterator[None]:
        """Wait until a call may be sent, and count it as in flight during the block."""
        await self._queue.wait(priority, self._admit)
        try:
            # The signal may have been set between the admission and this task's next step.
            self._stop.check()
            yield
        finally:
            self.in_flight -= 1
            self._queue.recheck()

    def limit_concurrency(self, max_concurrency: int) -> None:
        """Lower the number of calls that may be in flight."""
        self._max_concurrency = min(self._max_concurrency, max_concurrency)

    def pause(self, seconds: float) -> None:
        """Send nothing for a while."""
        self._pause_ends = max(self._pause_ends, asyncio.get_running_loop().time() + seconds)

    def record_throttling(self, pause_seconds: float) -> None:
        """Pause, and go on afterwards at the rate that the server accepted."""
        self._throttled += 1
        self.pause(pause_seconds)
        self._window_ends = self._pause_ends

    def wake(self) -> None:
        """Let the waiting calls see that the stop signal is set."""
        self._queue.recheck()

    def _admit(self) -> bool:
        self._stop.check()
        loop = asyncio.get_running_loop()
        now = loop.time()
        if now >= self._window_ends:
            self._open_window(now)
        next_send = self._pause_ends
        if self._sent >= self._allowance:
            next_send = max(next_send, self._window_ends)
        if now < next_send:
            if self._timer:
                self._timer.cancel()
            self._timer = loop.call_at(next_send, self._queue.recheck)
            return False
        if self.in_flight >= self._max_concurrency:
            return False
        self.in_flight += 1
        self._sent += 1
        return True

    def _open_window(self, now: float) -> None:
        if self._throttled:
            self._allowance = max(1, self._sent - self._throttled)
            self._increase = 1
        elif self._sent >= self._allowance:
            self._allowance += self._increase
            self._increase *= 2
        self._sent = 0
        self._throttled = 0
        self._window_ends = now + WINDOW_SECONDS
