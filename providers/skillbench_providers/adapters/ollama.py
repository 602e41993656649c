"""Ollama, through its native API: the compatible one cannot set the context, so it cuts long skills."""

import json
import os
import re
from collections.abc import AsyncIterator
from urllib.parse import urlsplit

import httpx

from skillbench_providers.adapters.encoding import given, in_base64, is_pdf, tool_arguments
from skillbench_providers.adapters.failures import ErrorReply, unfinished
from skillbench_providers.adapters.translation import CONNECT_SECONDS, ErrorTranslator, checked_url
from skillbench_providers.errors import Denied, Rejected
from skillbench_providers.types import (
    Endpoint,
    JsonObject,
    Limits,
    Message,
    Reply,
    Request,
    Stop,
    ToolCall,
    ToolResults,
    Usage,
    UserMessage,
)

_SMALLEST_CONTEXT = 8192
# Ollama cannot count tokens for us, so these err towards too many.
_BYTES_PER_TOKEN = 3
_TOKENS_PER_IMAGE = 2000
_STOPS: dict[str, Stop] = {"stop": "done", "length": "cut"}
# These are the model's doing. To draw again until it behaves would flatter it.
_STOPS_TOLD_AS_ERRORS: dict[str, Stop] = {"token repeat limit": "cut", "error parsing tool call": "garbled"}


class Ollama:
    def __init__(self, endpoint: Endpoint) -> None:
        self._url = checked_url(_address(endpoint.base_url or os.environ.get("OLLAMA_HOST", "")))
        self._errors = ErrorTranslator(lambda error: None, keys=[endpoint.api_key])
        self._http = httpx.AsyncClient(
            base_url=self._url,
            headers={b"Authorization": f"Bearer {endpoint.api_key}".encode()} if endpoint.api_key else None,
            timeout=httpx.Timeout(None, connect=CONNECT_SECONDS),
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
            try:
                return await self._chat(request, context)
            except ErrorReply as error:
                for words, stop in _STOPS_TOLD_AS_ERRORS.items():
                    if words in error.words:
                        return Reply(text="", stop=stop)
                raise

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
            if reply.status == 404 and model in reply.words:
                raise Denied(f"Ollama does not have {model}. Run: ollama pull {model}") from None
            raise

    async def _window(self, model: str) -> int | None:
        """The longest context that the model can have."""
        if model not in self._windows:
            response = await self._http.post("/api/show", json={"model": model})
            await _raise_for_error(response)
            info = response.json().get("model_info") or {}
            self._windows[model] = info.get(f"{info.get('general.architecture')}.context_length")
        return self._windows[model]

    def _context_for(self, request: Request, window: int | None) -> int:
        """Ollama reloads the model whenever this changes, so it only grows, and by doubling."""
        prompt = len(request.text.encode()) // _BYTES_PER_TOKEN + _TOKENS_PER_IMAGE * len(request.attachments)
        if window and prompt >= window:
            raise Rejected(f"The request has up to {prompt:,} tokens, and {request.model} holds {window:,}")
        context = self._contexts.get(request.model, _SMALLEST_CONTEXT)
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


async def _raise_for_error(response: httpx.Response) -> None:
    if not response.is_success:
        await response.aread()
        raise ErrorReply(response.status_code, response.text, response.headers)


async def _lines(response: httpx.Response) -> AsyncIterator[bytes]:
    """Split bytes, since httpx's own `aiter_lines` also splits at line breaks that JSON leaves unescaped."""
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
        tools=[{"type": "function", "function": tool.model_dump()} for tool in request.tools],
        format=request.json_schema,
        think=False if request.effort == "none" else request.effort,
        options={"num_ctx": context, "num_predict": request.max_tokens},
        # If the context overflows after all, fail or stop. By default it drops the oldest tokens.
        truncate=False,
        shift=False,
    )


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
    """A reply that was not streamed is one chunk."""
    last = chunks[-1] if chunks else {}
    if last.get("error"):
        raise ErrorReply(200, last)
    if not last.get("done"):
        raise unfinished()
    pieces = [chunk.get("message") or {} for chunk in chunks]
    text, thinking = ("".join(piece.get(field, "") for piece in pieces) for field in ("content", "thinking"))
    stop, usage = _STOPS.get(last.get("done_reason", "stop"), "garbled"), _usage(last)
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
    name, arguments = call["function"]["name"], tool_arguments(call["function"].get("arguments"))
    return ToolCall(id=call.get("id") or f"call_{number}", name=name, arguments=arguments)


def _usage(last: JsonObject) -> Usage | None:
    if "prompt_eval_count" not in last:
        return None
    return Usage(input_tokens=last["prompt_eval_count"], output_tokens=last.get("eval_count", 0))
