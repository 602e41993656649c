"""To and from the JSON of OpenAI's Responses API."""

import re

from skillbench_providers.adapters.encoding import data_url, given, is_pdf, tool_arguments, user_parts
from skillbench_providers.adapters.failures import ErrorReply, unfinished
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

# With the default life of 30 minutes, even for a batch: the only longer one doubles the price of a write.
_BREAKPOINT = {"prompt_cache_breakpoint": {"mode": "explicit"}}


def has_explicit_cache(model: str) -> bool:
    """From GPT-5.6 on, a cache write costs extra, and every request makes one unless told otherwise."""
    version = re.search(r"\bgpt-(\d)(?:\.(\d+))?(?!\d)", model)
    return version is not None and (int(version[1]), int(version[2] or 0)) >= (5, 6)


def body(request: Request) -> JsonObject:
    explicit = has_explicit_cache(request.model)
    mark = _BREAKPOINT if explicit and request.cache else {}
    items: list[JsonObject] = []
    if request.system:
        # Not in `instructions`, which cannot hold a breakpoint.
        items.append({"role": "developer", "content": [_text(request.system) | mark]})
    first, *later = request.messages
    items += _items(first, mark={})
    for message in later:
        # The cache is searched only at breakpoints, so those of the earlier turns must stay.
        items += _items(message, mark)
    schema = request.json_schema
    return given(
        model=request.model,
        input=items,
        max_output_tokens=request.max_tokens,
        store=False,
        tools=[{"type": "function", "strict": False, **tool.model_dump()} for tool in request.tools],
        text=schema
        and {"format": {"type": "json_schema", "name": "reply", "strict": True, "schema": schema}},
        reasoning=given(effort=request.effort),
        prompt_cache_options={"mode": "explicit"} if explicit else None,
    )


def _items(message: Message, mark: JsonObject) -> list[JsonObject]:
    """Return a message as input items, with the cache mark at its end unless the model wrote it."""
    match message:
        case UserMessage():
            parts = user_parts(message, _text, _attachment)
            parts[-1] |= mark
            return [{"role": "user", "content": parts}]
        case Reply():
            plain = {"role": "assistant", "content": [{"type": "output_text", "text": message.text}]}
            return message.turn or [plain]
        case ToolResults():
            items: list[JsonObject] = [
                {"type": "function_call_output", "call_id": result.call.id, "output": result.text}
                for result in message.results
            ]
            if mark:
                items[-1]["output"] = [_text(items[-1]["output"]) | mark]
            return items


def _text(text: str) -> JsonObject:
    return {"type": "input_text", "text": text}


def _attachment(attachment: Attachment) -> JsonObject:
    if is_pdf(attachment):
        return {"type": "input_file", "filename": attachment.name, "file_data": data_url(attachment)}
    return {"type": "input_image", "image_url": data_url(attachment), "detail": "auto"}


def reply(response: JsonObject, rest: float | None = None) -> Reply:
    status, usage = response.get("status"), _usage(response.get("usage") or {})
    # A failure that was billed is a reply, and must be remembered as one.
    if response.get("error") and not (usage and usage.output_tokens):
        raise ErrorReply(200, response["error"])
    if status not in ("completed", "incomplete", "failed"):
        raise unfinished()
    items = response["output"]
    messages = [item for item in items if item["type"] == "message"]
    # Some models narrate their progress in messages of their own before they answer.
    answers = [message for message in messages if message.get("phase") != "commentary"] or messages
    parts = [part for message in answers for part in message["content"]]
    tool_calls = tuple(
        ToolCall(id=item["call_id"], name=item["name"], arguments=tool_arguments(item["arguments"]))
        for item in items
        if item["type"] == "function_call"
    )
    stop = _stop(response, parts, tool_calls)
    return Reply(
        text="".join(part.get("text") or part.get("refusal") or "" for part in parts),
        stop=stop,
        usage=usage,
        model=response.get("model"),
        tool_calls=tool_calls if stop == "tool" else (),
        turn=items if stop == "tool" else None,
        rest_seconds=rest,
    )


def _stop(response: JsonObject, parts: list[JsonObject], tool_calls: tuple[ToolCall, ...]) -> Stop:
    reason = (response.get("incomplete_details") or {}).get("reason")
    if response["status"] == "failed":
        return "garbled"
    if reason == "content_filter" or any(part["type"] == "refusal" for part in parts):
        return "refused"
    if response["status"] == "incomplete":
        return "cut"
    return "tool" if tool_calls else "done"


def _usage(usage: JsonObject) -> Usage | None:
    if usage.get("input_tokens") is None or usage.get("output_tokens") is None:
        return None
    cache = usage.get("input_tokens_details") or {}
    return Usage(
        input_tokens=usage["input_tokens"],
        output_tokens=usage["output_tokens"],
        cache_read_tokens=cache.get("cached_tokens") or 0,
        cache_write_tokens=cache.get("cache_write_tokens") or 0,
        reasoning_tokens=(usage.get("output_tokens_details") or {}).get("reasoning_tokens") or 0,
    )
