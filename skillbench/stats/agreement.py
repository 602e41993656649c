"""Two gradings of the same answers, side by side."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from skillbench.core.grade import Grade
from skillbench.core.results import GraderFault, Results
from skillbench.core.trial import Trial
from skillbench.stats.accuracy import Confusion
from skillbench.stats.lift import MAX_MISSING, lift
from skillbench_providers.types import Frozen


class VerdictKey(NamedTuple):
    """Names one assertion on one answer, among several results."""

    results: int
    """The position of its results in their list."""
    case: str
    arm: str
    run: int
    assertion: str

    @property
    def answer(self) -> tuple[int, str, str, int]:
        return self.results, self.case, self.arm, self.run


Verdicts = Mapping[VerdictKey, Grade]


class Dispute(Frozen):
    """A verdict on which two graders differ."""

    model: str | None
    eval_name: str
    configuration: str
    run_number: int
    text: str
    first_passed: bool
    first_evidence: str
    second_evidence: str


class Agreement(Frozen):
    """How far a second grader agrees with the first. Unless it is complete, it has no rate or kappa."""

    verdicts: int
    rate: float | None
    kappa: float | None
    """Cohen's: agreement beyond chance. None when both graders always said the same one thing."""
    disputed: tuple[Dispute, ...]
    lifts: dict[str, tuple[float | None, float | None]]
    """By model: under the first grader and under the second."""
    ungraded: int
    """How many answers lack some verdict of the second grader."""
    ungraded_verdicts: int
    error: str | None
    grader_fault: GraderFault | None
    complete: bool


def model_verdicts(trial: Trial) -> list[Grade]:
    """List the verdicts, verified or not, that a model gave on an answer that is still there to read."""
    if trial.state not in ("done", "unverified") or (trial.answer is None and not trial.outputs):
        return []
    return [grade for grade in (*trial.grades, *trial.unverified) if grade.basis != "check"]


def verdicts_of(graded: Sequence[Results]) -> Verdicts:
    """Return every verdict by a model that has a score."""
    return {
        VerdictKey(position, trial.case, trial.arm, trial.run, grade.id): grade
        for position, results in enumerate(graded)
        for trial in results.trials
        for grade in model_verdicts(trial)
        if not grade.unverified
    }


def fault_of(graded: Sequence[Results]) -> GraderFault | None:
    """Return why a grader cannot be trusted, if any of its results showed that."""
    return next(filter(None, (results.metadata.grader_fault for results in graded)), None)


def was_stopped(graded: Sequence[Results]) -> bool:
    """Tell whether the grading ended early, as it does at the cap."""
    return any(results.metadata.stopped for results in graded)


def agreement(first: Sequence[Results], second: Sequence[Results], error: str) -> Agreement:
    """Compare two gradings of the same trials. `error` says why the second lacks verdicts, if it does."""
    old = verdicts_of(first)
    new = verdicts_of(second)
    lost = old.keys() - new.keys()
    table = Confusion.of((old[key].passed, new[key].passed) for key in old if key in new)
    lifts = {
        before.metadata.model or "?": (lift(before), lift(after))
        for before, after in zip(first, second, strict=True)
    }
    has_lost_a_verdict = any(
        before.verdict != "incomplete" == after.verdict for before, after in lifts.values()
    )
    is_usable = len(lost) <= MAX_MISSING * len(old) and not has_lost_a_verdict and not fault_of(second)
    complete = table.total > 0 and is_usable and not was_stopped(second)
    return Agreement(
        verdicts=round(table.total),
        rate=table.accuracy if complete else None,
        kappa=table.kappa if complete else None,
        disputed=tuple(_disputes(first, old, new)),
        lifts={
            model: (before.estimate, after.estimate if complete else None)
            for model, (before, after) in lifts.items()
        },
        ungraded=len({key.answer for key in lost}),
        ungraded_verdicts=len(lost),
        error=error or None,
        grader_fault=fault_of(second),
        complete=complete,
    )


def _disputes(first: Sequence[Results], old: Verdicts, new: Verdicts) -> Iterator[Dispute]:
    for key, grade in old.items():
        if key in new and new[key].passed != grade.passed:
            yield Dispute(
                model=first[key.results].metadata.model,
                eval_name=key.case,
                configuration=key.arm,
                run_number=key.run,
                text=grade.text,
                first_passed=grade.passed,
                first_evidence=grade.evidence,
                second_evidence=new[key].evidence,
            )
