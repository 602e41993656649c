"""A provider that hands Claude's live calls straight to the stand-in, for tests that are not about the wire.

The adapter still writes each body and reads each reply, and the stand-in still checks, records and bills
each call. Only the SDK and HTTP between them are left out. Look-ups and batches keep both.
"""

import asyncio
import json

from skillbench_providers.adapters.failures import ErrorReply, unfinished
from skillbench_providers.adapters.headers import pause_seconds
from tests.standin import Fault
from tests.standin.anthropic import AnthropicWire
from tests.standin.reading import Invalid


def skip_http(server, monkeypatch):
    """Make the calls that would go to this server in process, until the test ends."""
    # The SDK takes over a second to import, which a run of other tests need not wait for.
    from skillbench_providers.adapters import anthropic

    class InProcess(anthropic.Anthropic):
        async def complete(self, request):
            if str(self._client.base_url).rstrip("/") != server.url:
                return await super().complete(request)
            loop = asyncio.get_running_loop()

            def on_begin():
                if request.on_begin and not loop.is_closed():
                    loop.call_soon_threadsafe(request.on_begin)

            body = anthropic._body(request) | ({"stream": True} if request.on_begin else {})
            with self._errors.translating():
                data = json.dumps(body, ensure_ascii=False).encode()
                message = await server.perform(_answer(server, self._client.auth_headers, data, on_begin))
                return anthropic._reply(json.loads(message), pause_seconds(server.reply_headers))

    monkeypatch.setattr(anthropic, "Anthropic", InProcess)


async def _answer(server, headers, data, on_begin):
    """Return the reply as JSON, or raise the error that the adapter would have met."""
    wire = AnthropicWire(server)
    try:
        call, segments = wire.understand(headers, server.parse(data))
    except Invalid as complaint:
        raise _error(wire, Fault("bad_request", message=str(complaint)), "") from None
    if fault := wire.admit(call):
        raise _error(wire, fault, call.model)
    with server.in_flight():
        outcome = await server.think(call, segments)
        if isinstance(outcome, Fault):
            raise _error(wire, outcome, call.model)
        await wire.begin(outcome)
        on_begin()
        await wire.finish(outcome)
        return json.dumps(wire.reply(outcome))


def _error(wire, fault, model):
    if fault.kind == "error_in_200":
        _, body = wire.error(Fault("overloaded"), model)
        return ErrorReply(200, body)
    if fault.kind in ("dropped", "stream_ends_early", "empty_200"):
        return unfinished()
    response = wire.fail(fault, model)
    return ErrorReply(response.status, response.text, response.headers)
