"""What each assertion is worth, over all the models and runs of one skill."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Literal

from skillbench.core.results import AssertionRecord, CaseRecord, Results
from skillbench.stats.benchmark import Tally
from skillbench_providers.types import Frozen

Kind = Literal["discriminates", "regresses", "flakes", "never passes", "guards"]
# With three runs, one stray answer moves a rate by a third. That is not yet a difference.
CLEAR_GAP = 0.5


class Diagnosis(Frozen):
    eval_name: str
    id: str
    text: str
    kind: Kind
    subject: Tally
    baseline: Tally
    prune: bool = False
    fault: str | None = None
    """What a model found wrong with its wording."""
    rewording: str | None = None


def diagnose(models: Sequence[Results]) -> list[Diagnosis]:
    """Classify every assertion that was graded in both arms, and mark the guards that can be pruned."""
    found: list[Diagnosis] = []
    for case in models[0].cases:
        here = [d for claim in case.assertions if (d := _diagnose(models, case, claim))]
        # A case of guards alone stays whole, or it would have no pass rate. And what both versions of a
        # skill pass may still be something that no skill would fail.
        prunable = models[0].baseline == "without_skill" and any(d.kind != "guards" for d in here)
        found += [d.model_copy(update={"prune": prunable and d.kind == "guards"}) for d in here]
    return found


def spare_failures(found: Sequence[Diagnosis], elsewhere: Sequence[Results]) -> list[Diagnosis]:
    """Keep whatever has failed elsewhere, since a guard on one model may discriminate on another."""
    failed = {g.text for results in elsewhere for t in results.trials for g in t.grades if not g.passed}
    return [d.model_copy(update={"prune": False}) if d.text in failed else d for d in found]


def without_assertions(results: Results, pruned: Collection[tuple[str, str]]) -> Results:
    """Return the results as if some assertions, given by case and id, had never been there."""
    trials = (
        replace(t, grades=tuple(g for g in t.grades if (t.case, g.id) not in pruned)) for t in results.trials
    )
    return replace(results, trials=tuple(trials))


def _diagnose(models: Sequence[Results], case: CaseRecord, claim: AssertionRecord) -> Diagnosis | None:
    sides = [
        [Tally.of(r.grades(arm, case.eval_name, claim.id)) for arm in (r.subject, r.baseline)] for r in models
    ]
    gains = [
        a.pass_rate - b.pass_rate for a, b in sides if a.pass_rate is not None and b.pass_rate is not None
    ]
    if not gains:
        return None
    subject, baseline = (Tally.sum(side) for side in zip(*sides, strict=True))
    kind: Kind = "flakes"
    if not subject.failed and not baseline.failed:
        kind = "guards"
    elif not subject.passed and not baseline.passed:
        kind = "never passes"
    elif sum(gains) > 0 and max(gains) >= CLEAR_GAP:
        kind = "discriminates"
    elif min(gains) <= -CLEAR_GAP:
        kind = "regresses"
    return Diagnosis(
        eval_name=case.eval_name, id=claim.id, text=claim.text, kind=kind, subject=subject, baseline=baseline
    )
