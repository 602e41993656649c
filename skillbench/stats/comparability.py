"""Tells whether two results were measured in the same way, and so can be compared."""

from collections.abc import Sequence

from skillbench.core.results import Metadata
from skillbench.stats.benchmark import PastBenchmark


def unlike(one: Metadata, other: Metadata) -> list[str]:
    """Return what differs in how two results were measured, as keys of the locales' `unlike` section."""
    same = {
        "grader": one.grader == other.grader and one.prompt_hashes == other.prompt_hashes,
        "cases": one.cases_hash == other.cases_hash,
        # Other cases have other assertions, which is not worth saying twice.
        "assertions": one.cases_hash != other.cases_hash or one.assertions_hash == other.assertions_hash,
        "baseline": one.arms[-1] == other.arms[-1],
    }
    return [what for what, equal in same.items() if not equal]


def last_alike(now: Metadata, history: Sequence[PastBenchmark]) -> PastBenchmark | None:
    """Return the latest earlier benchmark that has a verdict and was measured in the same way."""
    return next((old for old in reversed(history) if old.has_verdict and not unlike(now, old.metadata)), None)
