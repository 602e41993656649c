"""What trigger probes come to. The query is the unit, since its runs are not independent of it."""

from collections import Counter
from statistics import NormalDist, fmean

from skillbench.core.results import CaseRecord, Results
from skillbench.stats.intervals import ALPHA
from skillbench.stats.lift import completeness, rounded
from skillbench_providers.types import Frozen

CATEGORIES = {True: "should trigger", False: "should not trigger"}
THRESHOLD = 0.5


class Share(Frozen):
    count: int
    total: int
    rate: float | None = None
    low: float | None = None
    high: float | None = None


class QueryOutcome(Frozen):
    query: str
    should_trigger: bool
    trigger_rate: float | None
    fired: bool | None
    """None if too many of its probes failed to tell."""
    taken_by: str | None
    """The other skill that was opened most often when this one was not."""
    reply: str | None = None
    """What the model said in the first probe that did not open the skill."""

    @property
    def wrong(self) -> bool:
        return self.fired is not None and self.fired != self.should_trigger


class TriggerSummary(Frozen):
    precision: float | None
    recall: float | None
    positives: Share
    """Fired, of those that should."""
    negatives: Share
    """Stayed closed, of those that should."""
    queries: tuple[QueryOutcome, ...]
    failed_probes: int
    error: str | None
    complete: bool


def summarise(results: Results, arm: str, threshold: float = THRESHOLD) -> TriggerSummary:
    queries = [_outcome(results, arm, case, threshold) for case in results.cases]
    told, counts = [query for query in queries if query.fired is not None], completeness(results, arm)
    complete = len(told) == len(queries) and not counts.too_many_missing and not results.metadata.stopped
    positives, negatives = (
        _share([not q.wrong for q in told if q.should_trigger == side]) for side in (True, False)
    )
    fired = [query.should_trigger for query in told if query.fired]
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
    # It is told only if the probes that failed could not have changed it.
    least, most = ((sum(seen) + unseen) / len(trials) >= threshold for unseen in (0, len(trials) - len(seen)))
    others = Counter(step.arguments["name"] for t in trials if t.opened_skill is False for step in t.steps)
    return QueryOutcome(
        query=case.prompt,
        should_trigger=case.category == CATEGORIES[True],
        trigger_rate=rounded(fmean(seen)) if seen else None,
        fired=least if least == most else None,
        taken_by=others.most_common(1)[0][0] if others else None,
        reply=next((trial.answer for trial in trials if trial.opened_skill is False and trial.answer), None),
    )


def _share(outcomes: list[bool]) -> Share:
    """With a Wilson interval, which has width at 0% and 100% too."""
    count, total, z = sum(outcomes), len(outcomes), NormalDist().inv_cdf(1 - ALPHA / 2)
    if not total:
        return Share(count=0, total=0)
    centre = (count + z**2 / 2) / (total + z**2)
    reach = z * (count * (total - count) / total + z**2 / 4) ** 0.5 / (total + z**2)
    return Share(
        count=count,
        total=total,
        rate=rounded(count / total),
        low=rounded(centre - reach),
        high=rounded(centre + reach),
    )
