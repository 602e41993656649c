"""Converts requests and replies to and from the JSON of OpenAI's Responses API."""

import re

from skillbench_providers.adapters.encoding import (
    data_url,
    given,
    is_pdf,
    mark_shared_prompt,
    tool_arguments,
    user_parts,
)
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

_BLOCKED = re.compile(r"content_filter|_policy|invalid_prompt")
# The cache keeps its default life of 30 minutes even for a batch, as a longer one costs twice as much.
_BREAKPOINT = {"prompt_cache_breakpoint": {"mode": "explicit"}}


def has_explicit_cache(model: str) -> bool:
    """Tell whether a model charges for cache writes, and so must be told where to make them."""
    version = re.search(r"\bgpt-(\d)(?:\.(\d+))?(?!\d)", model)
    return version is not None and (int(version[1]), int(version[2] or 0)) >= (5, 6)


def body(request: Request) -> JsonObject:
    """Return the JSON body of a request."""
    explicit = has_explicit_cache(request.model)
    mark = _BREAKPOINT if explicit and request.cache else {}
    items: list[JsonObject] = []
    if request.system:
        # Not in `instructions`, which cannot hold a breakpoint.
        items.append({"role": "developer", "content": [_text(request.system) | mark]})
    first, *later = request.messages
    items += _items(first, mark={})
    mark_shared_prompt(items[-1]["content"], request, mark)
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


def reply(response: JsonObject, pause: float | None = None) -> Reply:
    """Read a response, or raise the error that it holds."""
    usage = _usage(response.get("usage") or {})
    # A failure that was billed is a reply, and must be remembered as one.
    if response.get("error") and not (usage and usage.output_tokens):
        raise ErrorReply(200, response["error"])
    if response.get("status") not in ("completed", "incomplete", "failed"):
        raise unfinished()
    items = response.get("output") or []
    tool_calls = tuple(
        ToolCall(id=item["call_id"], name=item["name"], arguments=tool_arguments(item["arguments"]))
        for item in items
        if item["type"] == "function_call"
    )
    stop = _stop(response, tool_calls)
    return Reply(
        text=_reply_text(items, is_json=_is_json(response)),
        stop=stop,
        block_reason=_block_reason(response),
        usage=usage,
        model=response.get("model"),
        tool_calls=tool_calls if stop == "tool" else (),
        turn=items if stop == "tool" else None,
        pause_seconds=pause,
    )


def _is_json(response: JsonObject) -> bool:
    output_format = (response.get("text") or {}).get("format") or {}
    return output_format.get("type") == "json_schema"


def _reply_text(items: list[JsonObject], *, is_json: bool) -> str:
    """Join all that the model wrote to the user, including its commentary and any refusal of its own."""
    messages = [item for item in items if item["type"] == "message"]
    if is_json:
        # Any other message beside the final one would make the JSON unreadable.
        answers = [message for message in messages if message.get("phase") != "commentary"]
        messages = (answers or messages)[-1:]
    texts = [
        "".join(part.get("text") or part.get("refusal") or "" for part in message.get("content") or ())
        for message in messages
    ]
    return "\n\n".join(filter(None, texts))


def _block_reason(response: JsonObject) -> str | None:
    incomplete = (response.get("incomplete_details") or {}).get("reason")
    error = (response.get("error") or {}).get("code")
    return next((reason for reason in (incomplete, error) if reason and _BLOCKED.search(reason)), None)


def _stop(response: JsonObject, tool_calls: tuple[ToolCall, ...]) -> Stop:
    if _block_reason(response):
        return "refused"
    if response["status"] == "failed":
        return "garbled"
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
