"""Sends calls as fast as a provider takes them, without being told how fast that is.

Calls leave in windows of about a second. The allowance of a window starts unlimited. After a refusal
the line rests for as long as the server asked, and the allowance becomes what the server last took.
Each full window without a refusal then raises it, by 1, 2, 4 and so on.
"""

import asyncio
import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from skillbench_providers.priority import Priority, PriorityQueue

# A little over a second, so that jitter never puts two of our windows into one of the server's.
WINDOW_SECONDS = 1.04


class Limiter:
    def __init__(self, max_concurrency: int) -> None:
        self.in_flight = 0
        self._width = max_concurrency
        self._allowance = math.inf
        self._step = 1
        self._sent = self._refused = 0
        self._window_ends = self._rest_ends = 0.0
        self._alarm: asyncio.TimerHandle | None = None
        self._closed: Exception | None = None
        self._queue = PriorityQueue()

    @asynccontextmanager
    async def slot(self, priority: Priority) -> AsyncIterator[None]:
        await self._queue.wait(priority, self._admit)
        try:
            yield
        finally:
            self.in_flight -= 1
            self._queue.nudge()

    @property
    def is_resting(self) -> bool:
        return asyncio.get_running_loop().time() < self._rest_ends

    def rest(self, seconds: float) -> None:
        self._rest_ends = max(self._rest_ends, asyncio.get_running_loop().time() + seconds)

    def refused(self, seconds: float) -> None:
        self._refused += 1
        self.rest(seconds)
        self._window_ends = self._rest_ends

    def close(self, reason: Exception) -> None:
        """Turn away everyone who waits, and everyone who comes later."""
        self._closed = self._closed or reason
        self._queue.nudge()

    def _admit(self) -> bool:
        if self._closed:
            raise type(self._closed)(*self._closed.args)
        loop = asyncio.get_running_loop()
        now = loop.time()
        if now >= self._window_ends:
            self._open_window(now)
        opens = max(self._rest_ends, self._window_ends if self._sent >= self._allowance else 0)
        if now < opens:
            if self._alarm:
                self._alarm.cancel()
            self._alarm = loop.call_at(opens, self._queue.nudge)
            return False
        if self.in_flight >= self._width:
            return False
        self.in_flight += 1
        self._sent += 1
        return True

    def _open_window(self, now: float) -> None:
        if self._refused:
            self._allowance, self._step = max(1, self._sent - self._refused), 1
        elif self._sent >= self._allowance:
            self._allowance, self._step = self._allowance + self._step, self._step * 2
        self._sent = self._refused = 0
        self._window_ends = now + WINDOW_SECONDS
