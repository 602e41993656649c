"""The adapter for Claude, through the Messages API."""

import os
from collections.abc import Mapping
from typing import Any

import anthropic

from skillbench_providers.adapters import sockets
from skillbench_providers.adapters.encoding import (
    cache_control,
    given,
    in_base64,
    is_pdf,
    mark_shared_prompt,
    tool_arguments,
    user_parts,
)
from skillbench_providers.adapters.failures import ErrorReply, unfinished
from skillbench_providers.adapters.headers import pause_seconds
from skillbench_providers.adapters.translation import ErrorTranslator, checked_url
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
    Submission,
    ToolCall,
    ToolResults,
    Usage,
    UserMessage,
)

_MAX_UNSTREAMED_TOKENS = 21_333
"""A longer answer may take over ten minutes, which the API allows only in a stream."""

_CLOCK_ERROR_SECONDS = 60
_UPLOAD_SECONDS = 600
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
    """Calls Claude, live or in batches."""

    def __init__(self, endpoint: Endpoint) -> None:
        url = endpoint.base_url or os.environ.get("ANTHROPIC_BASE_URL") or "https://api.anthropic.com"
        self._client = client = anthropic.AsyncAnthropic(
            api_key=endpoint.api_key,
            base_url=checked_url(url),
            max_retries=0,
            timeout=anthropic.Timeout(None, connect=sockets.CONNECT_SECONDS),
            http_client=sockets.with_keep_alive(anthropic.DefaultAioHttpClient()),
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
            if request.on_begin or request.max_tokens > _MAX_UNSTREAMED_TOKENS:
                return await self._stream(body, request)
            response = (await self._messages.with_raw_response.create(**body)).http_response
            return _reply(response.json(), pause_seconds(response.headers))

    async def _stream(self, body: JsonObject, request: Request) -> Reply:
        timeout = anthropic.Timeout(sockets.STREAM_IDLE_SECONDS, connect=sockets.CONNECT_SECONDS)
        async with self._messages.stream(**body, timeout=timeout) as stream:
            if await anext(stream, None) is None:
                raise unfinished()
            if request.on_begin:
                request.on_begin()
            message = await stream.get_final_message()
            return _reply(
                message.to_dict(mode="json", warnings=False), pause_seconds(stream.response.headers)
            )

    async def check(self, model: str) -> Limits:
        info = await self._errors.look_up(model, lambda: self._client.models.retrieve(model))
        description: JsonObject = (
            info.to_dict(warnings=False) if isinstance(info, anthropic.types.ModelInfo) else {}
        )
        if description.get("lifecycle") == "retired":
            raise Denied(f"{model} has been retired")
        if description.get("lifecycle") == "deprecated":
            await self._require_access(model)
        return _limits(description)

    async def _require_access(self, model: str) -> None:
        """Raise `Denied` unless the account may still use a deprecated model. Counting tokens is free."""
        messages: list[Any] = [{"role": "user", "content": "."}]
        try:
            await self._errors.look_up(
                model, lambda: self._messages.count_tokens(model=model, messages=messages)
            )
        except Denied as error:
            raise Denied(f"{model} is deprecated, and closed to accounts that did not use it") from error

    async def submit(self, requests: Mapping[str, Request], label: str = "") -> str:
        items: list[Any] = [{"custom_id": key, "params": _body(request)} for key, request in requests.items()]
        with self._errors.translating():
            return (await self._messages.batches.create(requests=items)).id

    async def find(self, submission: Submission) -> list[str]:
        # A batch has no label here, so those of the right size and age are all candidates.
        with self._errors.translating():
            recent = await self._messages.batches.list(limit=1000)
            return [
                batch.id
                for batch in reversed(recent.data)
                if sum(batch.request_counts.model_dump().values()) == submission.requests
                and -_CLOCK_ERROR_SECONDS <= batch.created_at.timestamp() - submission.time <= _UPLOAD_SECONDS
            ]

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


def _limits(description: JsonObject) -> Limits:
    def lacks(*path: str) -> bool:
        found = description.get("capabilities")
        for name in (*path, "supported"):
            found = found.get(name) if isinstance(found, dict) else None
        return found is False

    efforts = {level for level in _EFFORTS if lacks("effort") or lacks("effort", level)}
    if lacks("thinking", "types", "disabled"):
        efforts.add("none")
    return Limits(
        context_window=description.get("max_input_tokens"),
        output_tokens=description.get("max_tokens"),
        lacks_efforts=frozenset({"minimal", *efforts}),
        lacks_schemas=lacks("structured_outputs"),
    )


def _body(request: Request) -> JsonObject:
    mark = cache_control(request)
    messages = [message for message in map(_message, request.messages) if message["content"]]
    mark_shared_prompt(messages[0]["content"], request, mark)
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


def _reply(message: JsonObject, pause: float | None = None) -> Reply:
    if message.get("error"):
        raise ErrorReply(200, message)
    if not message.get("stop_reason"):
        raise unfinished()
    stop = _STOPS.get(message["stop_reason"], "garbled")
    blocks = message.get("content") or []
    category = (message.get("stop_details") or {}).get("category") or "refusal"
    tool_calls = tuple(
        ToolCall(id=block["id"], name=block["name"], arguments=tool_arguments(block["input"]))
        for block in blocks
        if block["type"] == "tool_use" and stop == "tool"
    )
    return Reply(
        text="".join(block["text"] for block in blocks if block["type"] == "text"),
        stop="garbled" if stop == "tool" and not tool_calls else stop,
        block_reason=category if stop == "refused" else None,
        usage=_usage(message.get("usage") or {}),
        model=message.get("model"),
        tool_calls=tool_calls,
        turn=blocks if tool_calls else None,
        pause_seconds=pause,
    )


def _usage(usage: JsonObject) -> Usage | None:
    if usage.get("input_tokens") is None or usage.get("output_tokens") is None:
        return None
    read = usage.get("cache_read_input_tokens") or 0
    written = usage.get("cache_creation_input_tokens") or 0
    return Usage(
        # Alone among the providers, Anthropic leaves the cache out of its input count.
        input_tokens=usage["input_tokens"] + read + written,
        output_tokens=usage["output_tokens"],
        cache_read_tokens=read,
        cache_write_tokens=written,
        reasoning_tokens=(usage.get("output_tokens_details") or {}).get("thinking_tokens") or 0,
    )
