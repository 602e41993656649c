"""Concurrency with plain exceptions."""

import asyncio
from collections.abc import AsyncIterator, Coroutine, Iterable
from contextlib import asynccontextmanager
from typing import TypeVar

T = TypeVar("T")


@asynccontextmanager
async def task_group() -> AsyncIterator[asyncio.TaskGroup]:
    """A fault in one task stops the others, and is then raised as itself."""
    try:
        async with asyncio.TaskGroup() as group:
            yield group
    except ExceptionGroup as faults:
        raise faults.exceptions[0] from faults.exceptions[0].__cause__


async def gather(work: Iterable[Coroutine[object, object, T]]) -> list[T]:
    async with task_group() as group:
        tasks = [group.create_task(part) for part in work]
    return [task.result() for task in tasks]
