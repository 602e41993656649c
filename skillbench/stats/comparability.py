"""Whether two results were measured in the same way, and so can be compared."""

from collections.abc import Sequence

from skillbench.core.results import Metadata
from skillbench.stats.benchmark import PastBenchmark


def unlike(one: Metadata, other: Metadata) -> list[str]:
    """Why two results were not measured with the same yardstick, as keys under `unlike` in the word lists."""
    same = {
        "grader": one.grader == other.grader and one.prompt_hashes == other.prompt_hashes,
        "cases": one.cases_hash == other.cases_hash,
        "assertions": one.cases_hash != other.cases_hash or one.assertions_hash == other.assertions_hash,
        "baseline": one.arms[-1] == other.arms[-1],
    }
    return [what for what, equal in same.items() if not equal]


def last_alike(now: Metadata, history: Sequence[PastBenchmark]) -> PastBenchmark | None:
    return next((old for old in reversed(history) if not unlike(now, old.metadata)), None)
