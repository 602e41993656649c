"""The edge of an SDK: whatever is raised inside it comes out as a `ProviderError`."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import TypeVar
from urllib.parse import urlsplit

from skillbench_providers.adapters.failures import ErrorReply
from skillbench_providers.errors import Denied, ProviderError, Unavailable
from skillbench_providers.types import Reply

T = TypeVar("T")

CONNECT_SECONDS = 20.0
"""The only timeout an SDK gets. A long answer is silent for minutes, and the caller limits the whole."""
_LOOK_UP_SECONDS = 5.0
_LONGEST_MESSAGE = 300
_SHORTEST_KEY = 8

# By name, so that no adapter imports another's HTTP library. httpx's own ConnectError proves nothing:
# the aiohttp transport raises it for a connection that drops, too.
_NEVER_SENT = {
    "aiohttp.ClientConnectorError",
    "aiohttp.ClientHttpProxyError",
    "aiohttp.ConnectionTimeoutError",
    "httpcore.ConnectError",
    "httpcore.ConnectTimeout",
    "httpcore.ProxyError",
}


@dataclass(frozen=True)
class ErrorTranslator:
    read_error: Callable[[Exception], ErrorReply | None]
    """Finds the provider's reply in one of the SDK's exceptions."""
    keys: Sequence[str | None] = field(default=(), repr=False)
    """Kept out of every message: some servers echo them."""
    other_keys: Sequence[str] = field(default=(), repr=False)
    """Kept out too, for an SDK that picks a key from the environment itself."""
    missing_key: str | None = None
    """The variable to set, when a key is needed and there is none."""

    @contextmanager
    def translating(self) -> Iterator[None]:
        self._require_key()
        try:
            yield
        except Exception as error:
            # The original may hold a key, so it stays out of tracebacks.
            raise self.translate(error) from None

    def translate(self, error: Exception) -> ProviderError:
        if isinstance(error, ProviderError):
            failure = error
        elif reply := self._reply_in(error):
            failure = reply.classify()
        else:
            failure = _without_reply(error)
        failure.args = (self._one_safe_line(str(failure)),)
        return failure

    def outcome(self, read: Callable[[T], Reply], item: T) -> Reply | ProviderError:
        """For an item of a batch, which must fail alone: the others are paid for."""
        try:
            return read(item)
        except Exception as error:
            return self.translate(error)

    async def look_up(self, model: str, ask: Callable[[], Awaitable[T]]) -> T | None:
        """Make a free request. A failure counts only if it proves that paid ones would fail too."""
        self._require_key()
        try:
            async with asyncio.timeout(_LOOK_UP_SECONDS):
                return await ask()
        except Denied:
            raise
        except Exception as error:
            if (reply := self._reply_in(error)) and reply.proves_unusable(model):
                raise Denied(self._one_safe_line(str(reply))) from None
            return None

    def _require_key(self) -> None:
        if self.missing_key:
            raise Denied(f"No API key: set {self.missing_key}")
        # The HTTP library would refuse the header, in a way that looks like an outage.
        if any(key and not (key.isascii() and key.isprintable()) for key in self.keys):
            raise Denied("The API key has a line break or another stray character in it")

    def _reply_in(self, error: Exception) -> ErrorReply | None:
        return error if isinstance(error, ErrorReply) else self.read_error(error)

    def _one_safe_line(self, message: str) -> str:
        for key in (*self.keys, *self.other_keys):
            if key and len(key) >= _SHORTEST_KEY:
                message = message.replace(key, "[key]")
        line = " ".join(message.split())
        return line if len(line) <= _LONGEST_MESSAGE else line[: _LONGEST_MESSAGE - 1] + "…"


def checked_url(url: str) -> str:
    """Left to an SDK, a mistyped address looks like an outage, and would be tried again and again."""
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isprintable():
            return url
    raise Denied("The base URL must have the form http(s)://host[:port][/path]")


def causes(error: BaseException) -> list[BaseException]:
    """The error, then what led to it."""
    chain = [error]
    while (cause := chain[-1].__cause__ or chain[-1].__context__) and cause not in chain:
        chain.append(cause)
    return chain


def _without_reply(error: Exception) -> ProviderError:
    chain = causes(error)
    for cause in chain:
        names = {f"{kind.__module__.partition('.')[0]}.{kind.__name__}" for kind in type(cause).__mro__}
        if names & _NEVER_SENT:
            return Unavailable(f"Could not connect: {cause}")
    root = [error, *(cause for cause in chain if str(cause) and not isinstance(cause, StopIteration))][-1]
    return Unavailable(f"No readable reply ({type(root).__name__}: {root})", maybe_billed=True)
