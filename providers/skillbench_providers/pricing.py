"""Work out what tokens cost. An unknown price is None, never 0."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from importlib.metadata import version
from typing import TYPE_CHECKING

from pydantic import ConfigDict, Field

from skillbench_providers.types import Frozen, Request, Usage

if TYPE_CHECKING:
    from genai_prices.types import PriceCalculation

CHARACTERS_PER_TOKEN = 4
CLAUDE_CHARACTERS_PER_TOKEN = 2.5
"""Anthropic's figure for its current models."""
EARLIER_CLAUDE_CHARACTERS_PER_TOKEN = 3.5
"""Measured on 2,145 answers by Claude Sonnet 4."""
EARLIER_CLAUDE = re.compile(r"claude-(3|[a-z]+-4(?![-.][7-9]\b))")
TOKENS_PER_PAGE = 1_600
MAX_TOKENS_PER_PAGE = 40_000
MAX_FRAMING_TOKENS = 1_000
"""The most that a provider adds around the text of a request."""
BATCH_PRICE_FACTOR = 0.5
"""Every provider whose batch API we use charges half."""
SMALL_CALL = Usage(input_tokens=1, output_tokens=1)


class Price(Frozen):
    """A model's rates, in US dollars for a million tokens."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cache_read: float | None = Field(default=None, ge=0)
    cache_write: float | None = Field(default=None, ge=0)

    def of(self, usage: Usage) -> float:
        """Return what these tokens cost. Cached tokens with no rate of their own cost as much as input."""
        read_rate = self.input if self.cache_read is None else self.cache_read
        write_rate = self.input if self.cache_write is None else self.cache_write
        uncached_tokens = usage.input_tokens - usage.cache_read_tokens - usage.cache_write_tokens
        return (
            uncached_tokens * self.input
            + usage.cache_read_tokens * read_rate
            + usage.cache_write_tokens * write_rate
            + usage.output_tokens * self.output
        ) / 1e6


FREE = Price(input=0, output=0)


@dataclass(frozen=True)
class Prices:
    """The prices of one model, which the user has fixed or which are looked up in genai-prices."""

    model_id: str
    table: str | None = None
    """The provider's id in genai-prices."""
    url: str | None = None
    """The address of the provider's API, by which genai-prices can also find it."""
    fixed: Price | None = None

    def bill(
        self, usage: Usage | None, *, served: str | None = None, batch: bool = False, long_cache: bool = False
    ) -> float | None:
        """Return what the provider charges for these tokens. `served` is the model that it says answered."""
        if self.fixed == FREE:
            return 0.0
        if usage is None:
            return None
        return _sum(self._request_price(part, served, batch, long_cache) for part in _by_request(usage))

    def list_price(self, usage: Usage | None, *, served: str | None = None) -> float | None:
        """Return what the same tokens would cost with no cache and no batch."""
        if usage is None:
            return self.bill(None)
        uncached = [
            Usage(input_tokens=part.input_tokens, output_tokens=part.output_tokens)
            for part in _by_request(usage)
        ]
        return _sum(self.bill(part, served=served) for part in uncached)

    def ceiling(self, request: Request, *, batch: bool = False) -> float | None:
        """Return the most that a request can cost. No tokeniser makes more tokens than there are bytes."""
        tokens = len(request.text.encode()) + MAX_FRAMING_TOKENS + request.pages * MAX_TOKENS_PER_PAGE
        usage = Usage(
            input_tokens=tokens,
            cache_write_tokens=tokens if request.cache else 0,
            output_tokens=request.max_tokens,
        )
        return self.bill(usage, batch=batch, long_cache=request.cache == "long")

    @cached_property
    def known(self) -> bool:
        """Whether the model has a price."""
        return self.bill(SMALL_CALL) is not None

    @cached_property
    def context_window(self) -> int | None:
        found = self._look_up(self.model_id, SMALL_CALL)
        return found.model.context_window if found else None

    def _request_price(self, usage: Usage, served: str | None, batch: bool, long_cache: bool) -> float | None:
        if self.fixed:
            return self.fixed.of(usage) * (BATCH_PRICE_FACTOR if batch else 1)
        # A retired id can be routed to, and billed as, another model. Through litellm, the id that
        # was asked for is the only one that names the vendor.
        names = [served, self.model_id] if served and self.table != "litellm" else [self.model_id]
        for name in names:
            if found := self._look_up(name, usage, batch=batch, long_cache=long_cache):
                factor = BATCH_PRICE_FACTOR if batch and not self._has_batch_rates(name) else 1
                return float(found.total_price) * factor
        return None

    def _has_batch_rates(self, name: str) -> bool:
        """Whether the table lists batch rates for a model. Where it has none, it gives the usual ones."""
        usual = self._look_up(name, SMALL_CALL)
        batched = self._look_up(name, SMALL_CALL, batch=True)
        return bool(usual and batched and batched.total_price < usual.total_price)

    # Cached, since a call's list price is often its bill, and an estimate repeats the same counts.
    @lru_cache(maxsize=256)  # noqa: B019
    def _look_up(
        self, name: str, usage: Usage, *, batch: bool = False, long_cache: bool = False
    ) -> "PriceCalculation | None":
        if not self.table and not self.url:
            return None
        import genai_prices

        counts = genai_prices.Usage(
            input_tokens=usage.input_tokens,
            output_tokens=usage.output_tokens,
            cache_read_tokens=usage.cache_read_tokens,
            cache_write_tokens=usage.cache_write_tokens,
            cache_write_1h_tokens=usage.cache_write_tokens if long_cache else None,
        )
        context = {"processing": "batch"} if batch else None
        try:
            if self.url:
                return genai_prices.calc_price(counts, name, provider_api_url=self.url, price_context=context)
            return genai_prices.calc_price(counts, name, provider_id=self.table, price_context=context)
        except (LookupError, ValueError):  # An unknown model, or counts that contradict each other.
            return None


def _by_request(usage: Usage) -> tuple[Usage, ...]:
    """Split a sum into its requests, since the length of each one decides which rates apply to it."""
    return usage.requests or (usage,)


def _sum(amounts: Iterable[float | None]) -> float | None:
    parts = list(amounts)
    return None if None in parts else sum(part or 0.0 for part in parts)


def likely_tokens(text: str) -> int:
    """Guess the number of tokens without a tokeniser. Counting bytes suits non-Latin scripts too."""
    return round(len(text if text.isascii() else text.encode()) / CHARACTERS_PER_TOKEN)


def tokens_per_guess(model_id: str) -> float:
    """Return how many tokens a model counts for each one that `likely_tokens` guesses."""
    if EARLIER_CLAUDE.search(model_id):
        return CHARACTERS_PER_TOKEN / EARLIER_CLAUDE_CHARACTERS_PER_TOKEN
    if re.search("claude|sonnet|opus|haiku", model_id):
        return CHARACTERS_PER_TOKEN / CLAUDE_CHARACTERS_PER_TOKEN
    return 1


def likely_input_tokens(request: Request) -> int:
    """Guess the input tokens of a request, its attachments included."""
    return likely_tokens(request.text) + request.pages * TOKENS_PER_PAGE


def total(amounts: Iterable[float | None]) -> float | None:
    """Add up amounts of money. The sum is unknown if any amount is."""
    exact = _sum(amounts)
    return None if exact is None else round(exact, 9)


@cache
def price_data() -> str:
    """Return the name and version of the price table, for a report to cite."""
    return f"genai-prices {version('genai-prices')}"
