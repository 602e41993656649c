"""Converts requests and replies to and from Chat Completions, allowing for its many dialects."""

from collections.abc import Iterable

from skillbench_providers.adapters.encoding import (
    data_url,
    given,
    is_pdf,
    tool_arguments,
    user_parts,
    with_types,
    without_bounds,
)
from skillbench_providers.adapters.failures import BLOCK_REASONS, ErrorReply, unfinished
from skillbench_providers.types import (
    Attachment,
    JsonObject,
    Message,
    Reply,
    Request,
    Stop,
    ToolCall,
    ToolResults,
    Usage,
    UserMessage,
)

_STOPS: dict[str, Stop] = {
    **dict.fromkeys(("stop", "eos", "eos_token", "end_turn", "stop_sequence", "tool_calls"), "done"),
    **dict.fromkeys(("length", "model_length", "max_tokens"), "cut"),
}
_SENT_WHOLE = ("role", "id", "type", "name")
"""Fields that a stream may repeat. Its other strings arrive in pieces."""


def body(request: Request, *, for_llama_cpp: bool = False) -> JsonObject:
    """Return the JSON body of a request."""
    messages: list[JsonObject] = [{"role": "system", "content": request.system}] if request.system else []
    for message in request.messages:
        messages += _messages(message)
    response_format = None
    if request.json_schema:
        # The server may forward the request to a model that refuses bounds, as Claude does.
        # llama.cpp enforces them, and never shows the model the words that would take their place.
        accepted = request.json_schema if for_llama_cpp else without_bounds(request.json_schema)
        schema = {"name": "reply", "strict": True, "schema": accepted}
        response_format = {"type": "json_schema", "json_schema": schema}
    functions = [tool.model_dump() for tool in request.tools]
    if for_llama_cpp:
        functions = [each | {"parameters": with_types(each["parameters"])} for each in functions]
    return given(
        model=request.model,
        messages=messages,
        # Its successor, max_completion_tokens, is silently ignored by Ollama and others.
        max_tokens=request.max_tokens,
        tools=[{"type": "function", "function": function} for function in functions],
        response_format=response_format,
        reasoning_effort=request.effort,
    )


def _messages(message: Message) -> list[JsonObject]:
    match message:
        case UserMessage():
            # Text-only servers take nothing but a plain string.
            content = user_parts(message, text_part, _attachment) if message.attachments else message.text
            return [{"role": "user", "content": content}]
        case Reply():
            return [message.turn or {"role": "assistant", "content": message.text}]
        case ToolResults():
            return [
                {"role": "tool", "tool_call_id": result.call.id, "content": result.text}
                for result in message.results
            ]


def text_part(text: str) -> JsonObject:
    """Return a text as one part of a message's content."""
    return {"type": "text", "text": text}


def _attachment(attachment: Attachment) -> JsonObject:
    if is_pdf(attachment):
        return {"type": "file", "file": {"filename": attachment.name, "file_data": data_url(attachment)}}
    return {"type": "image_url", "image_url": {"url": data_url(attachment)}}


def reply(completion: JsonObject, pause: float | None = None) -> Reply:
    """Read a completion, or raise the error that it holds."""
    choice = (completion.get("choices") or [{}])[0]
    if error := completion.get("error") or choice.get("error"):
        raise ErrorReply(200, error)
    usage = completion.get("usage") or {}
    message = choice.get("message") or {}
    if not (message or choice.get("finish_reason") or _usage(usage)):
        raise unfinished()
    block_reason = _block_reason(choice)
    stop = "refused" if block_reason else _STOPS.get(choice.get("finish_reason") or "stop", "garbled")
    calls = _with_ids(message.get("tool_calls") or []) if stop == "done" else []
    return Reply(
        text=_text(message.get("content")) + (message.get("refusal") or ""),
        # Some servers give "stop" as the reason even after tool calls.
        stop="tool" if calls else stop,
        block_reason=block_reason,
        usage=_usage(usage),
        model=completion.get("model") or None,
        cost_usd=_cost(usage),
        tool_calls=tuple(map(_tool_call, calls)),
        turn=given(**message | {"role": "assistant", "tool_calls": calls}) if calls else None,
        pause_seconds=pause,
    )


def _block_reason(choice: JsonObject) -> str | None:
    # OpenRouter passes on the provider's own reason, which is the more exact one.
    reasons = (choice.get("native_finish_reason"), choice.get("finish_reason"))
    return next((reason for reason in reasons if str(reason).lower() in BLOCK_REASONS), None)


def _text(content: str | list[JsonObject] | None) -> str:
    if isinstance(content, list):
        return "".join(part[part["type"]] for part in content if part.get("type") in ("text", "refusal"))
    return content or ""


def _with_ids(calls: list[JsonObject]) -> list[JsonObject]:
    return [call | {"id": call.get("id") or f"call_{number}"} for number, call in enumerate(calls)]


def _tool_call(call: JsonObject) -> ToolCall:
    function = call["function"]
    return ToolCall(id=call["id"], name=function["name"], arguments=tool_arguments(function.get("arguments")))


def _usage(usage: JsonObject) -> Usage | None:
    # Some servers report zero tokens when they did not count.
    if not usage.get("prompt_tokens") or usage.get("completion_tokens") is None:
        return None
    cache = usage.get("prompt_tokens_details") or {}
    # Some leave reasoning out of the completion's count, but never out of the total.
    beyond_prompt = (usage.get("total_tokens") or 0) - usage["prompt_tokens"]
    return Usage(
        input_tokens=usage["prompt_tokens"],
        output_tokens=max(usage["completion_tokens"], beyond_prompt),
        cache_read_tokens=cache.get("cached_tokens") or 0,
        cache_write_tokens=cache.get("cache_write_tokens") or cache.get("cache_creation_tokens") or 0,
        reasoning_tokens=(usage.get("completion_tokens_details") or {}).get("reasoning_tokens") or 0,
    )


def _cost(usage: JsonObject) -> float | None:
    cost = usage.get("cost")
    if not isinstance(cost, int | float):
        return None
    if not usage.get("is_byok"):
        return cost
    # On the user's own key, OpenRouter's `cost` is only its fee.
    upstream = (usage.get("cost_details") or {}).get("upstream_inference_cost")
    return None if upstream is None else float(cost + upstream)


def assemble(chunks: Iterable[JsonObject]) -> JsonObject:
    """Join the chunks of a stream into one completion."""
    completion: JsonObject = {}
    message: JsonObject = {"role": "assistant"}
    calls: dict[object, JsonObject] = {}
    ending: JsonObject = {}
    for chunk in chunks:
        completion |= given(model=chunk.get("model"), usage=chunk.get("usage"))
        for choice in chunk.get("choices") or ():
            ending |= given(**{name: choice.get(name) for name in ("finish_reason", "native_finish_reason")})
            delta = dict(choice.get("delta") or {})
            for piece in map(dict, delta.pop("tool_calls", None) or ()):
                _extend(calls.setdefault(piece.pop("index", piece.get("id")), {}), piece)
            _extend(message, delta)
    if "finish_reason" not in ending:
        raise unfinished()
    message["tool_calls"] = list(calls.values())
    return completion | {"choices": [{"message": message, **ending}]}


def _extend(whole: JsonObject, piece: JsonObject) -> None:
    for name, value in given(**piece).items():
        if isinstance(value, dict):
            _extend(whole.setdefault(name, {}), value)
        elif name in whole and name not in _SENT_WHOLE and isinstance(value, str | list):
            whole[name] = whole[name] + value
        else:
            whole[name] = value
