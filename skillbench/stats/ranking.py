"""Ranks the models of a sweep by score and by price."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal, Self

from skillbench.core.results import Results, Scores
from skillbench.stats.comparability import unlike
from skillbench.stats.intervals import ALPHA, ANY_DIFFERENCE, Interval, on_these_cases
from skillbench.stats.ratings import rating
from skillbench.stats.sweep import UNKNOWN_MODEL
from skillbench_providers.pricing import total

MARGIN = 0.05
"""One model is as good as another when the interval rules out its being this much worse."""


@dataclass(frozen=True)
class ModelScores:
    """The scores of one model on one skill, under one arm."""

    model: str
    scores: Scores
    usd_per_answer: float | None

    @classmethod
    def of(cls, results: Results, arm: str) -> Self:
        """Take an arm's pass rates or, where no case has assertions, its scores on the rubric."""
        costs = [trial.timing.estimated_cost_usd for trial in results.of(arm) if trial.timing]
        usd = total(costs) if costs else None
        return cls(
            model=results.metadata.model or UNKNOWN_MODEL,
            scores=results.scores(arm) or results.scores(arm, rating),
            usd_per_answer=usd and usd / len(costs),
        )

    @property
    def mean(self) -> float:
        return fmean(map(fmean, self.scores.values()))

    def against(self, other: "ModelScores", alpha: float) -> Interval:
        """Return the interval of this model's lead. With no case in common, it could be anything."""
        return on_these_cases(self.scores, other.scores, alpha) or ANY_DIFFERENCE

    def is_cheaper_than(self, other: "ModelScores") -> bool:
        if self.usd_per_answer is None or other.usd_per_answer is None:
            return False
        return self.usd_per_answer < other.usd_per_answer


@dataclass(frozen=True)
class Choice:
    """The outcome of looking for the cheapest model that is as good as the best."""

    reason: Literal["unpriced", "as_good", "cannot_tell", "best_is_cheapest", "cheaper_are_worse"]
    best: ModelScores
    candidate: ModelScores
    """The model that was chosen, or that could not be told from the best."""
    difference: Interval | None = None
    """The candidate's score minus that of the best, where the two were compared."""

    @property
    def model(self) -> str | None:
        """The model to use, or None when the data cannot tell."""
        return None if self.reason in ("unpriced", "cannot_tell") else self.candidate.model


def choose(models: Sequence[ModelScores]) -> Choice:
    """Find the best model, and then the cheapest one that is as good."""
    best = max(models, key=lambda each: (round(each.mean, 9), -(each.usd_per_answer or 0)))
    if any(each.usd_per_answer is None for each in models):
        return Choice("unpriced", best, best)
    cheaper = [each for each in models if each.is_cheaper_than(best)]
    for candidate in sorted(cheaper, key=lambda each: each.usd_per_answer or 0):
        # Only one side of the interval is tested, and the chance of error is shared among the candidates.
        difference = candidate.against(best, 2 * ALPHA / len(cheaper))
        if difference.low > -MARGIN:
            return Choice("as_good", best, candidate, difference)
        if difference.high >= 0:
            return Choice("cannot_tell", best, candidate, difference)
    return Choice("cheaper_are_worse" if cheaper else "best_is_cheapest", best, best)


def cheaper_substitutes(
    with_skill: Sequence[ModelScores], without_skill: Sequence[ModelScores]
) -> Iterator[tuple[ModelScores, ModelScores]]:
    """Yield each pair of a cheap model with the skill and a dearer model without it that it matches."""
    for cheap in with_skill:
        for dear in without_skill:
            is_rival = cheap.model != dear.model and cheap.is_cheaper_than(dear)
            if is_rival and cheap.against(dear, ALPHA).low > -MARGIN:
                yield cheap, dear


def differences_in_method(results: Sequence[Results]) -> list[str]:
    """Return what differs in how the models were measured on any one skill. See `unlike`."""
    reference = {(each.metadata.skill_name, each.metadata.skill_hash): each.metadata for each in results}
    found: set[str] = set()
    for metadata in (each.metadata for each in results):
        found.update(unlike(metadata, reference[metadata.skill_name, metadata.skill_hash]))
    return sorted(found)
