"""An exact test of whether two sets of scores differ, which assumes nothing about their distribution."""

from collections import Counter
from collections.abc import Sequence
from math import comb


def permutation_p_value(one: Sequence[float], other: Sequence[float]) -> float:
    """Return the share of all ways to split the scores in which the means lie at least this far apart.

    Each score is from 0 to 1. When they are all 0 or 1, this is a two-sided Fisher's exact test.
    """
    # Whole percentages add up exactly, and have few enough sums for all of them to be counted.
    percentages = [round(100 * score) for score in (*one, *other)]
    grand_total = sum(percentages)

    def distance(total: int) -> int:
        """Return a multiple of the gap between the means, if the first set's scores add up to `total`."""
        return abs(total * len(percentages) - grand_total * len(one))

    observed = distance(sum(percentages[: len(one)]))
    splits = _count_subsets(percentages, len(one))
    as_extreme = sum(count for total, count in splits.items() if distance(total) >= observed)
    return as_extreme / sum(splits.values())


def _count_subsets(values: Sequence[int], size: int) -> dict[int, int]:
    """Return, for each total, how many ways there are to choose `size` of the values that add up to it."""
    ways = Counter({(0, 0): 1})
    for value, copies in Counter(values).items():
        extended: Counter[tuple[int, int]] = Counter()
        for (chosen, total), count in ways.items():
            for taken in range(min(copies, size - chosen) + 1):
                extended[chosen + taken, total + taken * value] += count * comb(copies, taken)
        ways = extended
    return {total: count for (chosen, total), count in ways.items() if chosen == size}
