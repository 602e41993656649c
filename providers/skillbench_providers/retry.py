"""The one retry policy. Adapters only classify a failure, and the SDKs' own retries are off."""

import random
from asyncio import sleep
from collections import Counter
from collections.abc import Awaitable, Callable
from typing import TypeVar

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type

from skillbench_providers.errors import Crowded, ProviderError, Throttled, TimedOut, Unavailable
from skillbench_providers.stop import StopSignal

# Being throttled is routine in a large run, so each kind of failure has its own count of attempts.
ATTEMPTS: dict[type[ProviderError], int] = {Unavailable: 7, TimedOut: 2, Throttled: 12, Crowded: 12}
FIRST_WAIT_SECONDS = 0.25
MAX_BACKOFF_SECONDS = 20
MAX_WAIT_SECONDS = 300

T = TypeVar("T")


async def with_retries(attempt: Callable[[], Awaitable[T]], stop_signal: StopSignal) -> T:
    """Repeat an attempt while that may help, then raise its last error."""
    try:
        return await attempt()
    except tuple(ATTEMPTS) as error:
        failure = error
    # The policy is built only after a failure, since one for each of thousands of calls takes much memory.
    return await _retry(attempt, failure, stop_signal)


async def _retry(
    attempt: Callable[[], Awaitable[T]], first_failure: ProviderError, stop_signal: StopSignal
) -> T:
    failures: Counter[type[ProviderError]] = Counter()

    def count(state: RetryCallState) -> None:
        failures[type(_error(state))] += 1

    def wait(state: RetryCallState) -> float:
        error = _error(state)
        if error.retry_after is not None:
            return error.retry_after
        backoff = min(FIRST_WAIT_SECONDS * 2.0 ** (failures[type(error)] - 1), MAX_BACKOFF_SECONDS)
        return backoff * random.uniform(0.7, 1.3)

    def stop(state: RetryCallState) -> bool:
        error = _error(state)
        return failures[type(error)] >= ATTEMPTS[type(error)] or is_hopeless(error)

    async def sleep_unless_stopped(seconds: float) -> None:
        await stop_signal.interruptible(sleep(seconds))

    retry = retry_if_exception_type(tuple(ATTEMPTS))
    async for guard in AsyncRetrying(
        retry=retry, after=count, wait=wait, stop=stop, sleep=sleep_unless_stopped, reraise=True
    ):
        with guard:
            if not failures:
                raise first_failure
            return await attempt()
    raise AssertionError("tenacity returns or raises")


def is_hopeless(error: ProviderError) -> bool:
    """Tell whether the server asks for a longer wait than an unattended run should accept."""
    return (error.retry_after or 0) > MAX_WAIT_SECONDS


def _error(state: RetryCallState) -> ProviderError:
    error = state.outcome and state.outcome.exception()
    assert isinstance(error, ProviderError)
    return error
