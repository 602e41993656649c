"""The HTTP side of a call, the same for every format. A subclass supplies the shapes."""

import asyncio
import json
from dataclasses import dataclass, field
from datetime import UTC, datetime

from aiohttp import web

from .billing import Entry
from .reading import Invalid, require
from .script import Call, Fault, Say

SIGNATURE = "c2lnbmVk"
"""Goes out with each turn of tool calls, which is refused if it comes back without it."""


@dataclass(frozen=True)
class Answer:
    say: Say
    billed: Entry
    number: int
    prefixes: list[int]

    @property
    def model(self):
        return self.say.served or self.billed.call.model

    @property
    def stop(self):
        return "tool" if self.say.tool_calls and self.say.stop == "done" else self.say.stop

    @property
    def tool_calls(self):
        """Each as (id, name, arguments)."""
        return [(f"call_{self.number}_{i}", *call) for i, call in enumerate(self.say.tool_calls)]


@dataclass(frozen=True)
class Batch:
    id: str
    calls: dict[str, Call] = field(repr=False)
    outcomes: dict[str, Answer | Fault] = field(repr=False)
    label: object = None
    created: datetime = field(default_factory=lambda: datetime.now(UTC))


def halves(text):
    return [text[: len(text) // 2], text[len(text) // 2 :]]


class Wire:
    name: str
    keyless = False
    """Whether it serves a request with no key at all, as local servers do."""
    stream_type = "text/event-stream"
    opening = 2
    """How many of a stream's events it takes to carry the first token."""

    def __init__(self, server):
        self.server = server

    def routes(self):
        raise NotImplementedError

    def read(self, body):
        """A `Reading` of the request, or `Invalid`."""
        raise NotImplementedError

    def reply(self, answer):
        raise NotImplementedError

    def events(self, answer):
        """The reply as a stream."""
        raise NotImplementedError

    def error(self, fault, model, message=None):
        """The status and the body."""
        raise NotImplementedError

    def describe(self, model):
        raise NotImplementedError

    def error_event(self, error):
        return error

    def empty(self):
        return {}

    def encode(self, event):
        name = f"event: {event['type']}\n" if "type" in event else ""
        return f"{name}data: {event if isinstance(event, str) else json.dumps(event)}\n\n"

    def key(self, headers):
        return headers.get("authorization", "").removeprefix("Bearer ")

    def denial(self, headers, model=None):
        key, valid = self.key(headers), self.server.valid_keys
        if not (self.keyless if not key else valid is None or key in valid):
            return Fault("bad_key")
        return Fault("unknown_model") if model in self.server.unknown_models else None

    def fail(self, fault, model="", message=None):
        status, body = self.error(fault, model, message or fault.message)
        headers = {} if fault.retry_after is None else {"retry-after": f"{fault.retry_after:g}"}
        return web.json_response(body, status=status, headers=headers)

    def guarded(self, handler):
        """Check the key and the request's shape on a route that is not itself a model call."""

        async def guard(request):
            polling = request.method == "GET" and "/batches/" in request.path
            if fault := self.denial(request.headers) or (polling and self.server.poll_fault):
                return self.fail(fault)
            try:
                return await handler(request)
            except Invalid as complaint:
                return self.fail(Fault("bad_request"), message=str(complaint))

        return guard

    def look_up(self, request, model):
        if fault := self.denial(request.headers, model) or self.server.look_up_fault:
            return self.fail(fault, model)
        return web.json_response(self.describe(model))

    def understand(self, headers, body, batch=False):
        try:
            reading = self.read(body)
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise Invalid(f"Malformed request: {error!r}") from error
        require(not reading.unanswered, f"No result for the tool calls {reading.unanswered}")
        require(not (batch and reading.stream), "A batch cannot stream")
        limit = self.server.output_limit
        require(not limit or (reading.max_tokens or 0) <= limit, f"This model writes at most {limit} tokens")
        call = Call(
            wire=self.name,
            model=reading.model,
            system="\n".join(reading.systems),
            prompt=next((text for role, text in reading.turns if role == "user"), ""),
            turns=reading.turns,
            schema=reading.schema,
            tools=reading.tools,
            tool_results=reading.tool_results,
            attachments=reading.attachments,
            max_tokens=reading.max_tokens,
            effort=reading.effort,
            batch=batch,
            stream=reading.stream,
            headers={name.lower(): value for name, value in headers.items()},
            body=body,
        )
        return call, reading.segments

    def admit(self, call):
        """Record a call, and return the fault that turns it away, if any does."""
        self.server.calls.append(call)
        if call.model in self.server.closed_models:
            return Fault("unknown_model")
        return self.denial(call.headers, call.model) or self.server.throttle(call.model)

    async def complete(self, request, **from_url):
        try:
            body = self.server.parse(await request.read()) | from_url
            call, segments = self.understand(request.headers, body)
        except Invalid as complaint:
            return self.fail(Fault("bad_request"), message=str(complaint))
        if fault := self.admit(call):
            return self.fail(fault, call.model)
        with self.server.in_flight():
            outcome = await self.server.think(call, segments)
            if isinstance(outcome, Fault):
                return self._misbehave(request, call, outcome)
            return await self._say(request, call, outcome)

    async def start_batch(self, request, prefix, bodies, label=None):
        """All its items start at once, so none reads what another writes to the cache."""
        items = {key: self.understand(request.headers, body, batch=True) for key, body in bodies}
        require(len(items) == len(bodies) > 0, "A batch needs requests, each with an id of its own")
        calls = {key: call for key, (call, _) in items.items()}
        self.server.calls.extend(calls.values())
        outcomes = {
            key: self.denial(request.headers, call.model) or await self.server.think(call, segments)
            for key, (call, segments) in items.items()
        }
        for outcome in outcomes.values():
            if isinstance(outcome, Answer):
                self.server.cache.update(outcome.prefixes)
        # The real APIs promise no order.
        batch = Batch(f"{prefix}{len(self.server.batches)}", calls, dict(reversed(outcomes.items())), label)
        self.server.batches.append(batch)
        return batch

    async def confirm_batch(self, confirmation):
        """Answer the submission of a batch that has been accepted and billed."""
        await self.server.wait_until(lambda: self.server.confirms_batches)
        return self.fail(self.server.submit_faults.pop()) if self.server.submit_faults else confirmation

    def own_batches(self, prefix):
        """This format's batches, newest first."""
        if not self.server.lists_batches:
            raise web.HTTPNotFound
        return [batch for batch in reversed(self.server.batches) if batch.id.startswith(prefix)]

    def find_batch(self, batch_id):
        for batch in self.server.batches:
            if batch.id == batch_id:
                return batch
        raise web.HTTPNotFound(text="No such batch")

    async def _say(self, request, call, answer):
        await self.begin(answer)
        if not call.stream:
            await self.finish(answer)
            return web.json_response(self.reply(answer), headers=self.server.reply_headers)
        response = web.StreamResponse(headers={"content-type": self.stream_type, **self.server.reply_headers})
        events = self.events(answer)
        try:
            await response.prepare(request)
            await response.write(self._encoded(events[: self.opening]))
            await self.finish(answer)
            await response.write(self._encoded(events[self.opening :]))
        except ConnectionError:
            pass  # The client has left, and is billed all the same.
        return response

    async def begin(self, answer):
        """Wait for the first token, from which on other calls can read the cache."""
        await asyncio.sleep(answer.say.first_token_seconds)
        self.server.cache.update(answer.prefixes)

    async def finish(self, answer):
        """Wait for the last token."""
        await asyncio.sleep(answer.say.seconds)
        await self.server.wait_until(answer.say.until)

    def _misbehave(self, request, call, fault):
        unfinished = Answer(Say("The answer is"), Entry(call, 1, 1, 0, 0, 0, 0), 0, [])
        _, error = self.error(Fault("overloaded"), call.model)
        match fault.kind, call.stream:
            case "dropped", _:
                if request.transport:
                    request.transport.abort()
                return web.Response()
            case "stream_ends_early", True:
                return self._stream(self.events(unfinished)[: self.opening])
            case "stream_ends_early", False:
                half, _ = halves(json.dumps(self.reply(unfinished)))
                return web.json_response(text=half)
            case "error_in_200", True:
                return self._stream([*self.events(unfinished)[: self.opening], self.error_event(error)])
            case "error_in_200", False:
                return web.json_response(error)
            case "empty_200", True:
                return self._stream([])
            case "empty_200", False:
                return web.json_response(self.empty())
        return self.fail(fault, call.model)

    def _stream(self, events):
        return web.Response(body=self._encoded(events), content_type=self.stream_type)

    def _encoded(self, events):
        return "".join(map(self.encode, events)).encode()
