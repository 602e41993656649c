"""Serve one page on loopback, and accept feedback from that page alone. It never serves a file."""

import json
import os
import secrets
import sys
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Protocol

from pydantic import ValidationError

from skillbench.core.errors import InputError, Problem
from skillbench.workspace.feedback import Feedback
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


class SaveRequest(Frozen):
    """The edits that a page asks the server to save."""

    key: str
    """Says which result folder they are about."""
    edits: Feedback


class App(Protocol):
    """What a server shows."""

    def page(self, *, served: bool) -> str:
        """Return the page's HTML."""

    def save(self, request: SaveRequest) -> Feedback:
        """Save a page's edits, and return all the feedback that their folder then holds."""


class Server(ThreadingTCPServer):
    """Serves an app under a secret token, since every user of the machine can reach its port."""

    daemon_threads = True
    allow_reuse_address = os.name != "nt"  # On Windows, this would take over a port that is in use.

    def __init__(self, app: App, port: int) -> None:
        super().__init__((LOOPBACK, port), _Handler)
        self.app = app
        self.token = secrets.token_urlsafe(24)

    @property
    def url(self) -> str:
        """The page's address, which holds the token."""
        return f"http://{LOOPBACK}:{self.server_address[1]}/{self.token}/"

    def handle_error(self, *request: object) -> None:
        """Print a traceback, unless the browser only closed the connection."""
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(*request)  # type: ignore[arg-type]


def listen(app: App, port: int) -> Server:
    """Open a server on the first free port from `port` up. With 0, the system chooses the port."""
    for candidate in range(max(port, 0), min(port + PORTS_TO_TRY, LAST_PORT + 1)):
        try:
            return Server(app, candidate)
        except OSError:
            continue
    raise InputError(Problem(f"No port is free from {port} up.", "Choose another with --port."))


class _Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = 30

    def do_GET(self) -> None:
        if refusal := self._refusal("", origin_needed=False):
            return self._reply(refusal, "Open the whole address that `skillbench view` printed.")
        try:
            return self._reply(HTTPStatus.OK, self.server.app.page(served=True), "text/html")
        except (InputError, OSError) as error:
            return self._reply(HTTPStatus.CONFLICT, str(error))

    def do_POST(self) -> None:
        if refusal := self._refusal("feedback", origin_needed=True):
            return self._reply(refusal)
        length = self.headers.get("Content-Length", "")
        if not length.isdecimal():
            return self._reply(HTTPStatus.LENGTH_REQUIRED)
        if float(length) > MAX_REQUEST_BYTES:
            return self._reply(HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
        try:
            saved = self.server.app.save(SaveRequest.model_validate_json(self.rfile.read(int(length))))
        except ValidationError:
            return self._reply(HTTPStatus.BAD_REQUEST)
        except (InputError, OSError) as error:
            return self._reply(HTTPStatus.CONFLICT, str(error))
        return self._reply(HTTPStatus.OK, json.dumps(saved.for_page()), "application/json")

    def _refusal(self, path: str, *, origin_needed: bool) -> HTTPStatus | None:
        """Return the status with which to refuse this request, or None if it is our page's, for `path`."""
        token, _, requested = self.path.removeprefix("/").partition("/")
        has_token = secrets.compare_digest(token.encode(), self.server.token.encode())
        if not has_token or self._is_cross_site(origin_needed=origin_needed):
            return HTTPStatus.FORBIDDEN
        return None if requested == path else HTTPStatus.NOT_FOUND

    def _is_cross_site(self, *, origin_needed: bool) -> bool:
        """Return whether another site sent this request, or reached loopback under a host name of its own."""
        host = self.headers.get("Host", "")
        origin = self.headers.get("Origin")
        # The port is not checked, so that the page works through a tunnel.
        if host.partition(":")[0] not in (LOOPBACK, "localhost"):
            return True
        return origin != f"http://{host}" if origin else origin_needed

    def _reply(self, status: HTTPStatus, text: str = "", kind: str = "text/plain") -> None:
        body = (text or status.phrase).encode(errors="replace")
        self.send_response(status)
        content = {"Content-Type": f"{kind}; charset=utf-8", "Content-Length": str(len(body))}
        for name, value in (HEADERS | content).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *message: object, **named: object) -> None:
        """Log nothing, so that requests do not clutter the terminal."""
