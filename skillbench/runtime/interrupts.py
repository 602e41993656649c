"""Ends a command on Ctrl-C or SIGTERM without losing the calls that are already paid for."""

import asyncio
import signal
import threading
from collections.abc import Callable, Coroutine, Iterator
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

    A second cancellation leaves at once.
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


def run_until_stopped(work: Coroutine[object, object, T]) -> T:
    """Run a coroutine in a new event loop. Ctrl-C or SIGTERM cancels it and raises `KeyboardInterrupt`.

    `asyncio.run` raises a second Ctrl-C wherever the loop happens to be. That can lose a task's next
    step, and the loop then waits for that task for ever. Here the loop cancels between two steps.
    """
    with asyncio.Runner() as runner:
        loop = runner.get_loop()
        task = loop.create_task(work)
        is_unheard = False

        def cancel() -> None:
            nonlocal is_unheard
            is_unheard = False
            task.cancel()

        def interrupt() -> None:
            nonlocal is_unheard
            if is_unheard:  # The loop is too busy to have heard the last Ctrl-C.
                raise KeyboardInterrupt
            is_unheard = True
            loop.call_soon_threadsafe(cancel)

        def cancel_once() -> None:
            # A CI runner sends SIGINT and then SIGTERM, and means by neither that paid calls be dropped.
            if not task.cancelling():
                task.cancel()

        with (
            _handling(signal.SIGINT, interrupt),
            _handling(signal.SIGTERM, lambda: loop.call_soon_threadsafe(cancel_once)),
        ):
            try:
                return loop.run_until_complete(task)
            except asyncio.CancelledError:
                raise KeyboardInterrupt from None


@contextmanager
def _handling(number: signal.Signals, handle: Callable[[], object]) -> Iterator[None]:
    """Handle a signal for a while, unless the program handles or ignores that signal itself."""
    usual = signal.getsignal(number)
    is_main_thread = threading.current_thread() is threading.main_thread()
    if not is_main_thread or usual not in (signal.SIG_DFL, signal.default_int_handler):
        yield
        return
    signal.signal(number, lambda *_: handle())
    try:
        yield
    finally:
        signal.signal(number, usual)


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
