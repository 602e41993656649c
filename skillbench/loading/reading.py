"""Lets one command share what is slow to read, such as the walk of a project, among all its skills."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")


@dataclass
class Reading:
    """A stretch of work during which the user's files are taken not to change."""

    trees: list[Path]
    """The paths that the user named."""
    cleanup: ExitStack
    _results: dict[Hashable, Any] = field(default_factory=dict)

    def once(self, key: Hashable, read: Callable[[], T]) -> T:
        """Call `read` the first time that a key is asked for, and return the same result after that."""
        if key not in self._results:
            self._results[key] = read()
        result: T = self._results[key]
        return result


_current: ContextVar[Reading] = ContextVar("reading")


@contextmanager
def reading(trees: Iterable[Path] = ()) -> Iterator[Reading]:
    """Begin a reading of some paths, or join the one that is under way."""
    if current := _current.get(None):
        yield current
        return
    with ExitStack() as cleanup:
        cleanup.callback(_current.reset, _current.set(Reading(list(trees), cleanup)))
        yield _current.get()


def once(key: Hashable, read: Callable[[], T]) -> T:
    """Call `read`, unless the reading that is under way has a result under this key already."""
    current = _current.get(None)
    return current.once(key, read) if current else read()
