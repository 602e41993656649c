"""The adapter for Ollama's native API. Its compatible API cannot set the context, and cuts long skills."""

import json
import os
import re
from collections.abc import AsyncIterator
from typing import Any
from urllib.parse import urlsplit

import httpx

from skillbench_providers.adapters import sockets
from skillbench_providers.adapters.encoding import (
    given,
    in_base64,
    is_pdf,
    tool_arguments,
    versioned,
    with_types,
)
from skillbench_providers.adapters.failures import ErrorReply, unfinished
from skillbench_providers.adapters.translation import ErrorTranslator, checked_url
from skillbench_providers.errors import Denied, Rejected
from skillbench_providers.types import (
    Endpoint,
    JsonObject,
    Limits,
    Message,
    Reply,
    Request,
    Stop,
    Tool,
    ToolCall,
    ToolResults,
    Usage,
    UserMessage,
)

_MIN_CONTEXT = 8192
# Ollama cannot count tokens for us, so these err towards too many.
_BYTES_PER_TOKEN = 3
_TOKENS_PER_IMAGE = 2000
_STOPS: dict[str, Stop] = {"stop": "done", "length": "cut"}
# Ollama reports these as errors, but the model caused them. Retrying would hide its failures.
_STOPS_BY_ERROR: dict[str, Stop] = {"token repeat limit": "cut", "error parsing tool call": "garbled"}


class Ollama:
    """Calls Ollama with a context that is large enough for the request."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._url = checked_url(_address(endpoint.base_url or os.environ.get("OLLAMA_HOST", "")))
        self._errors = ErrorTranslator(lambda error: None, keys=[endpoint.api_key])
        self._http = httpx.AsyncClient(
            base_url=self._url,
            headers={b"Authorization": f"Bearer {endpoint.api_key}".encode()} if endpoint.api_key else None,
            timeout=httpx.Timeout(None, connect=sockets.CONNECT_SECONDS),
            event_hooks={"request": [_ask_for_keep_alive]},
            # A proxy cannot reach this machine's loopback.
            trust_env=urlsplit(self._url).hostname not in ("localhost", "127.0.0.1", "::1"),
        )
        self._windows: dict[str, int | None] = {}
        self._contexts: dict[str, int] = {}

    async def complete(self, request: Request) -> Reply:
        if any(map(is_pdf, request.attachments)):
            raise Rejected("Ollama cannot read a PDF")
        with self._errors.translating():
            context = self._context_for(request, await self._window(request.model))
            digest = await self._digest(request.model)
            try:
                reply = await self._chat(request, context)
            except ErrorReply as error:
                stops = [stop for reason, stop in _STOPS_BY_ERROR.items() if reason in error.reason]
                if not stops:
                    raise
                reply = Reply(text="", stop=stops[0])
            return reply.model_copy(update={"model": versioned(reply.model or request.model, digest)})

    async def _digest(self, model: str) -> str | None:
        """Return the digest behind a tag. It is read for each call, since a pull can change it."""
        response = await self._http.get("/api/tags")
        if response.is_client_error:
            return None  # A gateway may not have this route.
        await _raise_for_error(response)
        names = {model.lower(), f"{model.lower()}:latest"}
        installed = response.json().get("models") or ()
        return next((entry["digest"] for entry in installed if entry["name"].lower() in names), None)

    async def _chat(self, request: Request, context: int) -> Reply:
        chunks: list[JsonObject] = []
        async with self._http.stream("POST", "/api/chat", json=_body(request, context)) as response:
            await _raise_for_error(response)
            async for line in _lines(response):
                if request.on_begin and not chunks:
                    request.on_begin()
                chunks.append(json.loads(line))
        if not request.on_begin and chunks and chunks[-1].get("done") is False:
            # The reply came whole, so nothing broke: Ollama stopped a model that was repeating itself.
            chunks[-1] |= {"done": True, "done_reason": "length"}
        return _reply(chunks, context)

    async def check(self, model: str) -> Limits:
        return Limits(await self._errors.look_up(model, lambda: self._window_or_advice(model)))

    async def aclose(self) -> None:
        await self._http.aclose()

    async def _window_or_advice(self, model: str) -> int | None:
        try:
            return await self._window(model)
        except httpx.ConnectError:
            host = urlsplit(self._url).netloc.rpartition("@")[2]
            raise Denied(f"Ollama is not running at {host}. Run: ollama serve") from None
        except ErrorReply as reply:
            if reply.status == 404 and model in reply.reason:
                raise Denied(f"Ollama does not have {model}. Run: ollama pull {model}") from None
            raise

    async def _window(self, model: str) -> int | None:
        """Return the longest context that the model can have."""
        if model not in self._windows:
            response = await self._http.post("/api/show", json={"model": model})
            await _raise_for_error(response)
            info = response.json().get("model_info") or {}
            self._windows[model] = info.get(f"{info.get('general.architecture')}.context_length")
        return self._windows[model]

    def _context_for(self, request: Request, window: int | None) -> int:
        """Choose the context size. It only grows, and by doubling, since each change reloads the model."""
        prompt = len(request.text.encode()) // _BYTES_PER_TOKEN + _TOKENS_PER_IMAGE * len(request.attachments)
        if window and prompt >= window:
            raise Rejected(f"The request has up to {prompt:,} tokens, and {request.model} holds {window:,}")
        context = self._contexts.get(request.model, _MIN_CONTEXT)
        while context < prompt + request.max_tokens:
            context *= 2
        self._contexts[request.model] = context
        return min(context, window or context)


def _address(host: str) -> str:
    """Read OLLAMA_HOST as Ollama does: any part may be missing, and 0.0.0.0 means this machine."""
    host = re.sub(r"\b0\.0\.0\.0\b", "127.0.0.1", host.strip())
    if "://" in host:
        return host
    address, slash, path = host.partition("/")
    if address[:1] in ("", ":"):
        address = f"127.0.0.1{address}"
    has_port = ":" in address.rpartition("]")[2]
    return f"http://{address}{'' if has_port else ':11434'}{slash}{path}"


async def _ask_for_keep_alive(request: httpx.Request) -> None:
    """Turn keep-alive on as a request connects. A transport of our own would ignore the proxy variables."""

    async def trace(event: str, info: dict[str, Any]) -> None:
        if event == "connection.connect_tcp.complete":
            sockets.enable_keep_alive(info["return_value"].get_extra_info("socket"))

    request.extensions["trace"] = trace


async def _raise_for_error(response: httpx.Response) -> None:
    if not response.is_success:
        await response.aread()
        raise ErrorReply(response.status_code, response.text, response.headers)


async def _lines(response: httpx.Response) -> AsyncIterator[bytes]:
    """Yield the lines of a response. `aiter_lines` would also split at Unicode line breaks in JSON."""
    rest = b""
    async for data in response.aiter_bytes():
        *lines, rest = (rest + data).split(b"\n")
        for line in filter(None, lines):
            yield line
    if rest:
        yield rest


def _body(request: Request, context: int) -> JsonObject:
    messages: list[JsonObject] = [{"role": "system", "content": request.system}] if request.system else []
    for message in request.messages:
        messages += _messages(message)
    return given(
        model=request.model,
        messages=messages,
        stream=request.on_begin is not None,
        tools=[_tool(tool) for tool in request.tools],
        format=request.json_schema,
        think=False if request.effort == "none" else request.effort,
        options={"num_ctx": context, "num_predict": request.max_tokens},
        # If the context overflows after all, fail or stop. By default it drops the oldest tokens.
        truncate=False,
        shift=False,
    )


def _tool(tool: Tool) -> JsonObject:
    return {"type": "function", "function": tool.model_dump() | {"parameters": with_types(tool.parameters)}}


def _messages(message: Message) -> list[JsonObject]:
    match message:
        case UserMessage():
            # A message has one text and a list of images, so a labelled image needs a message of its own.
            labelled = [
                given(role="user", content=image.label, images=[in_base64(image)])
                for image in message.attachments
                if image.label
            ]
            others = [in_base64(image) for image in message.attachments if not image.label]
            return [*labelled, given(role="user", content=message.text, images=others)]
        case Reply():
            return [message.turn or {"role": "assistant", "content": message.text}]
        case ToolResults():
            return [
                {"role": "tool", "tool_name": result.call.name, "content": result.text}
                for result in message.results
            ]


def _reply(chunks: list[JsonObject], context: int) -> Reply:
    """Read a reply from its chunks. One that was not streamed is a single chunk."""
    last = chunks[-1] if chunks else {}
    if last.get("error"):
        raise ErrorReply(200, last)
    if not last.get("done"):
        raise unfinished()
    pieces = [chunk.get("message") or {} for chunk in chunks]
    text = "".join(piece.get("content") or "" for piece in pieces)
    thinking = "".join(piece.get("thinking") or "" for piece in pieces)
    stop = _STOPS.get(last.get("done_reason", "stop"), "garbled")
    usage = _usage(last)
    if usage and usage.input_tokens + usage.output_tokens >= context:
        stop = "cut"  # An older server ignores `truncate` and `shift`.
    calls = [call for piece in pieces for call in piece.get("tool_calls") or () if stop == "done"]
    return Reply(
        text=text,
        stop="tool" if calls else stop,
        usage=usage,
        model=last.get("model"),
        tool_calls=tuple(_tool_call(call, number) for number, call in enumerate(calls)),
        turn=given(role="assistant", content=text, thinking=thinking, tool_calls=calls) if calls else None,
    )


def _tool_call(call: JsonObject, number: int) -> ToolCall:
    name = call["function"]["name"]
    arguments = tool_arguments(call["function"].get("arguments"))
    return ToolCall(id=call.get("id") or f"call_{number}", name=name, arguments=arguments)


def _usage(last: JsonObject) -> Usage | None:
    if "prompt_eval_count" not in last:
        return None
    return Usage(input_tokens=last["prompt_eval_count"], output_tokens=last.get("eval_count", 0))
