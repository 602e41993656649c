"""Keeps spending under a cap. Each call reserves the most that it can cost, and settles when it ends."""

import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from skillbench_providers.catalog import Model
from skillbench_providers.errors import OverBudget
from skillbench_providers.pricing import Price, Prices
from skillbench_providers.priority import Priority, PriorityQueue
from skillbench_providers.types import Reply, Request

# A stated cost is not split into input and output, so assume the proportions that most providers use.
_USUAL_PROPORTIONS = Prices("", fixed=Price(input=1, output=5, cache_read=0.1))
_ROUNDING = 1.001


@dataclass
class Reservation:
    """The part of the budget that one call holds."""

    usd: float
    """What counts against the cap. The holder corrects it once the true cost is known."""


class CostCeiling:
    """Works out the most that a call to one model can cost, and learns from the bills that it states."""

    def __init__(self, model: Model) -> None:
        self.is_confirmed = model.vendor.free or not model.vendor.may_state_cost
        """False until a bill has shown whether the server charges the prices that we have."""
        self.open_reservations = 0
        self._prices = model.prices
        self._learnt_scale = 0.0

    def of(self, request: Request, *, batch: bool) -> float:
        """Return the most that a request can cost."""
        ceiling = self._prices.ceiling(request, batch=batch)
        assert ceiling is not None, "a cap needs prices"
        if not self._learnt_scale:
            return ceiling
        return max(ceiling, self._learnt_scale * (_USUAL_PROPORTIONS.ceiling(request) or 0))

    def learn(self, request: Request, reply: Reply) -> None:
        """Raise later ceilings if the server has stated a higher cost than the prices give."""
        self.is_confirmed = True
        if reply.cost_usd is None or reply.cost_usd <= (self._prices.bill(reply.usage) or 0) * _ROUNDING:
            return
        usual = _USUAL_PROPORTIONS.bill(reply.usage) or _USUAL_PROPORTIONS.ceiling(request)
        assert usual
        self._learnt_scale = max(self._learnt_scale, reply.cost_usd / usual)


class Budget:
    """The money that one command may spend, shared by all its models."""

    def __init__(self, cap: float) -> None:
        self._cap = cap
        self._committed = 0.0
        self._open_reservations = 0
        self._first_refused: Priority | None = None
        self._queue = PriorityQueue()

    @asynccontextmanager
    async def reserve(
        self, ceiling: CostCeiling, request: Request, priority: Priority, *, batch: bool
    ) -> AsyncIterator[Reservation]:
        """Wait until the request fits under the cap. Raise `OverBudget` if it never will."""
        reservation = Reservation(0)

        def admit() -> bool:
            if ceiling.open_reservations and not ceiling.is_confirmed:
                return False
            # A bill may have raised the ceiling while this call waited.
            reservation.usd = ceiling.of(request, batch=batch)
            if not self._fits(reservation.usd, priority):
                return False
            self._committed += reservation.usd
            self._open_reservations += 1
            ceiling.open_reservations += 1
            return True

        await self._queue.wait(priority, admit)
        reserved = reservation.usd
        try:
            yield reservation
        finally:
            self._committed += reservation.usd - reserved
            self._open_reservations -= 1
            ceiling.open_reservations -= 1
            self._queue.recheck()

    def _fits(self, usd: float, priority: Priority) -> bool:
        # Once a call is refused, so is every later one, however cheap. Otherwise the money that is left
        # would all go to the arm with the shorter prompt.
        if self._first_refused is None or priority < self._first_refused:
            if self._committed + usd <= self._cap:
                return True
            if self._open_reservations:
                return False
            self._first_refused = priority
        left = max(0, self._cap - self._committed)
        # The amounts are rounded away from each other, so that they never look equal.
        raise OverBudget(
            f"${math.floor(left * 1000) / 1000:.3f} of the cap is left, "
            f"and a call could cost ${math.ceil(usd * 1000) / 1000:.3f}. Raise the cap."
        )
