"""Small conversions that several APIs need."""

import base64
import json
from collections.abc import Callable, Sequence
from typing import TypeVar

from skillbench_providers.types import Attachment, JsonObject, Request, UserMessage

T = TypeVar("T")

LIST_BOUNDS = ("minItems", "maxItems")
NUMBER_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf")
ALL_BOUNDS = (*LIST_BOUNDS, *NUMBER_BOUNDS, "minLength", "maxLength")


def is_pdf(attachment: Attachment) -> bool:
    """Tell a PDF from an image."""
    return attachment.media_type == "application/pdf"


def in_base64(attachment: Attachment) -> str:
    """Return an attachment's bytes as base64 text."""
    return base64.b64encode(attachment.data).decode()


def data_url(attachment: Attachment) -> str:
    """Return an attachment as a `data:` URL."""
    return f"data:{attachment.media_type};base64,{in_base64(attachment)}"


def tool_arguments(written: object) -> JsonObject:
    """Parse the arguments of a tool call.

    Anything but a JSON object gives no arguments, and the tool then tells the model what is missing.
    """
    try:
        arguments = json.loads(written) if isinstance(written, str) else written
    except ValueError:
        return {}
    return arguments if isinstance(arguments, dict) else {}


def cache_control(request: Request) -> JsonObject:
    """Return the fields that end a cached prefix on Claude, or none if no cache is asked for."""
    control = given(type="ephemeral", ttl="1h" if request.cache == "long" else None)
    return {"cache_control": control} if request.cache else {}


def without_bounds(schema: JsonObject, bounds: Sequence[str] = ALL_BOUNDS) -> JsonObject:
    """Return a copy of a schema that states its bounds in descriptions, for an API that refuses them."""
    schema = dict(schema)
    for keyword in ("properties", "$defs"):
        if keyword in schema:
            schema[keyword] = {name: without_bounds(part, bounds) for name, part in schema[keyword].items()}
    for keyword in ("anyOf", "oneOf", "allOf", "prefixItems"):
        if keyword in schema:
            schema[keyword] = [without_bounds(part, bounds) for part in schema[keyword]]
    if "items" in schema:
        schema["items"] = without_bounds(schema["items"], bounds)
    removed = [f"{name}: {schema.pop(name)}" for name in bounds if name in schema]
    if removed:
        schema["description"] = f"{schema.get('description', '')} ({', '.join(removed)})".lstrip()
    return schema


def with_types(schema: JsonObject) -> JsonObject:
    """Return a copy of a schema in which each empty part lists all the types that it allows.

    Given an empty schema, llama.cpp lets the model write only an object, and on Ollama small models copy it.
    """
    if not schema:
        return {"type": ["string", "number", "boolean", "array", "object"]}
    schema = dict(schema)
    if "properties" in schema:
        schema["properties"] = {name: with_types(part) for name, part in schema["properties"].items()}
    if "items" in schema:
        schema["items"] = with_types(schema["items"])
    return schema


def versioned(model: str, digest: str | None) -> str:
    """Return a model's name with the digest of its weights, so that new weights count as a new version."""
    return f"{model}@{digest.removeprefix('sha256:')[:12]}" if digest else model


def given(**fields: object) -> JsonObject:
    """Return the fields that have a value, since APIs often refuse a parameter that is empty."""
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


def mark_shared_prompt(parts: list[JsonObject], request: Request, mark: JsonObject) -> None:
    """Split the text of the first message where its shared beginning ends, and put a cache mark there."""
    if mark and (shared := request.shared_prompt):
        whole = parts.pop()
        parts += [whole | {"text": shared} | mark, whole | {"text": request.prompt.removeprefix(shared)}]
