"""A queue that lets callers through in order of priority."""

import asyncio
import heapq
import itertools
from collections.abc import Callable

Priority = tuple[int, ...]
"""Lower goes first."""


class PriorityQueue:
    """Makes callers wait until they are first in the queue and their own condition holds."""

    def __init__(self) -> None:
        self._waiting: list[tuple[Priority, int, Callable[[], bool], asyncio.Future[None]]] = []
        self._arrivals = itertools.count()
        self._is_scheduled = False

    async def wait(self, priority: Priority, admit: Callable[[], bool]) -> None:
        """Return once this caller is first and `admit` returns True. Raise whatever `admit` raises."""
        admitted: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        heapq.heappush(self._waiting, (priority, next(self._arrivals), admit, admitted))
        self.recheck()
        await admitted

    def recheck(self) -> None:
        """Check the first caller's condition again, because something has changed."""
        # The check is put off until the loop's next pass, so that callers who arrive together are sorted.
        if self._waiting and not self._is_scheduled:
            self._is_scheduled = True
            asyncio.get_running_loop().call_soon(self._admit_waiting)

    def _admit_waiting(self) -> None:
        self._is_scheduled = False
        while self._waiting:
            *_, admit, admitted = self._waiting[0]
            if not admitted.cancelled():
                try:
                    if not admit():
                        return
                    admitted.set_result(None)
                except Exception as error:
                    admitted.set_exception(error)
            heapq.heappop(self._waiting)
