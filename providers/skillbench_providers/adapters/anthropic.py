"""Claude, through the Messages API."""

import os
from collections.abc import Mapping
from typing import Any

import anthropic

from skillbench_providers.adapters.encoding import (
    cache_control,
    given,
    in_base64,
    is_pdf,
    tool_arguments,
    user_parts,
)
from skillbench_providers.adapters.failures import ErrorReply, unfinished
from skillbench_providers.adapters.headers import rest_seconds
from skillbench_providers.adapters.translation import CONNECT_SECONDS, ErrorTranslator, checked_url
from skillbench_providers.errors import Denied
from skillbench_providers.types import (
    Attachment,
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

_LONGEST_UNSTREAMED = 21_333
"""An answer of more tokens may take over ten minutes, and a silent connection does not last that long."""

_EFFORTS = ("low", "medium", "high", "xhigh", "max")
_STOPS: dict[str, Stop] = {
    "end_turn": "done",
    "stop_sequence": "done",
    "tool_use": "tool",
    "max_tokens": "cut",
    "model_context_window_exceeded": "cut",
    "pause_turn": "cut",
    "refusal": "refused",
}


class Anthropic:
    def __init__(self, endpoint: Endpoint) -> None:
        url = endpoint.base_url or os.environ.get("ANTHROPIC_BASE_URL") or "https://api.anthropic.com"
        self._client = client = anthropic.AsyncAnthropic(
            api_key=endpoint.api_key,
            base_url=checked_url(url),
            max_retries=0,
            timeout=anthropic.Timeout(None, connect=CONNECT_SECONDS),
            http_client=anthropic.DefaultAioHttpClient(),
            open_telemetry=False,  # It prepares a span for each call, even when nothing records it.
        )
        # The SDK imports this on first use, which would count as the first answer's time.
        self._messages = client.messages
        has_key = client.api_key or client.auth_token or client.credentials
        self._errors = ErrorTranslator(
            _read_error,
            keys=[client.api_key, client.auth_token],
            missing_key=None if has_key else "ANTHROPIC_API_KEY",
        )

    async def complete(self, request: Request) -> Reply:
        body = _body(request)
        with self._errors.translating():
            if request.on_begin or request.max_tokens > _LONGEST_UNSTREAMED:
                return await self._stream(body, request)
            response = (await self._messages.with_raw_response.create(**body)).http_response
            return _reply(response.json(), rest_seconds(response.headers))

    async def _stream(self, body: JsonObject, request: Request) -> Reply:
        async with self._messages.stream(**body) as stream:
            if await anext(stream, None) is None:
                raise unfinished()
            if request.on_begin:
                request.on_begin()
            message = await stream.get_final_message()
            return _reply(message.to_dict(mode="json", warnings=False), rest_seconds(stream.response.headers))

    async def check(self, model: str) -> Limits:
        info = await self._errors.look_up(model, lambda: self._client.models.retrieve(model))
        told: JsonObject = info.to_dict(warnings=False) if isinstance(info, anthropic.types.ModelInfo) else {}
        if told.get("lifecycle") == "retired":
            raise Denied(f"{model} has been retired")
        return _limits(told)

    async def submit(self, requests: Mapping[str, Request]) -> str:
        items: list[Any] = [{"custom_id": key, "params": _body(request)} for key, request in requests.items()]
        with self._errors.translating():
            return (await self._messages.batches.create(requests=items)).id

    async def collect(self, batch_id: str) -> Mapping[str, Reply | Exception] | None:
        with self._errors.translating():
            if (await self._messages.batches.retrieve(batch_id)).processing_status != "ended":
                return None
            outcomes: dict[str, Reply | Exception] = {}
            async for item in await self._messages.batches.results(batch_id):
                if item.result.type == "succeeded":
                    message = item.result.message.to_dict(mode="json", warnings=False)
                    outcomes[item.custom_id] = self._errors.outcome(_reply, message)
                elif item.result.type == "errored":
                    failure = ErrorReply(None, item.result.error.to_dict(warnings=False))
                    outcomes[item.custom_id] = self._errors.translate(failure)
            return outcomes

    async def aclose(self) -> None:
        await self._client.close()


def _read_error(error: Exception) -> ErrorReply | None:
    if isinstance(error, anthropic.APIStatusError):
        return ErrorReply(error.status_code, error.body, error.response.headers)
    if isinstance(error, anthropic.CredentialsError):
        return ErrorReply(401, str(error))
    return None


def _limits(told: JsonObject) -> Limits:
    def lacks(*path: str) -> bool:
        found = told.get("capabilities")
        for name in (*path, "supported"):
            found = found.get(name) if isinstance(found, dict) else None
        return found is False

    efforts = {level for level in _EFFORTS if lacks("effort") or lacks("effort", level)}
    if lacks("thinking", "types", "disabled"):
        efforts.add("none")
    return Limits(
        context_window=told.get("max_input_tokens"),
        output_tokens=told.get("max_tokens"),
        lacks_efforts=frozenset({"minimal", *efforts}),
        lacks_schemas=lacks("structured_outputs"),
    )


def _body(request: Request) -> JsonObject:
    mark = cache_control(request)
    messages = [message for message in map(_message, request.messages) if message["content"]]
    if request.turn:
        messages[-1]["content"][-1] |= mark
    # The API forbids bounds on numbers and lengths. The SDK moves them into the descriptions.
    schema = request.json_schema and anthropic.transform_schema(request.json_schema)
    return given(
        model=request.model,
        max_tokens=request.max_tokens,
        system=request.system and [_text(request.system) | mark],
        messages=messages,
        tools=[
            {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
            for tool in request.tools
        ],
        thinking={"type": "disabled"} if request.effort == "none" else None,
        output_config=given(
            effort=None if request.effort == "none" else request.effort,
            format=schema and {"type": "json_schema", "schema": schema},
        ),
    )


def _message(message: Message) -> JsonObject:
    match message:
        case UserMessage():
            return {"role": "user", "content": user_parts(message, _text, _attachment)}
        case Reply():
            blocks = message.turn or [_text(message.text)]
            # Claude writes blank text blocks, but refuses a request that holds one.
            content = [block for block in blocks if block["type"] != "text" or block["text"].strip()]
            return {"role": "assistant", "content": content}
        case ToolResults():
            results = [
                given(type="tool_result", tool_use_id=result.call.id, content=result.text)
                for result in message.results
            ]
            return {"role": "user", "content": results}


def _text(text: str) -> JsonObject:
    return {"type": "text", "text": text}


def _attachment(attachment: Attachment) -> JsonObject:
    source = {"type": "base64", "media_type": attachment.media_type, "data": in_base64(attachment)}
    return {"type": "document" if is_pdf(attachment) else "image", "source": source}


def _reply(message: JsonObject, rest: float | None = None) -> Reply:
    if message.get("error"):
        raise ErrorReply(200, message)
    if not message.get("stop_reason"):
        raise unfinished()
    stop, blocks = _STOPS.get(message["stop_reason"], "garbled"), message["content"]
    tool_calls = tuple(
        ToolCall(id=block["id"], name=block["name"], arguments=tool_arguments(block["input"]))
        for block in blocks
        if block["type"] == "tool_use" and stop == "tool"
    )
    return Reply(
        text="".join(block["text"] for block in blocks if block["type"] == "text"),
        stop="garbled" if stop == "tool" and not tool_calls else stop,
        usage=_usage(message.get("usage") or {}),
        model=message.get("model"),
        tool_calls=tool_calls,
        turn=blocks if tool_calls else None,
        rest_seconds=rest,
    )


def _usage(usage: JsonObject) -> Usage | None:
    if usage.get("input_tokens") is None or usage.get("output_tokens") is None:
        return None
    read, written = usage.get("cache_read_input_tokens") or 0, usage.get("cache_creation_input_tokens") or 0
    return Usage(
        # Alone among the providers, Anthropic leaves the cache out of its input count.
        input_tokens=usage["input_tokens"] + read + written,
        output_tokens=usage["output_tokens"],
        cache_read_tokens=read,
        cache_write_tokens=written,
        reasoning_tokens=(usage.get("output_tokens_details") or {}).get("thinking_tokens") or 0,
    )
