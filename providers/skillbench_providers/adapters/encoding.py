"""Small conversions that several APIs need."""

import base64
import json
from collections.abc import Callable
from typing import TypeVar

from skillbench_providers.types import Attachment, JsonObject, Request, UserMessage

T = TypeVar("T")


def is_pdf(attachment: Attachment) -> bool:
    return attachment.media_type == "application/pdf"


def in_base64(attachment: Attachment) -> str:
    return base64.b64encode(attachment.data).decode()


def data_url(attachment: Attachment) -> str:
    return f"data:{attachment.media_type};base64,{in_base64(attachment)}"


def tool_arguments(written: object) -> JsonObject:
    """What a model wrote, or nothing if that is not a JSON object: the tool's complaint will tell it so."""
    try:
        arguments = json.loads(written) if isinstance(written, str) else written
    except ValueError:
        return {}
    return arguments if isinstance(arguments, dict) else {}


def cache_control(request: Request) -> JsonObject:
    """The fields that end a cached prefix on Claude, if the request asks for one."""
    control = given(type="ephemeral", ttl="1h" if request.cache == "long" else None)
    return {"cache_control": control} if request.cache else {}


def without_counts(schema: JsonObject) -> JsonObject:
    """Ask for the lengths of lists in words. As bounds, they can pass Gemini's limit on a schema's size."""
    schema = dict(schema)
    if "properties" in schema:
        schema["properties"] = {name: without_counts(part) for name, part in schema["properties"].items()}
    if "items" in schema:
        schema["items"] = without_counts(schema["items"])
    if bounds := [f"{name}: {schema.pop(name)}" for name in ("minItems", "maxItems") if name in schema]:
        schema["description"] = f"{schema.get('description', '')} ({', '.join(bounds)})".lstrip()
    return schema


def given(**fields: object) -> JsonObject:
    """The fields that have a value. An API treats an absent parameter more kindly than an empty one."""
    return {name: value for name, value in fields.items() if value not in (None, "", [], {})}


def user_parts(
    message: UserMessage, text_part: Callable[[str], T], attachment_part: Callable[[Attachment], T]
) -> list[T]:
    """Return the parts of a user's message: each attachment after its label, and then the text."""
    parts = []
    for attachment in message.attachments:
        if attachment.label:
            parts.append(text_part(attachment.label))
        parts.append(attachment_part(attachment))
    return [*parts, text_part(message.text)]
