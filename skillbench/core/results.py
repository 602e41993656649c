"""What was measured, before any arithmetic. Every figure and report is a function of `Results`."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import fmean
from typing import Literal

from skillbench.core.assertion import Reference
from skillbench.core.estimate import Overhead
from skillbench.core.gate import Gate
from skillbench.core.grade import Grade
from skillbench.core.rubric import Rubric
from skillbench.core.transcript import State, Timing
from skillbench.core.trial import Trial
from skillbench_providers.spend import Spend
from skillbench_providers.types import Attachment, Frozen

FORMAT_VERSION = 1
TIE_MARGIN = 0.5
"""The judge's two scores are a tie unless they differ by more than this."""
RETRIED_STATES: tuple[State, ...] = (
    "not_run",
    "empty",
    "unverified",
    "grader_failed",
    "grader_blocked",
    "unreadable",
)
"""The states of a trial whose answer or grades are asked for again when the command is run again."""

Scores = dict[str, list[float]]
"""For each case, the score of each run, from 0 to 1."""


class Order(Frozen):
    """The judge's scores for two answers that it saw in one order. `first` is the arm that it saw first."""

    first: str
    scores: dict[str, float]
    reasoning: str

    @property
    def winner(self) -> str | None:
        """The arm with the higher score, or None for a tie."""
        lead = max(self.scores.values()) - min(self.scores.values())
        return max(self.scores, key=self.scores.__getitem__) if round(lead, 6) > TIE_MARGIN else None


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """The blind A/B comparison of two answers to one case, judged in both orders."""

    case: str
    orders: tuple[Order, ...] = ()
    """Empty when the pair could not be judged."""
    error: str | None = None
    blocked: bool = False
    """Whether the provider blocked the judge's reply, in which case asking again would not help."""
    timing: Timing | None = None
    prompt: str | None = None
    """The message that the judge was sent for the first order. The other has the answers swapped."""

    @property
    def order_decided(self) -> bool:
        """Whether the winner changed with the order of the answers, which counts as a tie."""
        return len({order.winner for order in self.orders}) > 1

    @property
    def winner(self) -> str | None:
        return None if self.order_decided else self.orders[0].winner

    def score(self, arm: str) -> float:
        return fmean(order.scores[arm] for order in self.orders)


class AssertionRecord(Frozen):
    """An assertion, as results record it."""

    id: str
    text: str
    weight: float = 1.0
    turn: int | None = None
    """The reply that it is about, counted from 1. None stands for the whole conversation."""


class CaseRecord(Frozen):
    """A case, as eval_metadata.json records it."""

    eval_id: int | str
    eval_name: str
    title: str | None = None
    """The name that its author gave it, where that was too long for `eval_name`."""
    prompt: str = ""
    assertions: tuple[AssertionRecord, ...] = ()
    category: str | None = None
    message: str | None = None
    """What the model was sent, where that is more than the prompt."""
    tools: str = "none"
    tools_because: str | None = None
    grader_references: tuple[Reference, ...] = ()
    """What the grader was shown beside the answer."""


class ArmRecord(Frozen):
    """An arm, as results record it."""

    label: str
    skill_hash: str | None = None
    skill_tokens: int | None = None


class SeenAnswers(Frozen):
    """Answers that an earlier iteration graded on other assertions.

    The present assertions may have been written to fit them, which would flatter the lift.
    """

    iteration: int | None
    """The first iteration that graded them."""
    lift: float | None
    """The lift that it found."""
    cases: tuple[str, ...]


class Skipped(Frozen):
    """A case that was not run, since it needs something that is lacking."""

    case: str
    reason: str
    """What is lacking, and how to provide it."""


class IdleAssertion(Frozen):
    """An assertion that an unrelated answer passed, so that a pass of it proves nothing."""

    case: str
    text: str
    is_positive: bool
    """Whether it asks for something that the answer must say or do, as opposed to avoid."""


class Controls(Frozen):
    """What the grader made of a fixed answer that has nothing to do with the cases."""

    cases: tuple[str, ...]
    positive_assertions: int
    """How many of the graded assertions ask for something, which that answer cannot have."""
    passed: tuple[IdleAssertion, ...] = ()
    error: str | None = None


GraderFault = Literal["passes_anything", "withdraws_passes", "not_tried"]


class Metadata(Frozen):
    """How a result was measured. Most of it is unknown for another tool's folder."""

    skill_name: str
    skill_hash: str | None = None
    iteration: int | None = None
    timestamp: str | None = None
    commit: str | None = None
    """The commit that the skill's repository had checked out."""
    dirty: bool | None = None
    """Whether the working tree differed from that commit."""
    model: str | None = None
    served_models: tuple[str, ...] = ()
    grader: str | None = None
    served_graders: tuple[str, ...] = ()
    judge: str | None = None
    rubric: Rubric | None = None
    arms: tuple[ArmRecord, ...]
    """The arm under test comes first, and its baseline last."""
    evals_run: tuple[int | str, ...] = ()
    runs_per_configuration: int = 1
    alpha: float = 0.05
    """One minus the confidence of an interval. Lower when the data were looked at several times."""
    settings: dict[str, str | int | bool | None] = {}
    epoch: int | None = None
    cases_hash: str | None = None
    assertions_hash: str | None = None
    prompt_hashes: dict[str, str] = {}
    price_data: str | None = None
    stopped: str | None = None
    """Why the command stopped before it had made all its calls."""
    remarks: tuple[str, ...] = ()
    """What planning found that a reader should know."""
    skipped: tuple[Skipped, ...] = ()
    seen_answers: SeenAnswers | None = None
    controls: Controls | None = None
    grader_fault: GraderFault | None = None
    """Why the grader's verdicts cannot be trusted, in which case the verdict is `incomplete`."""
    real_use: Overhead | None = None
    """What an agent loads of the skill under test, and what that costs."""


@dataclass(frozen=True)
class StoredRate:
    """A pass rate that a stored summary states. Reports check it against the stored verdicts."""

    file: str
    arm: str
    rate: float
    trial: Trial | None = None


@dataclass(frozen=True, kw_only=True)
class Results:
    """Everything that was measured of one skill on one model."""

    metadata: Metadata
    cases: tuple[CaseRecord, ...]
    trials: tuple[Trial, ...]
    comparisons: tuple[Comparison, ...] = ()
    spend: Spend | None = None
    gate: Gate | None = None
    confirmation: "Results | None" = None
    stored_rates: tuple[StoredRate, ...] = ()
    system_prompts: Mapping[str, str] = field(default_factory=dict)
    """The system prompt of each arm, and those of the `grader` and the `judge`."""
    attachments: Mapping[str, tuple[Attachment, ...]] = field(default_factory=dict)
    """The images and PDFs of the cases that have some. A second grader must see what the first saw."""
    skill_files: Mapping[str, str] = field(default_factory=dict)
    """The text of each file of the skill under test, so that a later iteration can show what was edited."""
    half_written: bool = False
    """Whether they were read from a folder whose writing was interrupted, and so may lack anything."""

    @property
    def arms(self) -> list[str]:
        return [arm.label for arm in self.metadata.arms]

    @property
    def subject(self) -> str:
        """The label of the arm under test."""
        return self.arms[0]

    @property
    def baseline(self) -> str:
        return self.arms[-1]

    @property
    def prompts(self) -> dict[str, str]:
        """The prompt of each case, by its name."""
        return {case.eval_name: case.prompt for case in self.cases}

    def of(self, arm: str, case: str | None = None) -> list[Trial]:
        """Return the trials of an arm, in one case or in all."""
        return self._index.get((arm, case), [])

    @property
    def can_go_on(self) -> bool:
        """Whether running again would make a call, and not only replay what the journal holds."""
        return (
            bool(self.metadata.stopped)
            or self.half_written
            or any(map(_is_retried, self.trials))
            or any(map(self._is_judged_again, self.comparisons))
        )

    def _is_judged_again(self, comparison: Comparison) -> bool:
        if comparison.orders or comparison.blocked:
            return False
        pair = [trial for arm in self.arms for trial in self.of(arm, comparison.case)[:1]]
        return all(trial.state == "done" and trial.answer is not None for trial in pair)

    def mean(
        self, arm: str, measure: Callable[[Trial], float | None] = lambda trial: trial.pass_rate
    ) -> float | None:
        """Return an arm's mean score. Every case weighs the same, however many runs it has."""
        scores = self.scores(arm, measure).values()
        return round(fmean(map(fmean, scores)), 6) if scores else None

    def only(self, names: Collection[str]) -> "Results":
        """Return the results of the named cases alone."""
        cases = tuple(case for case in self.cases if case.eval_name in names)
        return replace(self, cases=cases, trials=tuple(trial for trial in self.trials if trial.case in names))

    def grades(self, arm: str, case: str, assertion: str) -> list[Grade]:
        """Return the scored verdicts on one assertion, one for each run."""
        trials = (trial for trial in self.of(arm, case) if trial.state == "done")
        return [
            grade for trial in trials for grade in trial.grades if grade.id == assertion and grade.counted
        ]

    def scores(
        self, arm: str, measure: Callable[[Trial], float | None] = lambda trial: trial.pass_rate
    ) -> Scores:
        """Return an arm's scores by case, leaving out the trials that have none."""
        scores: Scores = {}
        for trial in self.of(arm):
            if (score := measure(trial)) is not None:
                scores.setdefault(trial.case, []).append(score)
        return scores

    @cached_property
    def _index(self) -> dict[tuple[str, str | None], list[Trial]]:
        index: dict[tuple[str, str | None], list[Trial]] = {}
        for trial in self.trials:
            index.setdefault((trial.arm, None), []).append(trial)
            index.setdefault((trial.arm, trial.case), []).append(trial)
        return index


def _is_retried(trial: Trial) -> bool:
    never_answered = trial.state == "failed" and trial.answer is None
    return trial.state in RETRIED_STATES or never_answered or bool(trial.unverified)


class Unmeasured(Frozen):
    """A skill that a command was given but did not measure."""

    skill: str
    reason: str
    """A whole sentence, in the language of the report."""
    leaves_gate_undecided: bool = False
    needed_cap: float | None = None
    """If the cap was too low, one that is expected to do, in US dollars."""
