"""A cap that is never passed: each call reserves the most it can cost, and settles for what it did."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from skillbench_providers.errors import OverBudget
from skillbench_providers.turnstile import Rank, Turnstile


@dataclass
class Reservation:
    usd: float
    """What counts against the cap. The holder lowers it once the true cost is known."""


class Budget:
    def __init__(self, cap: float) -> None:
        self._cap = cap
        self._committed = 0.0
        self._open = 0
        self._closed_from: Rank | None = None
        self._turnstile = Turnstile()

    @asynccontextmanager
    async def reserve(self, usd: float, rank: Rank) -> AsyncIterator[Reservation]:
        await self._turnstile.wait(rank, lambda: self._admit(usd, rank))
        reservation = Reservation(usd)
        try:
            yield reservation
        finally:
            self._committed += reservation.usd - usd
            self._open -= 1
            self._turnstile.nudge()

    def _admit(self, usd: float, rank: Rank) -> bool:
        # Once a call is refused, so is every later one, however cheap. Else the money left would all go
        # to the arm with the shorter prompt.
        if self._closed_from is None or rank < self._closed_from:
            if self._committed + usd <= self._cap:
                self._committed += usd
                self._open += 1
                return True
            if self._open:
                return False
            self._closed_from = rank
        raise OverBudget(
            f"${self._cap - self._committed:.3f} of the cap is left, and a call could cost ${usd:.3f}. "
            "Raise the cap, or lower the limit on an answer's tokens."
        )
