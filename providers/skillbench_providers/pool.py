"""What all the calls of one command share: a line to each model, one budget, and one list of bills."""

import asyncio
from collections.abc import Callable, Collection

from skillbench_providers.batch import BatchHandle
from skillbench_providers.budget import Budget
from skillbench_providers.catalog import Model
from skillbench_providers.connection import Connection, Purchase
from skillbench_providers.errors import Denied, Stopped
from skillbench_providers.priority import Priority
from skillbench_providers.spend import Spend
from skillbench_providers.types import Request


class ConnectionPool:
    def __init__(
        self,
        *,
        max_cost: float | None = None,
        concurrency: int | None = None,
        batch: bool = False,
        essential: Collection[Model] = (),
        announce: Callable[[str], None] = lambda message: None,
        on_bill: Callable[[float | None], None] = lambda usd: None,
    ) -> None:
        """When an essential model (such as the grader) is denied, every line stops."""
        self._budget = None if max_cost is None else Budget(max_cost)
        self._concurrency, self._batch, self._essential = concurrency, batch, essential
        self._announce, self._on_bill = announce, on_bill
        self._lines: dict[Model, Connection] = {}
        self._bills: list[tuple[str, float | None]] = []

    @property
    def spend(self) -> Spend:
        return Spend.of(self._bills)

    @property
    def broken_calls(self) -> int:
        return sum(line.broken_calls for line in self._lines.values())

    @property
    def paid_calls_in_flight(self) -> int:
        """How many calls have been sent to a model that charges, and are not yet answered."""
        return sum(line._limiter.in_flight for line in self._lines.values() if not line.model.vendor.free)

    def stop(self, reason: Stopped) -> None:
        """Start no more calls. Those in flight finish, since they are paid for."""
        for line in self._lines.values():
            line.stop(reason)

    def connection(self, model: Model) -> Connection:
        if model not in self._lines:
            self._lines[model] = Connection(
                model,
                budget=self._budget,
                max_concurrency=self._concurrency,
                batch=self._batch,
                announce=self._announce,
            )
        return self._lines[model]

    async def buy(
        self, model: Model, request: Request, stage: str, priority: Priority, handle: BatchHandle
    ) -> Purchase:
        try:
            purchase = await self.connection(model).buy(request, priority, handle)
        except Denied as reason:
            if model in self._essential:
                for line in self._lines.values():
                    line.stop(reason)
            raise
        self._bills.append((stage, purchase.billed_usd))
        self._on_bill(purchase.billed_usd)
        return purchase

    async def aclose(self) -> None:
        await asyncio.gather(*(line.aclose() for line in self._lines.values()))
