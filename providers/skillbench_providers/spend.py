"""Adds up what was billed."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Self

from skillbench_providers.pricing import total
from skillbench_providers.types import Frozen


class Spend(Frozen):
    """What was billed, in total and for each stage."""

    billed_usd: float | None = 0.0
    """None if any call's price or token count is unknown."""
    by_stage: dict[str, float | None] = {}
    calls: int = 0
    unpriced_calls: int = 0
    priced_usd: float = 0.0
    """The sum of the bills that are known."""

    @classmethod
    def of(cls, bills: Iterable[tuple[str, float | None]]) -> Self:
        """Add up bills, each given as its stage and its amount."""
        stages: defaultdict[str, list[float | None]] = defaultdict(list)
        for stage, usd in bills:
            stages[stage].append(usd)
        amounts = [usd for stage in stages.values() for usd in stage]
        return cls(
            billed_usd=total(amounts),
            by_stage={stage: total(usd) for stage, usd in stages.items()},
            calls=len(amounts),
            unpriced_calls=amounts.count(None),
            priced_usd=round(sum(usd or 0.0 for usd in amounts), 9),
        )
