"""Two gradings of the same answers, side by side."""

from collections.abc import Sequence
from statistics import fmean

from skillbench.core.results import Results
from skillbench.stats.lift import MAX_MISSING, lift, rounded
from skillbench_providers.types import Frozen


class Dispute(Frozen):
    model: str | None
    eval_name: str
    configuration: str
    run_number: int
    text: str
    first_passed: bool
    first_evidence: str
    second_evidence: str


class Agreement(Frozen):
    verdicts: int
    rate: float | None
    kappa: float | None
    """Cohen's: agreement beyond chance. None when both graders always said the same one thing."""
    disputed: tuple[Dispute, ...]
    lifts: dict[str, tuple[float | None, float | None]]
    """By model: under the first grader and under the second."""
    ungraded: int
    error: str | None
    complete: bool


def agreement(first: Sequence[Results], second: Sequence[Results]) -> Agreement:
    trials = [
        (a.metadata.model, *pair)
        for a, b in zip(first, second, strict=True)
        for pair in zip(a.trials, b.trials, strict=True)
    ]
    lost = [new for _, old, new in trials if new.state != old.state]
    pairs = [
        (model, trial, old, new)
        for model, trial, again in trials
        for old, new in zip(trial.grades, again.grades, strict=False)
        if new is not old
    ]
    rate = kappa = None
    if pairs:
        rate = fmean(old.passed == new.passed for *_, old, new in pairs)
        ours, theirs = fmean(old.passed for *_, old, _ in pairs), fmean(new.passed for *_, new in pairs)
        chance = ours * theirs + (1 - ours) * (1 - theirs)
        kappa = rounded((rate - chance) / (1 - chance)) if chance < 1 else None
    return Agreement(
        verdicts=len(pairs),
        rate=rate and rounded(rate),
        kappa=kappa,
        disputed=tuple(
            Dispute(
                model=model,
                eval_name=trial.case,
                configuration=trial.arm,
                run_number=trial.run,
                text=old.text,
                first_passed=old.passed,
                first_evidence=old.evidence,
                second_evidence=new.evidence,
            )
            for model, trial, old, new in pairs
            if old.passed != new.passed
        ),
        lifts={
            a.metadata.model or "?": (lift(a).estimate, lift(b).estimate)
            for a, b in zip(first, second, strict=True)
        },
        ungraded=len(lost),
        error=lost[0].error if lost else None,
        complete=bool(pairs) and len(lost) <= MAX_MISSING * len(trials),
    )
