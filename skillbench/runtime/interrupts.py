"""Ends a command on Ctrl-C without losing the calls that are already paid for."""

import asyncio
from collections.abc import Coroutine
from typing import Any, TypeVar

from skillbench.locales import ENGLISH
from skillbench.reports import sentences
from skillbench.runtime.context import RunContext
from skillbench_providers.errors import Stopped

POLL_SECONDS = 0.05
SAVING_SECONDS = 2.0

T = TypeVar("T")


async def keeping_paid_calls(work: Coroutine[object, object, T], context: RunContext[Any]) -> T:
    """Run a command. When it is cancelled, start nothing new and wait for the calls in flight.

    A second cancellation leaves at once. asyncio turns Ctrl-C into a cancellation.
    """
    task = asyncio.create_task(work)
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        await _wind_down(task, context)
        raise
    finally:
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)


async def _wind_down(task: asyncio.Task[Any], context: RunContext[Any]) -> None:
    pool = context.pool
    announce = context.observer.announced
    pool.stop(Stopped("The command was interrupted."))
    try:
        if in_flight := pool.paid_calls_in_flight:
            calls = ENGLISH.count(in_flight, "call")
            announce(f"Stopping. Waiting for {calls} in flight. Press Ctrl-C again to leave now.")
            while in_flight := pool.paid_calls_in_flight:
                await asyncio.sleep(POLL_SECONDS)
            await asyncio.wait([task], timeout=SAVING_SECONDS)
    finally:
        if context.spend.calls:
            announce(sentences.spent(context.spend, context.locale))
        if in_flight:
            announce(f"Left {ENGLISH.count(in_flight, 'call')} in flight, which may be billed but not kept.")
