import pytest

from skillbench_providers.pricing import Price, Prices
from skillbench_providers.types import Usage

USAGE = Usage(input_tokens=3_000, output_tokens=1_000)


@pytest.mark.parametrize(
    "prices",
    [
        Prices("gemini-3.5-flash", "google"),
        Prices("gemini-3.7-flash", "google"),
        Prices("gemini-2.5-flash", "google"),
        Prices("claude-opus-4-1", "anthropic"),
        Prices("claude-sonnet-4-6", "anthropic"),
        Prices("gpt-5.3", "openai"),
        Prices("mine", fixed=Price(input=1, output=2)),
    ],
    ids=lambda prices: prices.model_id,
)
def test_a_batch_costs_half_whether_or_not_the_table_lists_its_rates(prices):
    assert prices.bill(USAGE, batch=True) == pytest.approx(prices.bill(USAGE) / 2)


def test_the_tables_own_batch_rate_for_cached_tokens_is_kept():
    prices = Prices("gpt-4.1", "openai")
    cached = Usage(input_tokens=3_000, cache_read_tokens=3_000, output_tokens=0)
    assert prices.bill(cached, batch=True) == prices.bill(cached)


def test_an_unknown_model_has_no_batch_price_either():
    assert Prices("no-such-model", "openai").bill(USAGE, batch=True) is None
