"""The content of benchmark.json."""

from collections.abc import Iterable
from statistics import fmean, stdev
from typing import Literal, Self

from pydantic import Field, computed_field

from skillbench.core.gate import Gate
from skillbench.core.grade import Grade
from skillbench.core.results import FORMAT_VERSION, Metadata, Skipped
from skillbench.core.transcript import State
from skillbench.stats.changes import AssertionChange, CaseChange
from skillbench.stats.correction import CorrectedLift
from skillbench.stats.intervals import Verdict
from skillbench.stats.lift import Completeness, Lift, rounded
from skillbench.stats.ratings import RubricSummary
from skillbench_providers.spend import Spend
from skillbench_providers.types import Compact, Frozen

Tier = Literal["strong", "moderate", "weak", "none", "negative"]


METHOD_VERSION = 2
"""Raise this when the same stored trials would give another lift. Older figures are then worked out anew."""


class Stats(Frozen):
    """The mean and the spread of the values that are known."""

    mean: float | None = None
    stddev: float | None = None
    min: float | None = None
    max: float | None = None

    @classmethod
    def of(cls, values: Iterable[float | None]) -> Self:
        known = [value for value in values if value is not None]
        if not known:
            return cls()
        spread = rounded(stdev(known)) if len(known) > 1 else 0.0
        return cls(
            mean=rounded(fmean(known)), stddev=spread, min=rounded(min(known)), max=rounded(max(known))
        )


class Tally(Compact):
    """A count of verdicts, whatever their case or weight."""

    passed: int
    failed: int
    total: int
    pass_rate: float | None

    @classmethod
    def of(cls, grades: Iterable[Grade]) -> Self:
        verdicts = [grade.passed for grade in grades if grade.counted]
        return cls.counting(sum(verdicts), len(verdicts))

    @classmethod
    def sum(cls, tallies: Iterable["Tally"]) -> Self:
        parts = list(tallies)
        return cls.counting(sum(part.passed for part in parts), sum(part.total for part in parts))

    @classmethod
    def counting(cls, passed: int, total: int) -> Self:
        rate = rounded(passed / total) if total else None
        return cls(passed=passed, failed=total - passed, total=total, pass_rate=rate)


class Cost(Frozen):
    """What an arm's answers cost at list price, without their grading."""

    total: float | None
    mean_per_eval: float | None
    guessed: bool = False
    """Whether only a total of tokens was known, so that its split into input and output was guessed."""


class ArmSummary(Frozen):
    """The scores and the costs of one arm."""

    pass_rate: Stats
    time_seconds: Stats
    tokens: Stats
    estimated_cost_usd: Cost
    pooled: Tally


class Delta(Frozen):
    """The figures of the arm under test, minus those of its baseline."""

    pass_rate: float | None
    time_seconds: float | None
    tokens: float | None
    estimated_cost_usd: float | None
    """The difference in the cost of one answer."""
    pooled_pass_rate: float | None


class RunResult(Tally):
    """The verdicts, time and tokens of one trial."""

    time_seconds: float | None
    tokens: int | None


class Run(Compact):
    """A trial that has a score, in the form that skill-creator reads."""

    eval_id: int | str
    eval_name: str
    configuration: str
    run_number: int
    result: RunResult
    expectations: tuple[Grade, ...]


class Unscored(Frozen):
    """A trial that has no score, and why."""

    eval_name: str
    configuration: str
    run_number: int
    state: State
    error: str | None


class AssertionSummary(Compact):
    """How often one assertion passed in each arm."""

    id: str
    text: str
    arms: dict[str, Tally]
    turn: int | None = None
    why_failed: str | None
    """The evidence of a failure in the arm under test."""


class CaseSummary(Frozen):
    """The mean score of one case in each arm."""

    eval_id: int | str
    eval_name: str
    title: str | None = None
    category: str | None
    scores: dict[str, float | None]
    lift: float | None
    assertions: tuple[AssertionSummary, ...]

    @property
    def label(self) -> str:
        """The name to show, which is never cut short."""
        return self.title or self.eval_name


class ComparisonSummary(Frozen):
    """The A/B comparisons, counted from the side of the arm under test."""

    wins: int = 0
    ties: int = 0
    losses: int = 0
    unjudged: int = 0
    order_decided: int = 0
    """How many of the ties are pairs whose winner changed with the order."""
    longer_won: int = 0
    mean_scores: dict[str, float] = {}

    @property
    def judged(self) -> int:
        return self.wins + self.ties + self.losses


class Change(Frozen):
    """How the lift has moved since the last comparable iteration."""

    iteration: int | None
    previous_lift: float
    lift: float
    """The present lift minus the previous one."""
    previous_value_tier: Tier


class Stamp(Frozen):
    """When an iteration was measured, at which commit, and on which versions of the model."""

    iteration: int | None
    timestamp: str | None
    commit: str | None
    dirty: bool | None
    served_models: tuple[str, ...]

    @classmethod
    def of(cls, metadata: Metadata) -> Self:
        return cls(**{name: getattr(metadata, name) for name in cls.model_fields})


class TrendPoint(Frozen):
    """The lift of one iteration, in the history of a skill on a model."""

    stamp: Stamp
    lift: Lift
    unlike: tuple[str, ...]
    """What differs from the way in which the latest iteration was measured."""


class Loading(Frozen):
    """How a skill fared when the model had to choose to open it."""

    opened: int
    trials: int
    score_when_opened: float | None
    score_when_closed: float | None
    inline_lift: float | None
    """The lift of the latest iteration that had the same skill in the prompt."""
    inline_iteration: int | None


class Improvement(Frozen):
    """An edit to the skill that a model proposes."""

    file: str
    change: str
    assertions: tuple[str, ...]
    """The assertions that it should fix, each as `case/id`."""


class AssertionAdvice(Frozen):
    """A change to the evals that a model proposes, where it blames an assertion and not the skill."""

    assertion: str
    """Its name, as `case/id`."""
    problem: str
    wording: str
    """The text to put in its place. This is empty if the assertion should be removed."""


class Advice(Frozen):
    """A model's reading of the results."""

    model: str
    why: str
    improvements: tuple[Improvement, ...]
    assertion_changes: tuple[AssertionAdvice, ...] = ()


class Benchmark(Frozen):
    """Every figure about one skill on one model."""

    format_version: int = FORMAT_VERSION
    metadata: Metadata
    lift: Lift
    corrected_lift: CorrectedLift | None = None
    """The lift once the grader's errors are allowed for, if enough of its verdicts have been labelled."""
    value_tier: Tier | None
    arms: dict[str, ArmSummary] = Field(exclude=True)
    delta: Delta = Field(exclude=True)
    comparison: ComparisonSummary
    rubric: RubricSummary | None = None
    loading: Loading | None = None
    gate: Gate | None = None
    advice: Advice | None = None
    completeness: dict[str, Completeness]
    spend: Spend | None
    delta_vs_prev_iteration: Change | None
    changes_since: Stamp | None = None
    """The iteration that `changes` are measured from, or None if none is comparable."""
    changes: tuple[CaseChange, ...] = ()
    assertion_changes: tuple[AssertionChange, ...] = ()
    skill_diff: str = ""
    """How the skill was edited since then, as a unified diff."""
    trend: tuple[TrendPoint, ...] = ()
    """The latest iterations, ending with this one. It is empty for the first."""
    notes: tuple[str, ...]
    cases: tuple[CaseSummary, ...]
    unscored: tuple[Unscored, ...]
    runs: tuple[Run, ...]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def run_summary(self) -> dict[str, ArmSummary | Delta]:
        return {**self.arms, "delta": self.delta}

    @computed_field  # type: ignore[prop-decorator]
    @property
    def skipped(self) -> tuple[Skipped, ...]:
        return self.metadata.skipped

    @property
    def subject(self) -> str:
        return self.metadata.arms[0].label

    @property
    def baseline(self) -> str:
        return self.metadata.arms[-1].label

    @property
    def labels(self) -> dict[str, str]:
        """The name to show for each case, by its `eval_name`."""
        return {case.eval_name: case.label for case in self.cases}

    def gain(self, assertion: AssertionSummary) -> float:
        """Return how much more often an assertion passes in the arm under test, or 0 if that is unknown."""
        ours = assertion.arms[self.subject].pass_rate
        theirs = assertion.arms[self.baseline].pass_rate
        return 0 if ours is None or theirs is None else ours - theirs

    @property
    def cost_is_guessed(self) -> bool:
        return any(arm.estimated_cost_usd.guessed for arm in self.arms.values())

    @property
    def verdict(self) -> Verdict:
        """The verdict on the pass rates or, where no case has assertions, on the rubric."""
        if self.rubric and self.lift.estimate is None and self.lift.verdict != "incomplete":
            return self.rubric.effect
        return self.lift.verdict

    @property
    def gate_failed(self) -> bool:
        return self.gate is not None and self.gate.status == "failed"

    @property
    def complete(self) -> bool:
        """Whether the run finished, with enough scores to be trusted."""
        outcomes = (self.lift.verdict, self.rubric and self.rubric.verdict, self.gate and self.gate.status)
        return "incomplete" not in outcomes and "undecided" not in outcomes and not self.metadata.stopped


class PastBenchmark(Frozen):
    """The part of an earlier benchmark that a later one refers to."""

    method_version: int = Field(1, exclude=True)
    metadata: Metadata
    lift: Lift

    @property
    def has_verdict(self) -> bool:
        return self.lift.verdict != "incomplete"
