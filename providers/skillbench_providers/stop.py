"""The signal that ends all calls to a model, including those that are only waiting."""

import asyncio
from collections.abc import Coroutine
from typing import Any, TypeVar

from skillbench_providers.errors import Stopped

T = TypeVar("T")


class StopSignal:
    """Holds the reason why no more calls may start, once there is one."""

    def __init__(self) -> None:
        self.reason: Stopped | None = None
        self._waits: set[asyncio.Task[Any]] = set()

    def set(self, reason: Stopped) -> Stopped:
        """Interrupt every wait, and return the first reason that was given."""
        self.reason = self.reason or reason
        for wait in self._waits:
            wait.cancel()
        return self.reason

    def check(self) -> None:
        """Raise the reason, if the signal is set."""
        if self.reason:
            # Each caller gets a copy, or one traceback would grow with every raise.
            raise type(self.reason)(*self.reason.args)

    async def interruptible(self, wait: Coroutine[Any, Any, T]) -> T:
        """Await something that costs nothing to abandon. Raise the reason as soon as the signal is set."""
        task = asyncio.create_task(wait)
        self._waits.add(task)
        if self.reason:
            task.cancel()
        try:
            return await task
        except asyncio.CancelledError:
            caller = asyncio.current_task()
            if caller and not caller.cancelling():
                self.check()
            raise
        finally:
            self._waits.discard(task)
