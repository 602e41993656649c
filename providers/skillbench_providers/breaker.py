"""A circuit breaker that tells a model which rejects everything from one which rejects a few cases."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from skillbench_providers.errors import Rejected

MAX_REJECTIONS = 8


class CircuitBreaker:
    """Trips when many calls have been rejected, and all for the same reason."""

    def __init__(self) -> None:
        self._reasons: Counter[str] = Counter()
        self._early_calls = 0
        """The unfinished calls that began before there were many rejections."""

    @property
    def has_many_rejections(self) -> bool:
        return self._reasons.total() >= MAX_REJECTIONS

    @property
    def is_tripped(self) -> bool:
        # A rejection arrives sooner than a reply, so wait for the calls that left at the same time.
        return self.has_many_rejections and len(self._reasons) == 1 and not self._early_calls

    @contextmanager
    def watch(self) -> Iterator[None]:
        """Count the rejection, if any, of the call that the block makes."""
        is_early = not self.has_many_rejections
        if is_early:
            self._early_calls += 1
        try:
            yield
        except Rejected as error:
            self._reasons[str(error)] += 1
            raise
        finally:
            if is_early:
                self._early_calls -= 1
