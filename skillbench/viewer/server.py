"""Serves one page on loopback, and takes feedback from that page alone. No path in a request names a file."""

import os
import sys
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Protocol

from pydantic import ValidationError

from skillbench.core.errors import InputError, Problem
from skillbench.workspace.feedback import Edit
from skillbench_providers.types import Frozen

LOOPBACK = "127.0.0.1"
PORTS_TO_TRY = 100
LAST_PORT = 65_535
MAX_REQUEST_BYTES = 1_000_000
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",  # The page holds the rest of its policy.
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Letter(Frozen):
    """What the page sends."""

    notebook: str
    """Says which feedback.json is meant."""
    edit: Edit


class Site(Protocol):
    def page(self, *, served: bool) -> str: ...

    def receive(self, letter: Letter) -> None: ...


class Server(ThreadingTCPServer):
    daemon_threads = True
    allow_reuse_address = os.name != "nt"  # On Windows it would take a port that is in use.

    def __init__(self, site: Site, port: int) -> None:
        super().__init__((LOOPBACK, port), _Handler)
        self.site = site

    @property
    def url(self) -> str:
        return f"http://{LOOPBACK}:{self.server_address[1]}/"

    def handle_error(self, *request: object) -> None:
        """A tab that was closed midway is not worth a traceback."""
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(*request)  # type: ignore[arg-type]


def listen(site: Site, port: int) -> Server:
    """On the first free port from `port` up. With 0, the system chooses."""
    for candidate in range(max(port, 0), min(port + PORTS_TO_TRY, LAST_PORT + 1)):
        try:
            return Server(site, candidate)
        except OSError:
            continue
    raise InputError(Problem(f"No port is free from {port} up.", "Choose another with --port."))


class _Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = 30

    def do_GET(self) -> None:
        if refusal := self._refusal("/", origin_needed=False):
            return self._reply(refusal)
        try:
            return self._reply(HTTPStatus.OK, self.server.site.page(served=True), "text/html")
        except (InputError, OSError) as error:
            return self._reply(HTTPStatus.CONFLICT, str(error))

    def do_POST(self) -> None:
        if refusal := self._refusal("/feedback", origin_needed=True):
            return self._reply(refusal)
        length = self.headers.get("Content-Length", "")
        if not length.isdecimal():
            return self._reply(HTTPStatus.LENGTH_REQUIRED)
        if float(length) > MAX_REQUEST_BYTES:
            return self._reply(HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
        try:
            self.server.site.receive(Letter.model_validate_json(self.rfile.read(int(length))))
        except ValidationError:
            return self._reply(HTTPStatus.BAD_REQUEST)
        except (InputError, OSError) as error:
            return self._reply(HTTPStatus.CONFLICT, str(error))
        return self._reply(HTTPStatus.OK)

    def _refusal(self, path: str, *, origin_needed: bool) -> HTTPStatus | None:
        """Another site can reach loopback under a name of its own (Host), or post to it from afar (Origin).

        The port is not checked, so that the page works through a tunnel.
        """
        host, origin = self.headers.get("Host", ""), self.headers.get("Origin")
        foreign = origin != f"http://{host}" if origin else origin_needed
        if host.partition(":")[0] not in (LOOPBACK, "localhost") or foreign:
            return HTTPStatus.FORBIDDEN
        return None if self.path == path else HTTPStatus.NOT_FOUND

    def _reply(self, status: HTTPStatus, text: str = "", kind: str = "text/plain") -> None:
        body = (text or status.phrase).encode(errors="replace")
        self.send_response(status)
        content = {"Content-Type": f"{kind}; charset=utf-8", "Content-Length": str(len(body))}
        for name, value in (HEADERS | content).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *message: object, **named: object) -> None:
        """The terminal belongs to the command line."""
