"""What a list of calls would be billed."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean

from skillbench.planning.calls import HIGH, SPREAD_OF_AVERAGES, SizedCall
from skillbench_providers.pricing import likely_input_tokens, likely_tokens, total
from skillbench_providers.types import Usage
from skillbench_providers.warmup import least_cached_tokens


def price(calls: Iterable[SizedCall], scenario: int, *, batch: bool) -> float | None:
    """Price the calls that are not remembered. Return None if a price is unknown."""
    amounts: list[float | None] = []
    by_system_prompt = defaultdict(list)
    for call in calls:
        if call.remembered:
            continue
        if call.request.tools and call.averages and call.averages.usd is not None:
            # The last bill tells best how much of a growing conversation is read from the cache.
            usd = call.averages.usd * call.averages.turns * SPREAD_OF_AVERAGES[scenario][1]
            amounts.append(usd / 2 if batch else usd)
        elif call.request.turn:
            amounts.append(_price_with_history(call, scenario, batch))
        else:
            by_system_prompt[call.request.system].append(call)
    for group in by_system_prompt.values():
        amounts += _price_with_shared_prefix(group, scenario, batch)
    return total(amounts)


def mean_list_price(calls: Sequence[SizedCall]) -> float | None:
    usage = Usage(
        input_tokens=round(fmean(call.input_tokens for call in calls)),
        output_tokens=round(fmean(call.output_tokens for call in calls)),
    )
    return calls[0].model.prices.list_price(usage)


def _price_with_history(call: SizedCall, scenario: int, batch: bool) -> float | None:
    """Price a later turn of a dialogue, which reads the turn before it from the cache and writes the rest."""
    model = call.model
    tokens_in, tokens_out = map(round, call.tokens[scenario])
    before = call.request.model_copy(update={"messages": call.request.messages[:-2]})
    history = round(tokens_in * likely_input_tokens(before) / likely_input_tokens(call.request))
    is_cached = model.vendor.caches and history >= least_cached_tokens(model.id) and scenario != HIGH
    usage = Usage(
        input_tokens=tokens_in,
        output_tokens=tokens_out,
        cache_read_tokens=history if is_cached else 0,
        cache_write_tokens=tokens_in - history if is_cached else 0,
    )
    return model.prices.bill(usage, batch=batch)


def _price_with_shared_prefix(calls: Sequence[SizedCall], scenario: int, batch: bool) -> list[float | None]:
    """Price the call that writes the cache, and then the rest, which read it unless things go badly."""
    first = calls[0]
    model = first.model
    tokens_in = round(fmean(call.tokens[scenario][0] for call in calls))
    tokens_out = round(fmean(call.tokens[scenario][1] for call in calls))
    prefix_share = likely_tokens(first.request.system) / (likely_input_tokens(first.request) or 1)
    is_cached = model.vendor.caches and prefix_share * first.input_tokens >= least_cached_tokens(model.id)
    prefix = min(round(prefix_share * first.tokens[scenario][0]), tokens_in) if is_cached else 0

    writing = Usage(input_tokens=tokens_in, output_tokens=tokens_out, cache_write_tokens=prefix)
    leader = model.prices.bill(writing, batch=batch and not is_cached, long_cache=batch and is_cached)

    read = 0 if scenario == HIGH else prefix
    reading = Usage(input_tokens=tokens_in, output_tokens=tokens_out, cache_read_tokens=read)
    follower = model.prices.bill(reading, batch=batch)
    followers = max(0, sum(call.chance * call.turns(scenario) for call in calls) - 1)
    return [leader, follower and follower * followers]
