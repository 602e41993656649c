"""Time-outs and TCP keep-alive for the adapters' connections.

A call that is not streamed is silent until its answer is whole, and routers drop a connection that has
been idle for a few minutes. Keep-alive probes prevent that, and reveal a connection that has died.
"""

import socket
from functools import partial
from typing import Any, TypeVar

import aiohttp

Client = TypeVar("Client")

CONNECT_SECONDS = 20.0
STREAM_IDLE_SECONDS = 300.0
"""A stream that sends nothing for this long has stalled."""

# Each system has only some of these options: macOS calls the first one TCP_KEEPALIVE.
_PROBE_OPTIONS = {"TCP_KEEPIDLE": 30, "TCP_KEEPALIVE": 30, "TCP_KEEPINTVL": 15, "TCP_KEEPCNT": 6}
_UNUSED_CONNECTION_SECONDS = 5


def enable_keep_alive(connection: socket.socket) -> None:
    """Have the system probe a connection whenever it is idle."""
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    for name, value in _PROBE_OPTIONS.items():
        if hasattr(socket, name):
            connection.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)


def keep_alive_session(ssl: Any = True, **options: Any) -> aiohttp.ClientSession:
    """Return an aiohttp session whose connections have keep-alive on."""
    connector = aiohttp.TCPConnector(
        limit=0, keepalive_timeout=_UNUSED_CONNECTION_SECONDS, ssl=ssl, socket_factory=_new_socket
    )
    return aiohttp.ClientSession(connector=connector, **options)


def with_keep_alive(client: Client) -> Client:
    """Turn keep-alive on in the `DefaultAioHttpClient` of Anthropic's or OpenAI's SDK, and return it."""
    # Passing a transport of our own would make the client ignore the proxy variables.
    fields = vars(client)
    for transport in filter(None, [fields["_transport"], *fields["_mounts"].values()]):
        transport.client = partial(keep_alive_session, transport.ssl_context)
    return client


def _new_socket(address: aiohttp.AddrInfoType) -> socket.socket:
    family, kind, protocol, *_ = address
    connection = socket.socket(family, kind, protocol)
    enable_keep_alive(connection)
    return connection
