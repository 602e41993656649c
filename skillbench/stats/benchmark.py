"""The content of benchmark.json."""

from collections.abc import Iterable
from statistics import fmean, stdev
from typing import Literal, Self

from pydantic import Field, computed_field

from skillbench.core.results import FORMAT_VERSION, Gate, Metadata
from skillbench.core.trial import Grade, State
from skillbench.stats.lift import Completeness, Lift, rounded
from skillbench.stats.ratings import RubricSummary
from skillbench_providers.spend import Spend
from skillbench_providers.types import Compact, Frozen

Tier = Literal["strong", "moderate", "weak", "none", "negative"]


class Stats(Frozen):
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
    """Counted over assertions, whatever their case or weight."""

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
    pass_rate: Stats
    time_seconds: Stats
    tokens: Stats
    estimated_cost_usd: Cost
    pooled: Tally


class Delta(Frozen):
    """The arm under test, less its baseline."""

    pass_rate: float | None
    time_seconds: float | None
    tokens: float | None
    estimated_cost_usd: float | None
    """For one answer."""
    pooled_pass_rate: float | None


class RunResult(Tally):
    time_seconds: float | None
    tokens: int | None


class Run(Compact):
    eval_id: int | str
    eval_name: str
    configuration: str
    run_number: int
    result: RunResult
    expectations: tuple[Grade, ...]


class Unscored(Frozen):
    eval_name: str
    configuration: str
    run_number: int
    state: State
    error: str | None


class AssertionSummary(Compact):
    id: str
    text: str
    arms: dict[str, Tally]
    why_failed: str | None
    """The evidence of a failure in the arm under test."""


class CaseSummary(Frozen):
    eval_id: int | str
    eval_name: str
    category: str | None
    scores: dict[str, float | None]
    lift: float | None
    assertions: tuple[AssertionSummary, ...]


class ComparisonSummary(Frozen):
    """From the side of the arm under test."""

    wins: int = 0
    ties: int = 0
    losses: int = 0
    unjudged: int = 0
    order_decided: int = 0
    """Ties that are ties because the outcome changed with the order."""
    longer_won: int = 0
    mean_scores: dict[str, float] = {}

    @property
    def judged(self) -> int:
        return self.wins + self.ties + self.losses


class Change(Frozen):
    """Since the previous iteration on the same model."""

    iteration: int | None
    previous_lift: float
    lift: float
    """This lift less that one."""
    previous_value_tier: Tier


class Loading(Frozen):
    """How a skill fared when the model had to choose to open it."""

    opened: int
    trials: int
    score_when_opened: float | None
    score_when_closed: float | None
    inline_lift: float | None
    """From the latest iteration that had the same skill in the prompt."""
    inline_iteration: int | None


class Improvement(Frozen):
    file: str
    change: str
    assertions: tuple[str, ...]
    """As `case/id`."""


class Advice(Frozen):
    """A model's reading of the results."""

    model: str
    why: str
    improvements: tuple[Improvement, ...]


class Benchmark(Frozen):
    format_version: int = FORMAT_VERSION
    metadata: Metadata
    lift: Lift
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
    notes: tuple[str, ...]
    cases: tuple[CaseSummary, ...]
    unscored: tuple[Unscored, ...]
    runs: tuple[Run, ...]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def run_summary(self) -> dict[str, ArmSummary | Delta]:
        return {**self.arms, "delta": self.delta}

    @property
    def subject(self) -> str:
        return self.metadata.arms[0].label

    @property
    def baseline(self) -> str:
        return self.metadata.arms[-1].label

    def gain(self, assertion: AssertionSummary) -> float:
        """How much more often it passes in the arm under test. 0 if either arm never graded it."""
        ours, theirs = (assertion.arms[arm].pass_rate for arm in (self.subject, self.baseline))
        return 0 if ours is None or theirs is None else ours - theirs

    @property
    def cost_is_guessed(self) -> bool:
        return any(arm.estimated_cost_usd.guessed for arm in self.arms.values())

    @property
    def gate_failed(self) -> bool:
        return self.gate is not None and self.gate.status == "failed"

    @property
    def complete(self) -> bool:
        """False if the run stopped early, or lost too much to be trusted."""
        outcomes = (self.lift.verdict, self.rubric and self.rubric.verdict, self.gate and self.gate.status)
        return "incomplete" not in outcomes and "undecided" not in outcomes and not self.metadata.stopped


class PastBenchmark(Frozen):
    """As much of an earlier iteration as a later one refers to."""

    metadata: Metadata
    lift: Lift
