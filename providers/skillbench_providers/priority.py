"""A queue that lets callers through in order of priority."""

import asyncio
import heapq
import itertools
from collections.abc import Callable

Priority = tuple[int, ...]
"""Lower goes first."""


class PriorityQueue:
    def __init__(self) -> None:
        self._waiting: list[tuple[Priority, int, Callable[[], bool], asyncio.Future[None]]] = []
        self._arrivals = itertools.count()
        self._turning = False

    async def wait(self, priority: Priority, admit: Callable[[], bool]) -> None:
        """Return once this caller is first in line and `admit` agrees, or raise what `admit` raises."""
        ticket: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        heapq.heappush(self._waiting, (priority, next(self._arrivals), admit, ticket))
        self.nudge()
        await ticket

    def nudge(self) -> None:
        """Try the line again soon. Not at once, so that callers who arrive together are ranked together."""
        if not self._turning:
            self._turning = True
            asyncio.get_running_loop().call_soon(self._turn)

    def _turn(self) -> None:
        self._turning = False
        while self._waiting:
            *_, admit, ticket = self._waiting[0]
            if not ticket.cancelled():
                try:
                    if not admit():
                        return
                    ticket.set_result(None)
                except Exception as error:
                    ticket.set_exception(error)
            heapq.heappop(self._waiting)
