"""The server's life, its controls and its records."""

import asyncio
import inspect
import json
import socket
import threading
import time
from contextlib import contextmanager
from dataclasses import replace

from aiohttp import web

from .anthropic import AnthropicWire
from .billing import CHARACTERS_PER_TOKEN, PRICES, Price, bill, count_tokens, quote
from .chat import ChatWire
from .gemini import GeminiWire
from .ollama import OllamaWire
from .responses import ResponsesWire
from .script import Fault, Say
from .wire import Answer

KEYS = {
    "ANTHROPIC_API_KEY": "stand-in-anthropic-key",
    "OPENAI_API_KEY": "stand-in-openai-key",
    "GEMINI_API_KEY": "stand-in-gemini-key",
}
PATIENCE_SECONDS = 30


class StandIn:
    """Serves every format on one loopback port, from a thread of its own."""

    def __init__(self, brain=lambda call: "OK"):
        self.brain = brain
        """Call -> str, Say or Fault. May be async. What it raises is raised again on leaving the `with`."""
        self.prices = dict(PRICES)
        self.valid_keys = set(KEYS.values())
        """None accepts any key."""
        self.unknown_models = set()
        self.retired_models = set()
        self.deprecated_models = set()
        self.closed_models = set()
        """Models that can be looked up, but that this account cannot call."""
        self.digests = {}
        """The digest behind each of Ollama's tags."""
        self.look_up_fault = None
        self.context_window = 200_000
        self.listed_models = []
        """The entries of a compatible server's list of models."""
        self.output_limit = None
        self.capabilities = {}
        """Laid over what Anthropic's look-up tells."""
        self.requests_per_second = None
        """For each model."""
        self.clock = time.monotonic
        """What that rate is measured by."""
        self.reply_headers = {}
        self.states_cost = False
        """Whether Chat Completions replies carry `usage.cost`, as OpenRouter's do."""
        self.batches_ready = True
        self.confirms_batches = True
        """False holds back the answer to a submission."""
        self.submit_faults = []
        """What the next submissions are answered with, though their batches are accepted."""
        self.lists_batches = True
        self.poll_fault = None
        self.batch_queue = None
        """How many requests OpenAI's unfinished batches may hold between them."""
        self.batch_failure = None
        """Why Gemini's batches fail whole."""

        self.requests = []
        """Every HTTP request, as "METHOD /path"."""
        self.calls = []
        """Every well-formed model call, even one turned away before the brain saw it."""
        self.ledger = []
        """A call is billed when it arrives, and a batch when it is submitted."""
        self.batches = []
        self.throttled = 0
        self.peak_in_flight = 0
        self.cache = set()

        self._in_flight = 0
        self._allowances = {}
        self._long_strings = {}
        self._brain_errors = []

    @property
    def billed_usd(self):
        return sum(entry.usd for entry in self.ledger)

    @property
    def env(self):
        return KEYS | {
            "ANTHROPIC_BASE_URL": self.url,
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "GOOGLE_GEMINI_BASE_URL": self.url,
            "OLLAMA_HOST": self.url,
            # litellm's names for the same.
            "ANTHROPIC_API_BASE": self.url,
            "OPENAI_API_BASE": f"{self.url}/v1",
            "GEMINI_API_BASE": f"{self.url}/v1beta",
        }

    async def wait_until(self, condition):
        """For a brain that holds its reply. A condition that never comes true fails the test."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition() and not self._brain_errors:
            if time.monotonic() > deadline:
                self._brain_errors.append(TimeoutError("What a reply waited for never happened"))
            await asyncio.sleep(0.005)

    async def perform(self, coroutine):
        """Run a coroutine in the server's thread. Like a request, it goes on when its caller gives up."""
        return await asyncio.shield(
            asyncio.wrap_future(asyncio.run_coroutine_threadsafe(coroutine, self._loop))
        )

    def __enter__(self):
        listener = socket.create_server(("127.0.0.1", 0), backlog=2048)
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        self._loop = asyncio.new_event_loop()
        self._stop = asyncio.Event()
        self._thread = threading.Thread(target=self._run, args=(listener, self._app()), daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *exception):
        self._loop.call_soon_threadsafe(self._stop.set)
        self._thread.join()
        if self._brain_errors:
            raise self._brain_errors[0]

    def _run(self, listener, app):
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._serve(listener, app))

    async def _serve(self, listener, app):
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.01)
        await runner.setup()
        await web.SockSite(runner, listener, backlog=2048).start()
        await self._stop.wait()
        await runner.cleanup()

    def _app(self):
        anthropic, gemini, chat = AnthropicWire(self), GeminiWire(self), ChatWire(self)
        responses = ResponsesWire(self)

        @web.middleware
        async def record(request, handler):
            self.requests.append(f"{request.method} {request.path}")
            return await handler(request)

        async def look_up(request):
            """Three APIs share this path, so their headers tell them apart."""
            headers = request.headers
            wire = anthropic if "anthropic-version" in headers else gemini if gemini.key(headers) else chat
            return wire.look_up(request, request.match_info["model"])

        async def list_batches(request):
            wire = gemini if gemini.key(request.headers) else responses
            return await wire.guarded(wire.list_batches)(request)

        app = web.Application(middlewares=[record], client_max_size=256 * 2**20)
        for wire in (anthropic, gemini, chat, responses, OllamaWire(self)):
            app.add_routes(wire.routes())
        app.router.add_get("/{version:v1|v1beta}/batches", list_batches)
        app.router.add_get("/v1/models", chat.list_models)
        app.router.add_get("/{version:v1|v1beta}/models/{model:.+}", look_up)
        return app

    # The rest is for the wires.

    def parse(self, data):
        """Read JSON, keeping one copy of each long string: thousands of calls carry the same skill."""

        def shared(value):
            is_long = isinstance(value, str) and len(value) > 500
            return self._long_strings.setdefault(value, value) if is_long else value

        return json.loads(data, object_pairs_hook=lambda pairs: {key: shared(value) for key, value in pairs})

    def throttle(self, model):
        """A token bucket that holds one second's requests."""
        if (rate := self.requests_per_second) is None:
            return None
        now, capacity = self.clock(), max(rate, 1)
        left, then = self._allowances.get(model, (capacity, now))
        left = min(capacity, left + (now - then) * rate)
        if left < 1:
            self.throttled += 1
            return Fault("throttled", retry_after=1)
        self._allowances[model] = (left - 1, now)
        return None

    @contextmanager
    def in_flight(self):
        self._in_flight += 1
        self.peak_in_flight = max(self.peak_in_flight, self._in_flight)
        try:
            yield
        finally:
            self._in_flight -= 1

    async def think(self, call, segments):
        """Ask the brain, and bill what it says."""
        price = self.prices.get(call.model, Price())
        quoted = quote(call, segments, price, self.cache)
        try:
            said = self.brain(call)
            said = await said if inspect.isawaitable(said) else said
            if isinstance(said, Fault):
                return said
            say = _within_limit(Say(said) if isinstance(said, str) else said, call.max_tokens)
        except Exception as error:
            self._brain_errors.append(error)
            return Fault("bad_request")
        entry = bill(call, quoted, say.output_tokens, say.reasoning_tokens, price)
        self.ledger.append(entry)
        return Answer(say, entry, len(self.ledger), quoted.prefixes)


def _within_limit(say, limit):
    tokens = say.output_tokens
    if tokens is None:
        written = say.text + "".join(name + json.dumps(arguments) for name, arguments in say.tool_calls)
        tokens = count_tokens(written) + say.reasoning_tokens
    if limit is None or tokens <= limit:
        return replace(say, output_tokens=tokens)
    reasoning = min(say.reasoning_tokens, limit)
    text = say.text[: (limit - reasoning) * CHARACTERS_PER_TOKEN]
    return replace(say, text=text, stop="cut", output_tokens=limit, reasoning_tokens=reasoning)
