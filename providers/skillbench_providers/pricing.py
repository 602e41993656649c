"""What tokens cost. An unknown price is None, never 0."""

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
TOKENS_PER_PAGE = 1_600
MAX_TOKENS_PER_PAGE = 40_000
MAX_FRAMING_TOKENS = 1_000


class Price(Frozen):
    """US dollars for a million tokens."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cache_read: float | None = Field(default=None, ge=0)
    cache_write: float | None = Field(default=None, ge=0)

    def of(self, usage: Usage) -> float:
        read, written = usage.cache_read_tokens, usage.cache_write_tokens
        return (
            (usage.input_tokens - read - written) * self.input
            + read * (self.input if self.cache_read is None else self.cache_read)
            + written * (self.input if self.cache_write is None else self.cache_write)
            + usage.output_tokens * self.output
        ) / 1e6


FREE = Price(input=0, output=0)


@dataclass(frozen=True)
class Prices:
    """The prices of one model: fixed by the user, or looked up in genai-prices."""

    model_id: str
    table: str | None = None
    url: str | None = None
    fixed: Price | None = None

    def bill(
        self, usage: Usage | None, *, served: str | None = None, batch: bool = False, long_cache: bool = False
    ) -> float | None:
        if self.fixed == FREE:
            return 0.0
        if usage is None:
            return None
        if self.fixed:
            return self.fixed.of(usage) * (0.5 if batch else 1)
        # A retired id can be routed to, and billed as, another model. Through litellm, the id that
        # was asked for is the only one that names the vendor.
        names = [served, self.model_id] if served and self.table != "litellm" else [self.model_id]
        for name in names:
            if found := self._look_up(name, usage, batch=batch, long_cache=long_cache):
                return float(found.total_price)
        return None

    def list_price(self, usage: Usage | None, *, served: str | None = None) -> float | None:
        """What the same tokens cost with no cache and no batch."""
        plain = usage and Usage(input_tokens=usage.input_tokens, output_tokens=usage.output_tokens)
        return self.bill(plain, served=served)

    def ceiling(self, request: Request, *, batch: bool = False) -> float | None:
        """The most that a request can cost: no tokeniser makes more tokens than there are bytes."""
        tokens = len(request.text.encode()) + MAX_FRAMING_TOKENS + request.pages * MAX_TOKENS_PER_PAGE
        usage = Usage(
            input_tokens=tokens,
            cache_write_tokens=tokens if request.cache else 0,
            output_tokens=request.max_tokens,
        )
        return self.bill(usage, batch=batch, long_cache=request.cache == "long")

    @cached_property
    def known(self) -> bool:
        return self.bill(Usage(input_tokens=1, output_tokens=1)) is not None

    @cached_property
    def context_window(self) -> int | None:
        found = self._look_up(self.model_id, Usage(input_tokens=1, output_tokens=1))
        return found.model.context_window if found else None

    # A call's list price is often its bill, and an estimate asks for the same sums for each model.
    @lru_cache(maxsize=256)  # noqa: B019
    def _look_up(
        self, name: str, usage: Usage, *, batch: bool = False, long_cache: bool = False
    ) -> "PriceCalculation | None":
        if not self.table and not self.url:
            return None
        import genai_prices

        counts = genai_prices.Usage(
            **usage.model_dump(exclude={"reasoning_tokens"}),
            cache_write_1h_tokens=usage.cache_write_tokens if long_cache else None,
        )
        context = {"processing": "batch"} if batch else None
        try:
            if self.url:
                return genai_prices.calc_price(counts, name, provider_api_url=self.url, price_context=context)
            return genai_prices.calc_price(counts, name, provider_id=self.table, price_context=context)
        except (LookupError, ValueError):  # An unknown model, or counts that contradict each other.
            return None


def likely_tokens(text: str) -> int:
    """A guess that needs no tokeniser. Counting bytes keeps it near for scripts other than Latin."""
    return round(len(text if text.isascii() else text.encode()) / CHARACTERS_PER_TOKEN)


def likely_input_tokens(request: Request) -> int:
    return likely_tokens(request.text) + request.pages * TOKENS_PER_PAGE


def total(amounts: Iterable[float | None]) -> float | None:
    """A sum that is unknown if any part is."""
    parts = list(amounts)
    return None if None in parts else round(sum(part or 0.0 for part in parts), 9)


@cache
def price_data() -> str:
    return f"genai-prices {version('genai-prices')}"
