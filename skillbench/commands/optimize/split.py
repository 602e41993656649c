"""Divides the cases, so that a winner's gain is measured on cases that played no part in choosing it."""

from collections.abc import Sequence
from typing import Self

from skillbench.core.results import CaseRecord
from skillbench_providers.keys import digest
from skillbench_providers.types import Frozen

MIN_CASES_PER_PART = 3


class Split(Frozen):
    """The cases of a search, in three parts."""

    seen: tuple[str, ...]
    """The cases whose results the proposer is shown."""
    choosing: tuple[str, ...]
    """The cases that the proposer is not shown, and on which a candidate must gain."""
    held_out: tuple[str, ...]
    """The cases that are measured only once, after the search, for the reported gain."""

    @classmethod
    def of(cls, cases: Sequence[CaseRecord], min_per_part: int = MIN_CASES_PER_PART) -> Self:
        """Share out each category among the parts, in an order that depends only on the prompts.

        If there are too few cases, every part holds them all.
        """
        ordered = sorted(cases, key=lambda case: (case.category or "", digest(case.prompt)))
        names = [case.eval_name for case in ordered]
        if len(names) < 3 * min_per_part:
            return cls(seen=tuple(names), choosing=tuple(names), held_out=tuple(names))
        return cls(seen=tuple(names[0::3]), choosing=tuple(names[1::3]), held_out=tuple(names[2::3]))

    @property
    def is_disjoint(self) -> bool:
        """Whether there were enough cases to give each part its own."""
        return self.seen != self.held_out

    @property
    def searched(self) -> frozenset[str]:
        """The cases that are measured during the search."""
        return frozenset(self.seen + self.choosing)
