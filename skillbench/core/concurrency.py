"""Runs work concurrently, and raises a plain exception rather than a group when some of it fails."""

import asyncio
from collections.abc import AsyncIterator, Coroutine, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from typing import TypeVar

T = TypeVar("T")


@asynccontextmanager
async def task_group() -> AsyncIterator[asyncio.TaskGroup]:
    """Open a group in which the first error cancels the other tasks, and is then raised as itself."""
    try:
        async with asyncio.TaskGroup() as group:
            yield group
    except ExceptionGroup as errors:
        first = errors.exceptions[0]
        raise first from first.__cause__


async def gather(work: Iterable[Coroutine[object, object, T]]) -> list[T]:
    """Run all the coroutines at once, and return their results in order."""
    async with task_group() as group:
        tasks = [group.create_task(part) for part in work]
    return [task.result() for task in tasks]


async def gather_paid(work: Iterable[Coroutine[object, object, T]]) -> list[T]:
    """Like `gather`, but an error cancels nothing, since a call that is under way will be billed anyway."""
    tasks = [asyncio.ensure_future(part) for part in work]
    await asyncio.gather(*tasks, return_exceptions=True)
    return [task.result() for task in tasks]


def run_blocking(work: Coroutine[None, None, T]) -> T:
    """Run a coroutine to its end in another thread, since the caller may already be in an event loop."""
    with ThreadPoolExecutor(max_workers=1) as thread:
        return thread.submit(asyncio.run, work).result()
