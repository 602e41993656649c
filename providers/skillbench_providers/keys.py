"""The keys under which the journal remembers calls.

Users' journals hold these keys, so a change here makes them pay again. Every name is therefore written
out, and none comes from a class or a field. tests/stored/ pins the results.
"""

import hashlib
from functools import lru_cache

from pydantic_core import to_json

from skillbench_providers.catalog import Model
from skillbench_providers.types import (
    Attachment,
    JsonObject,
    Message,
    Reply,
    Request,
    Tool,
    ToolCall,
    ToolResults,
    Usage,
    UserMessage,
)


def digest(*parts: object) -> str:
    """Hash some plain values. Pass no other object, since its `str` can change with the code."""
    return hashlib.sha256("\0".join(map(str, parts)).encode(errors="replace")).hexdigest()


# A skill is most of each request, and is the same in hundreds of them.
_digest_of_system = lru_cache(maxsize=256)(digest)


def call_key(model: Model, request: Request, draw: str) -> str:
    """Return the key of a call. Identical requests share a key, and a reply, unless `draw` differs."""
    later_turns = zip(request.messages[1::2], request.messages[2::2], strict=True)
    content = _message(request.messages[0]) | {"max_tokens": request.max_tokens}
    content |= _if_set(
        json_schema=request.json_schema,
        tools=[_tool(tool) for tool in request.tools],
        exchanges=[_message(reply) | _message(response) for reply, response in later_turns],
    )
    as_text = to_json(content, bytes_mode="base64", inf_nan_mode="null").decode()
    return digest(model.name, model.address, _digest_of_system(request.system), as_text, draw)


def topic_key(request: Request) -> str:
    """Return a key that groups calls by prompt, to estimate the length of their replies.

    It leaves out the text of the skill, so that it survives an edit.
    """
    return digest(request.prompt, bool(request.system), bool(request.tools))[:16]


def _message(message: Message) -> JsonObject:
    match message:
        case UserMessage():
            attachments = [_attachment(attachment) for attachment in message.attachments]
            return {"prompt": message.text} | _if_set(attachments=attachments)
        case Reply():
            return {"reply": _reply(message)}
        case ToolResults():
            return {"results": [{"call": _call(each.call), "text": each.text} for each in message.results]}


def _attachment(attachment: Attachment) -> JsonObject:
    content = {"name": attachment.name, "media_type": attachment.media_type, "data": attachment.data}
    pages = None if attachment.pages == 1 else attachment.pages
    return content | _if_set(pages=pages, label=attachment.label)


def _tool(tool: Tool) -> JsonObject:
    return {"name": tool.name, "description": tool.description, "parameters": tool.parameters}


def _call(call: ToolCall) -> JsonObject:
    return {"id": call.id, "name": call.name, "arguments": call.arguments}


def _reply(reply: Reply) -> JsonObject:
    return {"text": reply.text} | _if_set(
        stop=None if reply.stop == "done" else reply.stop,
        usage=reply.usage and _usage(reply.usage),
        model=reply.model,
        cost_usd=reply.cost_usd,
        tool_calls=[_call(call) for call in reply.tool_calls],
        turn=reply.turn,
    )


def _usage(usage: Usage) -> JsonObject:
    return {"input_tokens": usage.input_tokens, "output_tokens": usage.output_tokens} | _if_set(
        cache_read_tokens=usage.cache_read_tokens or None,
        cache_write_tokens=usage.cache_write_tokens or None,
        reasoning_tokens=usage.reasoning_tokens or None,
    )


def _if_set(**fields: object) -> JsonObject:
    """Return the fields that have a value, so that adding an optional field changes no existing key."""
    return {name: value for name, value in fields.items() if value is not None and value != []}
