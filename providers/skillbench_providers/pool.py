"""What all the calls of one command share: a connection to each model, a budget and a list of bills."""

import asyncio
import os
import sys
from collections.abc import Callable, Collection

from skillbench_providers.batch import BatchHandle
from skillbench_providers.budget import Budget
from skillbench_providers.catalog import Model
from skillbench_providers.connection import BilledReply, Connection
from skillbench_providers.errors import Denied, Stopped
from skillbench_providers.priority import Priority
from skillbench_providers.spend import Spend
from skillbench_providers.types import Request


class ConnectionPool:
    """Holds a connection to each model that a command calls.

    If a model in `essential`, such as the grader, is denied, then the calls to every model stop.
    """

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
        self._budget = None if max_cost is None else Budget(max_cost)
        self._concurrency = concurrency
        self._batch = batch
        self._essential = essential
        self._announce = announce
        self._on_bill = on_bill
        self._connections: dict[Model, Connection] = {}
        self._bills: list[tuple[str, float | None]] = []
        self._stopped: Stopped | None = None

    @property
    def spend(self) -> Spend:
        """What this command has been billed so far."""
        return Spend.of(self._bills)

    @property
    def broken_calls(self) -> int:
        """How many attempts broke off at an unknown cost."""
        return sum(connection.broken_calls for connection in self._connections.values())

    @property
    def paid_calls_in_flight(self) -> int:
        """How many calls to models that charge await a reply, or are in a batch that is being submitted."""
        return sum(each.calls_in_flight for each in self._connections.values() if not each.model.vendor.free)

    def stop(self, reason: Stopped) -> None:
        """Start no more calls, and stop waiting for batches. Calls in flight finish, as they are paid for."""
        self._stopped = self._stopped or reason
        for connection in self._connections.values():
            connection.stop(reason)

    def connection(self, model: Model) -> Connection:
        """Return the connection to a model, making it on first use."""
        if model not in self._connections:
            self._connections[model] = Connection(
                model,
                budget=self._budget,
                max_concurrency=self._concurrency,
                batch=self._batch,
                announce=self._announce,
            )
            self._share_sockets()
            if self._stopped:
                self._connections[model].stop(self._stopped)
        return self._connections[model]

    async def call(
        self, model: Model, request: Request, stage: str, priority: Priority, handle: BatchHandle
    ) -> BilledReply:
        """Make a paid call, and add its bill to the stage's spend."""
        try:
            billed = await self.connection(model).call(request, stage, priority, handle)
        except Denied as reason:
            if model in self._essential:
                self.stop(reason)
            raise
        for connection in self._connections.values():
            if connection.model.provider == model.provider:
                connection.note_provider_reply()
        self._bills.append((stage, billed.billed_usd))
        self._on_bill(billed.billed_usd)
        return billed

    async def aclose(self) -> None:
        """Close every connection."""
        await asyncio.gather(*(connection.aclose() for connection in self._connections.values()))

    def _share_sockets(self) -> None:
        """Divide half of the open-file limit among the models. The rest is for journals and sandboxes."""
        if sys.platform == "win32":
            return  # Windows sets no such limit on sockets.
        open_files = os.sysconf("SC_OPEN_MAX")
        if open_files < 0:
            return  # There is no limit.
        # The shares are fixed, since an adapter keeps its sockets open for a while after its calls end.
        share = max(1, open_files // 2 // len(self._connections))
        for connection in self._connections.values():
            connection.limit_concurrency(share)
