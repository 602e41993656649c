"""Two gradings of the same answers, side by side."""

from collections.abc import Sequence
from statistics import fmean

from skillbench.core.grade import Grade
from skillbench.core.results import Results
from skillbench.core.trial import Trial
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
    """Compare two gradings of the same trials. A verdict that is the same object in both was not repeated."""
    verdicts: list[tuple[bool, bool]] = []
    disputed = []
    lost = []
    trials = 0
    for old_results, new_results in zip(first, second, strict=True):
        for before, after in zip(old_results.trials, new_results.trials, strict=True):
            trials += 1
            if after.state != before.state:
                lost.append(after)
            for old, new in _repeated_verdicts(before, after):
                verdicts.append((old.passed, new.passed))
                if old.passed != new.passed:
                    disputed.append(_dispute(old_results.metadata.model, before, old, new))

    rate = fmean(old == new for old, new in verdicts) if verdicts else None
    lifts = {
        old.metadata.model or "?": (lift(old), lift(new)) for old, new in zip(first, second, strict=True)
    }
    has_lost_a_verdict = any(old.verdict != "incomplete" == new.verdict for old, new in lifts.values())
    return Agreement(
        verdicts=len(verdicts),
        rate=rate and rounded(rate),
        kappa=_kappa(verdicts),
        disputed=tuple(disputed),
        lifts={model: (old.estimate, new.estimate) for model, (old, new) in lifts.items()},
        ungraded=len(lost),
        error=(lost[0].error or lost[0].state) if lost else None,
        complete=bool(verdicts) and len(lost) <= MAX_MISSING * trials and not has_lost_a_verdict,
    )


def _repeated_verdicts(before: Trial, after: Trial) -> list[tuple[Grade, Grade]]:
    new = {grade.id: grade for grade in after.grades}
    return [(old, new[old.id]) for old in before.grades if new.get(old.id, old) is not old]


def _kappa(verdicts: Sequence[tuple[bool, bool]]) -> float | None:
    if not verdicts:
        return None
    observed = fmean(old == new for old, new in verdicts)
    first_passes = fmean(old for old, _ in verdicts)
    second_passes = fmean(new for _, new in verdicts)
    by_chance = first_passes * second_passes + (1 - first_passes) * (1 - second_passes)
    return rounded((observed - by_chance) / (1 - by_chance)) if by_chance < 1 else None


def _dispute(model: str | None, trial: Trial, old: Grade, new: Grade) -> Dispute:
    return Dispute(
        model=model,
        eval_name=trial.case,
        configuration=trial.arm,
        run_number=trial.run,
        text=old.text,
        first_passed=old.passed,
        first_evidence=old.evidence,
        second_evidence=new.evidence,
    )
