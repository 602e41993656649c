"""The only retry policy. Adapters classify a failure, and the SDKs' own retries are off."""

import random
from asyncio import sleep
from collections import Counter
from collections.abc import Awaitable, Callable
from typing import TypeVar

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type

from skillbench_providers.errors import ProviderError, Throttled, Unavailable

# Being throttled is routine on a busy line, so it does not use up the attempts kept for faults.
ATTEMPTS: dict[type[ProviderError], int] = {Unavailable: 7, Throttled: 12}
FIRST_WAIT_SECONDS = 0.25
LONGEST_BACKOFF_SECONDS = 20
LONGEST_WAIT_SECONDS = 300

T = TypeVar("T")


async def with_retries(attempt: Callable[[], Awaitable[T]]) -> T:
    """Repeat an attempt while that may help, then raise its last error."""
    try:
        return await attempt()
    except tuple(ATTEMPTS) as error:
        failure = error
    # Only now, since thousands of calls wait in line at once, and a policy for each takes much memory.
    return await _retry(attempt, failure)


async def _retry(attempt: Callable[[], Awaitable[T]], first_failure: ProviderError) -> T:
    failures: Counter[type[ProviderError]] = Counter()

    def note(state: RetryCallState) -> None:
        failures[type(_error(state))] += 1

    def wait(state: RetryCallState) -> float:
        error = _error(state)
        if error.retry_after is not None:
            return error.retry_after
        backoff = min(FIRST_WAIT_SECONDS * 2.0 ** (failures[type(error)] - 1), LONGEST_BACKOFF_SECONDS)
        return backoff * random.uniform(0.7, 1.3)

    def stop(state: RetryCallState) -> bool:
        error = _error(state)
        return failures[type(error)] >= ATTEMPTS[type(error)] or is_hopeless(error)

    retry = retry_if_exception_type(tuple(ATTEMPTS))
    async for guard in AsyncRetrying(
        retry=retry, after=note, wait=wait, stop=stop, sleep=sleep, reraise=True
    ):
        with guard:
            if not failures:
                raise first_failure
            return await attempt()
    raise AssertionError("tenacity returns or raises")


def is_hopeless(error: ProviderError) -> bool:
    """The server asks for a longer wait than an unattended run should sit through."""
    return (error.retry_after or 0) > LONGEST_WAIT_SECONDS


def _error(state: RetryCallState) -> ProviderError:
    error = state.outcome and state.outcome.exception()
    assert isinstance(error, ProviderError)
    return error
