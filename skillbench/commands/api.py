"""Turns a command into a public function, which takes paths and then its options as keywords."""

import asyncio
import inspect
from collections.abc import Callable, Coroutine, Mapping, Sequence
from contextlib import aclosing, suppress
from dataclasses import fields
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

from skillbench.commands.paths import Paths, as_paths, as_strings
from skillbench.core.errors import InputError, Problem
from skillbench.core.options import PYTHON_ONLY, CallOptions
from skillbench.loading.settings import Settings, settle
from skillbench.runtime.context import RunContext
from skillbench.runtime.interrupts import keeping_paid_calls, run_until_stopped

P = ParamSpec("P")
R = TypeVar("R")
Options = TypeVar("Options", bound=CallOptions)


def command(
    options_class: Callable[P, Options],
) -> Callable[
    [Callable[[list[Path], RunContext[Options]], Coroutine[Any, Any, R]]],
    Callable[Concatenate[Paths, P], Coroutine[Any, Any, R]],
]:
    """Make the public coroutine function of a command that calls models, with the given options."""

    def decorate(
        body: Callable[[list[Path], RunContext[Options]], Coroutine[Any, Any, R]],
    ) -> Callable[Concatenate[Paths, P], Coroutine[Any, Any, R]]:
        async def public(paths: Paths, /, *extra: P.args, **given: P.kwargs) -> R:
            async with aclosing(RunContext(_settings(options_class, paths, extra, given))) as context:
                return await keeping_paid_calls(body(as_paths(paths), context), context)

        _describe(public, body, options_class)
        return public

    return decorate


def offline_command(
    options_class: Callable[P, Options],
) -> Callable[[Callable[[list[Path], Settings[Options]], R]], Callable[Concatenate[Paths, P], R]]:
    """Make the public function of a command that calls no model, with the given options."""

    def decorate(body: Callable[[list[Path], Settings[Options]], R]) -> Callable[Concatenate[Paths, P], R]:
        def public(paths: Paths, /, *extra: P.args, **given: P.kwargs) -> R:
            return body(as_paths(paths), _settings(options_class, paths, extra, given))

        _describe(public, body, options_class)
        return public

    return decorate


def blocking(asynchronous: Callable[P, Coroutine[Any, Any, R]]) -> Callable[P, R]:
    """Make a blocking version of a coroutine function, with the same name but for the leading `a`."""

    def wait(*args: P.args, **kwargs: P.kwargs) -> R:
        with suppress(RuntimeError):  # It is raised when no loop is running, which is the normal case.
            asyncio.get_running_loop()
            mend = f"Call `await skillbench.{asynchronous.__name__}(…)`."
            raise InputError(Problem("An event loop is running, as in a notebook.", mend))
        return run_until_stopped(asynchronous(*args, **kwargs))

    name = asynchronous.__name__.removeprefix("a")
    _set_metadata(wait, name, asynchronous.__module__, asynchronous.__doc__, inspect.signature(asynchronous))
    return wait


def single_path(paths: list[Path]) -> Path:
    """Return the only path, or raise `InputError` if there are several."""
    if len(paths) > 1:
        raise InputError(Problem("This command takes one skill.", "Name only one."))
    return paths[0]


def _settings(
    options_class: Callable[..., Options], paths: Paths, extra: Sequence[object], given: Mapping[str, object]
) -> Settings[Options]:
    """Combine the keywords of a call with the settings file and the defaults."""
    if extra:
        raise TypeError("Give several paths as one list, and every option as a keyword.")
    return settle(cast("type[Options]", options_class), given, as_strings(paths))


def _describe(public: Callable[..., Any], body: Callable[..., Any], options_class: Any) -> None:
    """Give a public function the signature and the docstring that `help` and editors show."""
    own = inspect.signature(body)
    paths = inspect.Parameter(next(iter(own.parameters)), inspect.Parameter.POSITIONAL_ONLY, annotation=Paths)
    parameters = [paths]
    lines = [inspect.getdoc(body) or "", "", "Options:"]
    for option in fields(options_class):
        default = option.default_factory() if callable(option.default_factory) else option.default
        parameters.append(
            inspect.Parameter(
                option.name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=option.type
            )
        )
        flag = option.metadata.get("flag")
        lines.append(f"    {option.name}: {flag.help if flag else PYTHON_ONLY[option.name]}")
    _set_metadata(
        public, body.__name__, body.__module__, "\n".join(lines), own.replace(parameters=parameters)
    )


def _set_metadata(
    function: Any, name: str, module: str, doc: str | None, signature: inspect.Signature
) -> None:
    function.__name__ = name
    function.__qualname__ = name
    function.__module__ = module
    function.__doc__ = doc
    function.__signature__ = signature
    function.__annotations__ = {each.name: each.annotation for each in signature.parameters.values()}
    function.__annotations__["return"] = signature.return_annotation
