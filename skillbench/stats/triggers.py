"""Summarises trigger probes. Each query counts once, since the probes of one query tend to agree."""

from collections import Counter
from statistics import NormalDist, fmean

from skillbench.core.results import CaseRecord, Results
from skillbench.stats.intervals import ALPHA
from skillbench.stats.lift import completeness, rounded
from skillbench_providers.types import Frozen

CATEGORIES = {True: "should trigger", False: "should not trigger"}
THRESHOLD = 0.5
"""A query fires if at least this share of its probes open the skill."""


class Share(Frozen):
    """A count out of a total, with the confidence interval of its rate."""

    count: int
    total: int
    rate: float | None = None
    low: float | None = None
    high: float | None = None


class QueryOutcome(Frozen):
    """What the probes of one query did."""

    query: str
    should_trigger: bool
    trigger_rate: float | None
    fired: bool | None
    """Whether it opened the skill often enough. This is None if its failed probes could have changed that."""
    taken_by: str | None
    """The other skill that was opened most often when this one was not."""
    reply: str | None = None
    """What the model said in the first probe that did not open the skill."""

    @property
    def wrong(self) -> bool:
        return self.fired is not None and self.fired != self.should_trigger


class TriggerSummary(Frozen):
    """How well a description triggers, over all the queries."""

    precision: float | None
    recall: float | None
    positives: Share
    """How many of the queries that should open the skill did."""
    negatives: Share
    """How many of the queries that should not open the skill did not."""
    queries: tuple[QueryOutcome, ...]
    failed_probes: int
    error: str | None
    complete: bool


def summarise(results: Results, arm: str, threshold: float = THRESHOLD) -> TriggerSummary:
    """Compute an arm's precision and recall. They are None unless enough probes succeeded."""
    queries = [_outcome(results, arm, case, threshold) for case in results.cases]
    decided = [query for query in queries if query.fired is not None]
    counts = completeness(results, arm)
    complete = len(decided) == len(queries) and not counts.too_many_missing and not results.metadata.stopped
    positives = _share([not query.wrong for query in decided if query.should_trigger])
    negatives = _share([not query.wrong for query in decided if not query.should_trigger])
    fired = [query.should_trigger for query in decided if query.fired]
    return TriggerSummary(
        precision=rounded(fmean(fired)) if fired and complete else None,
        recall=positives.rate if complete else None,
        positives=positives,
        negatives=negatives,
        queries=tuple(queries),
        failed_probes=counts.planned - counts.scored,
        error=next((trial.error for trial in results.of(arm) if trial.error), None),
        complete=complete,
    )


def _outcome(results: Results, arm: str, case: CaseRecord, threshold: float) -> QueryOutcome:
    trials = results.of(arm, case.eval_name)
    seen = [trial.opened_skill for trial in trials if trial.opened_skill is not None]
    failed = len(trials) - len(seen)
    surely_fired = sum(seen) / len(trials) >= threshold
    possibly_fired = (sum(seen) + failed) / len(trials) >= threshold
    others = Counter(step.arguments["name"] for t in trials if t.opened_skill is False for step in t.steps)
    return QueryOutcome(
        query=case.prompt,
        should_trigger=case.category == CATEGORIES[True],
        trigger_rate=rounded(fmean(seen)) if seen else None,
        fired=surely_fired if surely_fired == possibly_fired else None,
        taken_by=others.most_common(1)[0][0] if others else None,
        reply=next((trial.answer for trial in trials if trial.opened_skill is False and trial.answer), None),
    )


def _share(outcomes: list[bool]) -> Share:
    """Count the successes, with a Wilson interval, which has some width even at 0% and 100%."""
    count = sum(outcomes)
    total = len(outcomes)
    if not total:
        return Share(count=0, total=0)
    z = NormalDist().inv_cdf(1 - ALPHA / 2)
    centre = (count + z**2 / 2) / (total + z**2)
    half_width = z * (count * (total - count) / total + z**2 / 4) ** 0.5 / (total + z**2)
    return Share(
        count=count,
        total=total,
        rate=rounded(count / total),
        low=rounded(centre - half_width),
        high=rounded(centre + half_width),
    )
