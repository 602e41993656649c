"""A cap that is never passed: each call reserves the most it can cost, and settles for what it did."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from skillbench_providers.errors import OverBudget
from skillbench_providers.priority import Priority, PriorityQueue


@dataclass
class Reservation:
    usd: float
    """What counts against the cap. The holder lowers it once the true cost is known."""


class Budget:
    def __init__(self, cap: float) -> None:
        self._cap = cap
        self._committed = 0.0
        self._open = 0
        self._closed_from: Priority | None = None
        self._queue = PriorityQueue()

    @asynccontextmanager
    async def reserve(self, usd: float, priority: Priority) -> AsyncIterator[Reservation]:
        await self._queue.wait(priority, lambda: self._admit(usd, priority))
        reservation = Reservation(usd)
        try:
            yield reservation
        finally:
            self._committed += reservation.usd - usd
            self._open -= 1
            self._queue.nudge()

    def _admit(self, usd: float, priority: Priority) -> bool:
        # Once a call is refused, so is every later one, however cheap. Else the money left would all go
        # to the arm with the shorter prompt.
        if self._closed_from is None or priority < self._closed_from:
            if self._committed + usd <= self._cap:
                self._committed += usd
                self._open += 1
                return True
            if self._open:
                return False
            self._closed_from = priority
        raise OverBudget(
            f"${self._cap - self._committed:.3f} of the cap is left, and a call could cost ${usd:.3f}. "
            "Raise the cap, or lower the limit on an answer's tokens."
        )
