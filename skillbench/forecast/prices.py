"""What a list of calls would be billed."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean

from skillbench.forecast.calls import HIGH, LEARNT, Call
from skillbench_providers.pricing import likely_input_tokens, likely_tokens, total
from skillbench_providers.types import Usage
from skillbench_providers.warmup import least_cached_tokens


def price(calls: Iterable[Call], end: int, *, batch: bool) -> float | None:
    amounts, sharing = [], defaultdict(list)
    for call in (call for call in calls if not call.remembered):
        if call.request.tools and call.known and call.known.usd is not None:
            # How much of a growing conversation is read from the cache is best told by the last bill.
            amounts.append(call.known.usd * call.known.turns * LEARNT[end][1] * (0.5 if batch else 1))
        else:
            sharing[call.request.system].append(call)
    return total(
        [*amounts, *(usd for group in sharing.values() for usd in _sharing_a_prefix(group, end, batch))]
    )


def list_price(calls: Sequence[Call]) -> float | None:
    """Of one of them, on average."""
    tokens_in, tokens_out = (
        fmean(call.input_tokens for call in calls),
        fmean(call.output_tokens for call in calls),
    )
    return calls[0].model.prices.list_price(
        Usage(input_tokens=round(tokens_in), output_tokens=round(tokens_out))
    )


def _sharing_a_prefix(calls: Sequence[Call], end: int, batch: bool) -> tuple[float | None, float | None]:
    """The call that writes the cache, and the rest, which read it unless things go badly."""
    first, model = calls[0], calls[0].model
    tokens_in, tokens_out = (
        round(fmean(side)) for side in zip(*(call.tokens[end] for call in calls), strict=True)
    )
    share = likely_tokens(first.request.system) / (likely_input_tokens(first.request) or 1)
    cached = model.vendor.caches and share * first.input_tokens >= least_cached_tokens(model.id)
    prefix = min(round(share * first.tokens[end][0]), tokens_in) if cached else 0
    writing = Usage(input_tokens=tokens_in, output_tokens=tokens_out, cache_write_tokens=prefix)
    reading = Usage(
        input_tokens=tokens_in, output_tokens=tokens_out, cache_read_tokens=prefix * (end != HIGH)
    )
    follower = model.prices.bill(reading, batch=batch)
    followers = max(0, sum(call.chance * call.turns(end) for call in calls) - 1)
    return model.prices.bill(
        writing, batch=batch and not cached, long_cache=batch and cached
    ), follower and follower * followers
