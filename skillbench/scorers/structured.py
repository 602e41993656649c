"""Asks a model for a reply of a fixed shape, until it gives one."""

from collections.abc import Callable
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from skillbench_providers.client import ModelClient
from skillbench_providers.types import JsonObject, Request

ATTEMPTS = 5
# TemporaryHome for a model that thinks before it replies.
THINKING_TOKENS = 4_000
MAX_TOKENS = 32_000

T = TypeVar("T")


class Unreadable(Exception):
    """The model replied, but never in the shape that was asked for."""


class ReplySchema(BaseModel):
    """A model's reply. Strict, so that `null` or the string "false" never becomes a verdict."""

    model_config = ConfigDict(frozen=True, strict=True, allow_inf_nan=False, defer_build=True)


def object_schema(**properties: JsonObject) -> JsonObject:
    """The subset of JSON Schema that every provider enforces: all properties required, no others allowed."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def list_schema(items: JsonObject, length: int | None = None) -> JsonObject:
    return {"type": "array", "items": items} | (
        {} if length is None else {"minItems": length, "maxItems": length}
    )


async def ask(tab: ModelClient, request: Request, read: Callable[[str], T], draw: str = "") -> T:
    """`read` raises `ValueError` on a reply that will not do."""
    for attempt in range(ATTEMPTS):
        reply = await tab.call(request, draw + draw_of(attempt))
        fault = f"the reply was {reply.stop}"
        if reply.stop == "done":
            try:
                # Servers that cannot enforce a schema tend to put a code fence around the JSON.
                return read(reply.text.strip().strip("`").removeprefix("json"))
            except ValueError as error:
                fault = f"{_fault(error)}, in {reply.text[:80]!r}"
        elif reply.stop == "cut":
            if request.max_tokens >= MAX_TOKENS:
                break
            request = request.model_copy(update={"max_tokens": min(2 * request.max_tokens, MAX_TOKENS)})
    raise Unreadable(f"no readable reply from {tab.model.name}; the last time, {fault}")


def _fault(error: ValueError) -> str:
    if not isinstance(error, ValidationError):
        return f"it gave {error}"
    first = error.errors()[0]
    return f"{'.'.join(map(str, first['loc'])) or 'the reply'} was wrong ({first['msg']})"


def draw_of(attempt: int) -> str:
    return f"attempt {attempt + 1}"
