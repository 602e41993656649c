"""Classifies each assertion by how it fared, over all the models and runs of one skill."""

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
    """How one assertion fared in both arms, and what to do about it."""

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
    # If the baseline is another version of the skill, a guard might still fail with no skill at all.
    is_against_no_skill = models[0].baseline == "without_skill"
    diagnoses: list[Diagnosis] = []
    for case in models[0].cases:
        in_case = list(filter(None, (_diagnose(models, case, each) for each in case.assertions)))
        # A case that has only guards keeps them, or it would have no pass rate.
        prunable = is_against_no_skill and any(each.kind != "guards" for each in in_case)
        for each in in_case:
            diagnoses.append(each.model_copy(update={"prune": prunable and each.kind == "guards"}))
    return diagnoses


def spare_failures(diagnoses: Sequence[Diagnosis], elsewhere: Sequence[Results]) -> list[Diagnosis]:
    """Do not prune an assertion that has failed in other results, since it may discriminate there."""
    trials = (trial for results in elsewhere for trial in results.trials)
    failed = {grade.text for trial in trials for grade in trial.grades if not grade.passed}
    return [each.model_copy(update={"prune": False}) if each.text in failed else each for each in diagnoses]


def without_assertions(results: Results, pruned: Collection[tuple[str, str]]) -> Results:
    """Return the results as if some assertions, given by case and id, had never been there."""
    trials = (
        replace(trial, grades=tuple(grade for grade in trial.grades if (trial.case, grade.id) not in pruned))
        for trial in results.trials
    )
    return replace(results, trials=tuple(trials))


def _diagnose(models: Sequence[Results], case: CaseRecord, assertion: AssertionRecord) -> Diagnosis | None:
    """Classify one assertion, or return None if no model has verdicts on it in both arms."""
    subjects = [Tally.of(each.grades(each.subject, case.eval_name, assertion.id)) for each in models]
    baselines = [Tally.of(each.grades(each.baseline, case.eval_name, assertion.id)) for each in models]
    gains = [
        ours.pass_rate - theirs.pass_rate
        for ours, theirs in zip(subjects, baselines, strict=True)
        if ours.pass_rate is not None and theirs.pass_rate is not None
    ]
    if not gains:
        return None
    subject = Tally.sum(subjects)
    baseline = Tally.sum(baselines)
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
        eval_name=case.eval_name,
        id=assertion.id,
        text=assertion.text,
        kind=kind,
        subject=subject,
        baseline=baseline,
    )
