"""Divides the cases, so that no figure is reported on the data that chose it."""

from collections.abc import Sequence
from typing import Self

from skillbench.core.results import CaseRecord
from skillbench_providers.keys import digest
from skillbench_providers.types import Frozen

MIN_IN_A_PART = 3


class Split(Frozen):
    seen: tuple[str, ...]
    """By the proposer."""
    choosing: tuple[str, ...]
    """No candidate is kept unless it gains on these."""
    held_out: tuple[str, ...]
    """Touched once, at the end."""

    @classmethod
    def of(cls, cases: Sequence[CaseRecord], least: int = MIN_IN_A_PART) -> Self:
        """Dealt out by category, in an order that depends only on the prompts. Too few are not split."""
        names = [
            c.eval_name for c in sorted(cases, key=lambda case: (case.category or "", digest(case.prompt)))
        ]
        if len(names) < 3 * least:
            return cls(seen=tuple(names), choosing=tuple(names), held_out=tuple(names))
        return cls(seen=tuple(names[0::3]), choosing=tuple(names[1::3]), held_out=tuple(names[2::3]))

    @property
    def is_real(self) -> bool:
        return self.seen != self.held_out

    @property
    def working(self) -> frozenset[str]:
        return frozenset(self.seen + self.choosing)
