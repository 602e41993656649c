"""Works out what a list of calls would be billed."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean

from skillbench.planning.sizes import SizedCall
from skillbench_providers.pricing import BATCH_PRICE_FACTOR, likely_input_tokens, likely_tokens, total
from skillbench_providers.types import Usage
from skillbench_providers.warmup import least_cached_tokens

CACHE_HITS = (1, 1, 0.9)
"""The share of a cached prefix that is read from the cache, in each scenario."""
TOOL_RESULT_TOKENS = 500


def price(calls: Iterable[SizedCall], scenario: int, *, batch: bool) -> float | None:
    """Price calls in one scenario. Return None if a price is unknown."""
    amounts: list[float | None] = []
    by_system_prompt = defaultdict(list)
    for call in calls:
        if call.request.tools and call.averages and call.averages.usd is not None:
            # The last bill tells best how much of a growing conversation is read from the cache.
            usd = call.averages.usd * call.turns(scenario) * call.output_factor(scenario)
            amounts.append(usd * BATCH_PRICE_FACTOR if batch else usd)
        elif call.request.turn:
            amounts.append(_price_of_dialogue_turns(call, scenario, batch))
        else:
            by_system_prompt[call.request.system].append(call)
            if call.request.tools:
                amounts.append(_price_of_tool_rounds(call, scenario, batch))
    for group in by_system_prompt.values():
        amounts += _prices_with_shared_prefix(group, scenario, batch)
    return total(amounts)


def _price_of_dialogue_turns(call: SizedCall, scenario: int, batch: bool) -> float | None:
    tokens_in, _ = call.tokens[scenario]
    before = call.request.model_copy(update={"messages": call.request.messages[:-2]})
    history = tokens_in * likely_input_tokens(before) / call.guessed_tokens
    usd = _price_of_later_turn(call, history, tokens_in - history, scenario, batch)
    return usd and usd * call.turns(scenario)


def _price_of_tool_rounds(call: SizedCall, scenario: int, batch: bool) -> float | None:
    """Price the turns after the first, as that many times the middle one."""
    tokens_in, tokens_out = call.tokens[scenario]
    rounds = call.turns(scenario) - 1
    growth = tokens_out + TOOL_RESULT_TOKENS
    usd = _price_of_later_turn(call, tokens_in + growth * max(0, rounds - 1) / 2, growth, scenario, batch)
    return usd and usd * rounds


def _price_of_later_turn(
    call: SizedCall, history: float, added: float, scenario: int, batch: bool
) -> float | None:
    """Price a turn that reads the conversation so far from the cache, and writes the rest to it."""
    model = call.model
    tokens_in = round(history + added)
    is_cached = model.vendor.caches and history >= least_cached_tokens(model.id)
    read = round(history * CACHE_HITS[scenario])
    usage = Usage(
        input_tokens=tokens_in,
        output_tokens=round(call.tokens[scenario][1]),
        cache_read_tokens=read if is_cached else 0,
        cache_write_tokens=tokens_in - read if is_cached else 0,
    )
    return model.prices.bill(usage, batch=batch)


def _prices_with_shared_prefix(
    calls: Sequence[SizedCall], scenario: int, batch: bool
) -> Iterator[float | None]:
    """Price the call that writes the cache, and then the rest, which read it."""
    first = calls[0]
    model = first.model
    counts = [call.chance * (1 if call.request.tools else call.turns(scenario)) for call in calls]
    tokens_in = round(fmean([call.tokens[scenario][0] for call in calls], counts))
    tokens_out = round(fmean([call.tokens[scenario][1] for call in calls], counts))
    prefix_share = likely_tokens(first.request.system) / (first.guessed_tokens or 1)
    is_cached = model.vendor.caches and prefix_share * first.input_tokens >= least_cached_tokens(model.id)
    prefix = min(round(prefix_share * first.tokens[scenario][0]), tokens_in) if is_cached else 0

    writing = Usage(input_tokens=tokens_in, output_tokens=tokens_out, cache_write_tokens=prefix)
    yield model.prices.bill(writing, batch=batch and not is_cached, long_cache=batch and is_cached)

    read = round(prefix * CACHE_HITS[scenario])
    reading = Usage(input_tokens=tokens_in, output_tokens=tokens_out, cache_read_tokens=read)
    follower = model.prices.bill(reading, batch=batch)
    yield follower and follower * max(0, sum(counts) - 1)
