"""Turns a command on settings into the public functions, which take options as keywords."""

import asyncio
import functools
from collections.abc import Callable, Coroutine
from contextlib import suppress
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar, cast

from skillbench.commands.paths import Paths, as_paths, spellings
from skillbench.core.errors import InputError, Problem
from skillbench.core.options import CallOptions
from skillbench.loading.settings import Settings, settle

P = ParamSpec("P")
R = TypeVar("R")
Options = TypeVar("Options", bound=CallOptions)


def taking(
    kind: Callable[P, Options],
) -> Callable[[Callable[[list[Path], Settings[Options]], R]], Callable[Concatenate[Paths, P], R]]:
    """Gives a command the fields of `kind` as its keywords, for type checkers too."""

    def decorate(command: Callable[[list[Path], Settings[Options]], R]) -> Callable[Concatenate[Paths, P], R]:
        def public(paths: Paths, /, **given: object) -> R:
            return command(as_paths(paths), settle(cast("type[Options]", kind), given, spellings(paths)))

        functools.update_wrapper(public, command)
        del public.__wrapped__  # type: ignore[attr-defined]
        return cast("Callable[Concatenate[Paths, P], R]", public)

    return decorate


def blocking(command: Callable[P, Coroutine[object, object, R]]) -> Callable[P, R]:
    """The same command, for code that has no event loop."""

    @functools.wraps(command)
    def wait(*args: P.args, **kwargs: P.kwargs) -> R:
        with suppress(RuntimeError):  # There is no loop, as there should be none.
            asyncio.get_running_loop()
            mend = f"Call `await skillbench.{command.__name__}(…)`."
            raise InputError(Problem("An event loop is running, as in a notebook.", mend))
        # Not as the task's result: on leaving, Python 3.11's runner builds the `repr` of that, twice.
        results: list[R] = []

        async def keep() -> None:
            results.append(await command(*args, **kwargs))

        asyncio.run(keep())
        return results[0]

    wait.__name__ = wait.__qualname__ = command.__name__.removeprefix("a")
    return wait


def only(paths: list[Path]) -> Path:
    if len(paths) > 1:
        raise InputError(Problem("This command takes one skill.", "Name one."))
    return paths[0]
