"""Turns whatever an SDK raises into a `ProviderError`."""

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

_LOOK_UP_SECONDS = 5.0
_MAX_MESSAGE_LENGTH = 300
_MIN_KEY_LENGTH = 8

# These errors prove that a request never left. They are matched by name, to import no HTTP library.
# httpx's own ConnectError is absent, since the aiohttp transport also raises it when a connection drops.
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
    """Translates one SDK's errors, and keeps API keys out of their messages."""

    read_error: Callable[[Exception], ErrorReply | None]
    """Finds the provider's reply in one of the SDK's exceptions."""
    keys: Sequence[str | None] = field(default=(), repr=False)
    """The keys in use. They are removed from messages, since some servers echo them."""
    other_keys: Sequence[str] = field(default=(), repr=False)
    """Further keys to remove, for an SDK that picks its key from the environment."""
    missing_key: str | None = None
    """The variable to set, when a key is needed and there is none."""

    @contextmanager
    def translating(self) -> Iterator[None]:
        """Raise any error from the block as a `ProviderError`."""
        self._require_key()
        try:
            yield
        except Exception as error:
            # The original may hold a key, so it stays out of tracebacks.
            raise self.translate(error) from None

    def translate(self, error: Exception) -> ProviderError:
        """Return the `ProviderError` for an error, with a message of one line that holds no key."""
        if isinstance(error, ProviderError):
            failure = error
        elif reply := self._reply_in(error):
            failure = reply.classify()
        else:
            failure = _without_reply(error)
        failure.args = (self._one_safe_line(str(failure)),)
        return failure

    def outcome(self, read: Callable[[T], Reply], item: T) -> Reply | ProviderError:
        """Read one item of a batch. An error is returned, not raised, so that the other items are kept."""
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
                raise Denied(str(self.translate(reply))) from None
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
            if key and len(key) >= _MIN_KEY_LENGTH:
                message = message.replace(key, "[key]")
        line = " ".join(message.split())
        return line if len(line) <= _MAX_MESSAGE_LENGTH else line[: _MAX_MESSAGE_LENGTH - 1] + "…"


def checked_url(url: str) -> str:
    """Return the URL, or raise `Denied` if it is malformed. An SDK would take that for an outage."""
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isprintable():
            return url
    raise Denied("The base URL must have the form http(s)://host[:port][/path]")


def causes(error: BaseException) -> list[BaseException]:
    """Return the error, followed by the errors that led to it."""
    chain = [error]
    while (cause := chain[-1].__cause__ or chain[-1].__context__) and cause not in chain:
        chain.append(cause)
    return chain


def _without_reply(error: Exception) -> ProviderError:
    chain = causes(error)
    for cause in chain:
        names = {f"{kind.__module__.partition('.')[0]}.{kind.__name__}" for kind in type(cause).__mro__}
        if names & _NEVER_SENT:
            return Unavailable(f"Could not connect: {cause}", reached_server=False)
    explained = [cause for cause in chain if str(cause) and not isinstance(cause, StopIteration)]
    root = explained[-1] if explained else error
    return Unavailable(f"No readable reply ({type(root).__name__}: {root})", maybe_billed=True)
