"""Asks a model for a reply of a fixed shape, until it gives one."""

import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Generic, Protocol, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from skillbench.core.estimate import ExpectedCall
from skillbench_providers.client import ModelClient
from skillbench_providers.types import JsonObject, Reply, Request

MAX_ATTEMPTS = 5
THINKING_TOKENS = 4_000
"""Room for a model that thinks before it replies."""
MAX_REPLY_TOKENS = 32_000

T = TypeVar("T")


class Unreadable(Exception):
    """The model replied, but never in the shape that was asked for."""


class Blocked(Unreadable):
    """The provider blocked the reply, which asking again at once would not change."""


class ReplySchema(BaseModel):
    """The shape of a model's reply. It is strict, so that `null` or "false" never becomes a verdict."""

    model_config = ConfigDict(frozen=True, strict=True, allow_inf_nan=False, defer_build=True)

    @classmethod
    def json_schema(cls, **constraints: JsonObject) -> JsonObject:
        """Describe the shape in the subset of JSON Schema that every provider enforces.

        `constraints` adds, by a property's name, what depends on the request, such as `exactly(3)`.
        """
        whole = _pydantic_schema(cls)
        return _portable(whole, whole.get("$defs", {}), constraints)


def exactly(count: int) -> JsonObject:
    """Return the constraint that an array has this many items."""
    return {"minItems": count, "maxItems": count}


def one_of(values: Iterable[object]) -> JsonObject:
    """Return the constraint that a value is one of these."""
    return {"enum": list(values)}


@cache
def _pydantic_schema(shape: type[ReplySchema]) -> JsonObject:
    return shape.model_json_schema()


def _portable(
    schema: JsonObject, definitions: JsonObject, constraints: Mapping[str, JsonObject]
) -> JsonObject:
    """Inline references, require every property, and drop titles.

    The order of the keys must not change, since it is hashed into the journal's keys.
    """
    if "$ref" in schema:
        schema = definitions[schema["$ref"].rpartition("/")[2]]
    if schema["type"] == "array":
        return {"type": "array", "items": _portable(schema["items"], definitions, constraints)}
    if schema["type"] != "object":
        return {key: schema[key] for key in ("type", "enum", "minimum", "maximum") if key in schema}
    properties = {
        name: _portable(part, definitions, constraints) | constraints.get(name, {})
        for name, part in schema["properties"].items()
    }
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


@dataclass(frozen=True)
class Question(Generic[T]):
    """A request for a structured reply, and the way to read that reply."""

    request: Request
    read: Callable[[str], T]
    """Parses the text of a reply, and raises `ValueError` if it cannot be used."""
    draw: str = ""
    """Tells this question apart from an identical one, so that each gets its own reply."""

    async def ask(self, client: ModelClient) -> T:
        """Return the first readable reply, or raise `Unreadable`.

        Bad replies that an earlier command paid for use up no attempts, so running again asks again.
        """
        request = self.request
        failures = 0
        for attempt in itertools.count(1):
            reply = await client.call(request, self._draw(attempt))
            try:
                return self._read(reply)
            except ValueError as error:
                fault = error
            if client.last_call_was_bought:
                failures += 1
                is_too_long = reply.stop == "cut" and request.max_tokens >= MAX_REPLY_TOKENS
                if failures == MAX_ATTEMPTS or is_too_long or reply.stop == "refused":
                    break
            request = _next_request(request, reply)
        error_type = Blocked if reply.stop == "refused" else Unreadable
        raise error_type(f"no readable reply from {client.model.name}; the last time, {fault}")

    def recall(self, client: ModelClient) -> T | None:
        """Return what `ask` would, if it would find a readable reply without paying."""
        request = self.request
        attempt = 1
        while reply := client.recall(request, self._draw(attempt)):
            with suppress(ValueError):
                return self._read(reply)
            request = _next_request(request, reply)
            attempt += 1
        return None

    def is_remembered(self, client: ModelClient) -> bool:
        return self.recall(client) is not None

    async def collect(self, client: ModelClient) -> None:
        """Fetch the reply, if an earlier command left this question waiting in a batch."""
        await client.collect(self.request, self._draw(1))

    def expected(self, client: ModelClient, output_tokens: int) -> ExpectedCall:
        """Describe the call that `ask` would make, for the estimate."""
        remembered = self.is_remembered(client)
        waiting = not remembered and client.is_waiting(self.request, self._draw(1))
        return ExpectedCall(self.request, output_tokens, remembered, waiting=waiting)

    def _draw(self, attempt: int) -> str:
        return f"{self.draw}attempt {attempt}"

    def _read(self, reply: Reply) -> T:
        if reply.stop == "refused":
            raise ValueError(f"the provider blocked the reply ({reply.block_reason or 'no reason given'})")
        if reply.stop != "done":
            raise ValueError(f"the reply was {reply.stop}")
        # Servers that cannot enforce a schema tend to put a code fence around the JSON.
        text = reply.text.strip().strip("`").removeprefix("json")
        try:
            return self.read(text)
        except ValidationError as error:
            first = error.errors()[0]
            part = ".".join(map(str, first["loc"])) or "the reply"
            raise ValueError(f"{part} was wrong ({first['msg']}), in {reply.text[:80]!r}") from None
        except ValueError as error:
            raise ValueError(f"it gave {error}, in {reply.text[:80]!r}") from None


def _next_request(request: Request, reply: Reply) -> Request:
    """Give a model that ran out of tokens twice as many."""
    if reply.stop == "cut":
        return request.with_max_tokens(min(2 * request.max_tokens, MAX_REPLY_TOKENS))
    return request


Number = Annotated[str, BeforeValidator(str)]
"""The id of an item in a reply. Some models write it as an integer."""


class _Numbered(Protocol):
    @property
    def id(self) -> str: ...


NumberedItem = TypeVar("NumberedItem", bound=_Numbered)


def numbers(count: int) -> list[str]:
    """List the ids that a model sees. A user's own ids can be long, or hint at the expected verdict."""
    return [str(number) for number in range(1, count + 1)]


def in_order(items: Sequence[NumberedItem], count: int) -> list[NumberedItem]:
    """Sort the items of a reply by id, and raise `ValueError` unless each id is there exactly once."""
    if sorted(item.id for item in items) != sorted(numbers(count)):
        raise ValueError("not one verdict for each assertion")
    return sorted(items, key=lambda item: int(item.id))
