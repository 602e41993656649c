"""Tokens, the prompt cache and the bill."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

from .script import Call

CHARACTERS_PER_TOKEN = 4
WRITE_SURCHARGE = {"short": 1.25, "long": 2.0, "12h": 2.5}


class Price(NamedTuple):
    """In dollars per million tokens. Long-context tiers are left out."""

    input: float = 0
    output: float = 0
    cache_read: float = 0
    shortest_cached: int = 1024


PRICES = {
    "claude-haiku-4-5-20251001": Price(1, 5, 0.10, 4096),
    "claude-haiku-4-5": Price(1, 5, 0.10, 4096),
    "claude-haiku-5-5": Price(0.10, 0.50, 0.01, 512),
    "claude-sonnet-4-6": Price(3, 15, 0.30, 1024),
    "claude-opus-4-6": Price(5, 25, 0.50, 4096),
    "gpt-6.1-terra": Price(1, 5, 0.05, 1024),
    "gpt-6-luna": Price(0.10, 0.50, 0.01, 1024),
    "gemini-3.8-flash": Price(1.5, 7.5, 0.15, 4096),
    "gemini-3.5-flash-lite": Price(0.30, 2.5, 0.03, 4096),
}


def count_tokens(text: str) -> int:
    return math.ceil(len(text) / CHARACTERS_PER_TOKEN)


class Segment(NamedTuple):
    """A stretch of the input. A mark asks to cache all up to its end; `free` is an implicit cache."""

    text: str
    mark: Literal["short", "long", "12h", "free"] | None = None


@dataclass(frozen=True)
class Entry:
    """One billed reply. The input and output counts include the others."""

    call: Call
    input_tokens: int
    output_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int
    reasoning_tokens: int
    usd: float


class Quote(NamedTuple):
    """What an input costs, given what is in the cache as it arrives."""

    tokens: int
    read: int
    written: int
    microdollars: float
    prefixes: list[int]
    """To be added to the cache when the reply begins."""


def quote(call: Call, segments: list[Segment], price: Price, cache: set[int]) -> Quote:
    # As on the real APIs, another schema or effort makes another prefix.
    prefix = hash((call.wire, call.model, str(call.schema), call.effort))
    tokens = longest_hit = read = written = 0
    surcharge, prefixes = 0.0, []
    for text, mark in segments:
        prefix = hash((prefix, text))
        tokens += count_tokens(text)
        if prefix in cache:
            longest_hit = tokens
        if mark and tokens >= price.shortest_cached:
            prefixes.append(prefix)
            read = longest_hit
            if mark != "free":
                written, surcharge = tokens - read, WRITE_SURCHARGE[mark]
    microdollars = (tokens - read - written + written * surcharge) * price.input + read * price.cache_read
    return Quote(tokens, read, written, microdollars, prefixes)


def bill(call: Call, quoted: Quote, output_tokens: int, reasoning_tokens: int, price: Price) -> Entry:
    usd = (quoted.microdollars + output_tokens * price.output) / 1e6 * (0.5 if call.batch else 1)
    return Entry(call, quoted.tokens, output_tokens, quoted.read, quoted.written, reasoning_tokens, usd)
