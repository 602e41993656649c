"""Ends a command on Ctrl-C or SIGTERM without losing the calls that are already paid for."""

import asyncio
import signal
import threading
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager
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


@contextmanager
def cancelling_on_sigterm() -> Iterator[None]:
    """Have SIGTERM cancel the current task once, unless the program handles that signal itself."""
    is_main_thread = threading.current_thread() is threading.main_thread()
    if not is_main_thread or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    task = asyncio.current_task()
    assert task

    def cancel_once() -> None:
        # A CI runner sends SIGINT and then SIGTERM, and means by neither that paid calls should be dropped.
        if not task.cancelling():
            task.cancel()

    signal.signal(signal.SIGTERM, lambda *_: task.get_loop().call_soon_threadsafe(cancel_once))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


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
