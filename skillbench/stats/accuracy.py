"""How often verdicts match their labels, with 95% intervals."""

import math
import random
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass
from statistics import NormalDist
from typing import Self

from skillbench.stats.intervals import ALPHA
from skillbench.stats.lift import rounded
from skillbench_providers.types import Frozen

KAPPA_DRAWS = 4_000
PRIOR_COUNT = 0.5
"""What is added to each cell of a table, so that a few verdicts without an error prove little (Jeffreys)."""


class Range(Frozen):
    """The two ends of an interval."""

    low: float
    high: float


@dataclass(frozen=True)
class Confusion:
    """A count of verdicts, by what the label and the grader said."""

    true_passes: float
    false_passes: float
    false_fails: float
    true_fails: float

    @classmethod
    def of(cls, pairs: Iterable[tuple[bool, bool]]) -> Self:
        """Count pairs of a label and a verdict."""
        counts = Counter(pairs)
        return cls(counts[True, True], counts[False, True], counts[True, False], counts[False, False])

    @property
    def total(self) -> float:
        return self.true_passes + self.false_passes + self.false_fails + self.true_fails

    @property
    def accuracy(self) -> float | None:
        return _share(self.true_passes + self.true_fails, self.total)

    @property
    def false_pass(self) -> float | None:
        """The share of the labelled fails that the grader passed."""
        return _share(self.false_passes, self.false_passes + self.true_fails)

    @property
    def false_fail(self) -> float | None:
        """The share of the labelled passes that the grader failed."""
        return _share(self.false_fails, self.false_fails + self.true_passes)

    @property
    def kappa(self) -> float | None:
        """Cohen's kappa: agreement beyond chance. It is None if both sides always said the same one thing."""
        labelled_passes = self.true_passes + self.false_fails
        graded_passes = self.true_passes + self.false_passes
        errors_by_chance = labelled_passes * (self.total - graded_passes)
        errors_by_chance += graded_passes * (self.total - labelled_passes)
        errors = self.false_passes + self.false_fails
        return rounded(1 - errors * self.total / errors_by_chance) if errors_by_chance else None


def rate_range(groups: Sequence[Sequence[bool]]) -> Range | None:
    """Return Wilson's interval for the share of outcomes that are true. A group is those of one answer."""
    outcomes = [outcome for group in groups for outcome in group]
    if not outcomes:
        return None
    rate = sum(outcomes) / len(outcomes)
    count = len(outcomes) / design_effect(groups)
    z = NormalDist().inv_cdf(1 - ALPHA / 2)
    centre = (rate * count + z**2 / 2) / (count + z**2)
    half_width = z * math.sqrt(count * rate * (1 - rate) + z**2 / 4) / (count + z**2)
    return Range(low=rounded(centre - half_width), high=rounded(centre + half_width))


def kappa_range(table: Confusion, inflation: float) -> Range | None:
    """Return an interval for kappa, from tables that could have given this one (a Bayesian bootstrap).

    `inflation` is the design effect of the verdicts.
    """
    if (kappa := table.kappa) is None:
        return None
    generator = random.Random(0)
    shapes = [count / inflation + PRIOR_COUNT for count in astuple(table)]
    tables = (Confusion(*(generator.gammavariate(shape, 1) for shape in shapes)) for _ in range(KAPPA_DRAWS))
    kappas = sorted(each.kappa or 0.0 for each in tables)
    tail = round(KAPPA_DRAWS * ALPHA / 2)
    return Range(low=min(kappa, kappas[tail]), high=max(kappa, kappas[-1 - tail]))


def design_effect(groups: Sequence[Sequence[bool]]) -> float:
    """Return how many outcomes tell as much as one independent outcome would.

    It is above 1 when a grader that errs on one assertion of an answer tends to err on the others.
    """
    count = sum(map(len, groups))
    rate = sum(map(sum, groups)) / count
    if rate in (0, 1):
        return 1.0
    squares = sum((sum(group) - rate * len(group)) ** 2 for group in groups)
    return max(1.0, squares / (count * rate * (1 - rate)))


def _share(part: float, whole: float) -> float | None:
    return rounded(part / whole) if whole else None
