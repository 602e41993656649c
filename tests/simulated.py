"""Results made from bare scores, for testing the arithmetic without any call."""

from skillbench.core.grade import Grade
from skillbench.core.results import ArmRecord, AssertionRecord, CaseRecord, Metadata, Results
from skillbench.core.transcript import Timing
from skillbench.core.trial import Trial

CLAIMS = (AssertionRecord(id="won", text="won"), AssertionRecord(id="lost", text="lost"))


def results(arms, usd=(None, None), **metadata):
    """`arms` maps each label to a list of runs' scores for each case."""
    trials = [
        Trial(
            case=str(case),
            arm=arm,
            run=run,
            timing=Timing(estimated_cost_usd=usd[bool(side)]),
            grades=(
                Grade(id="won", text="won", passed=True, weight=score),
                Grade(id="lost", text="lost", passed=False, weight=1 - score),
            ),
        )
        for side, (arm, cases) in enumerate(arms.items())
        for case, scores in enumerate(cases)
        for run, score in enumerate(scores, 1)
    ]
    cases = range(len(next(iter(arms.values()))))
    metadata.setdefault("runs_per_configuration", max(map(len, next(iter(arms.values()))), default=1))
    return Results(
        metadata=Metadata(skill_name="demo", arms=[ArmRecord(label=arm) for arm in arms], **metadata),
        cases=tuple(CaseRecord(eval_id=case, eval_name=str(case), assertions=CLAIMS) for case in cases),
        trials=tuple(trials),
    )
