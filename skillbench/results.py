"""What was measured, before any arithmetic. Every figure and report is a function of `Results`."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import Literal, Self

from skillbench.inputs.rubrics import Rubric
from skillbench.judge.grade import Grade
from skillbench.judge.rubric import Rating
from skillbench_providers.caller import Receipt
from skillbench_providers.pricing import total
from skillbench_providers.spend import Spend
from skillbench_providers.types import Attachment, Frozen, Plentiful, Step

FORMAT_VERSION = 1
TIE_GAP = 0.5

State = Literal[
    "done", "not_run", "failed", "cut", "grader_failed", "unreadable", "check_error", "superseded", "missing"
]
"""Anything but `done` has no score. docs/method.md says what each means."""
Scores = dict[str, list[float]]
"""From 0 to 1: for each case, one for each run."""


class Timing(Plentiful):
    """Tokens, time and money of the calls for one piece of work. Unknown is None."""

    model: str | None = None
    served_model: str | None = None
    calls: int | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None
    total_tokens: int | None = None
    duration_ms: int | None = None
    total_duration_seconds: float | None = None
    estimated_cost_usd: float | None = None
    """At list price, with no cache."""
    billed_usd: float | None = None
    reused: bool = False
    pricing_note: str | None = None

    @classmethod
    def of(cls, model: str, receipts: Sequence[Receipt]) -> Self | None:
        if not receipts:
            return None
        usages = [receipt.reply.usage for receipt in receipts]

        def tokens(*kinds: str) -> int | None:
            return None if None in usages else sum(getattr(usage, kind) for usage in usages for kind in kinds)

        seconds = total(receipt.seconds for receipt in receipts)
        return cls(
            model=model,
            served_model=receipts[-1].reply.model,
            calls=len(receipts),
            input_tokens=tokens("input_tokens"),
            output_tokens=tokens("output_tokens"),
            cache_read_tokens=tokens("cache_read_tokens"),
            cache_write_tokens=tokens("cache_write_tokens"),
            total_tokens=tokens("input_tokens", "output_tokens"),
            duration_ms=None if seconds is None else round(seconds * 1000),
            total_duration_seconds=None if seconds is None else round(seconds, 3),
            estimated_cost_usd=total(receipt.list_usd for receipt in receipts),
            billed_usd=total(receipt.billed_usd for receipt in receipts),
            reused=all(receipt.reused for receipt in receipts),
        )


@dataclass(frozen=True)
class Output:
    """A file that a trial produced. It stays on disk, since a sweep can make many."""

    path: str
    source: Path


@dataclass(frozen=True, kw_only=True)
class Trial:
    """One answer to one case under one arm, and its grades."""

    case: str
    arm: str
    run: int
    state: State = "done"
    error: str | None = None
    answer: str | None = None
    outputs: tuple[Output, ...] = ()
    removed: tuple[str, ...] = ()
    """The input files that it deleted."""
    unseen: tuple[str, ...] = ()
    """The outputs that could not be shown to the grader."""
    documents: Mapping[str, str] | None = None
    """The text that the grader was shown of each Office file and PDF, which a page cannot show as it is."""
    folder: Path | None = None
    """As the trial left it, for checks to look at."""
    transcript: tuple[Step, ...] = ()
    opened_skill: bool | None = None
    """Known when the skill was offered rather than put in the prompt."""
    timing: Timing | None = None
    grades: tuple[Grade, ...] = ()
    rating: Rating | None = None
    grader_timing: Timing | None = None
    grader_frame: tuple[str, ...] = ()
    """The grader's prompt, cut where the answer goes. A sweep holds thousands, and each answer only once."""

    @property
    def grader_prompt(self) -> str | None:
        return (self.answer or "").join(self.grader_frame) or None

    def graded_on(self, prompt: str | None) -> Self:
        parts = prompt.split(self.answer) if prompt and self.answer else [prompt or ""]
        return replace(self, grader_frame=tuple(parts))

    @property
    def pass_rate(self) -> float | None:
        counted = [grade for grade in self.grades if grade.counted]
        weight = sum(grade.weight for grade in counted)
        if self.state != "done" or not weight:
            return None
        return sum(grade.weight for grade in counted if grade.passed) / weight


class Order(Frozen):
    """One judgement of a pair, with its positions mapped back to arms."""

    first: str
    scores: dict[str, float]
    reasoning: str

    @property
    def winner(self) -> str | None:
        (high_arm, high), (_, low) = sorted(self.scores.items(), key=lambda item: -item[1])
        return high_arm if round(high - low, 6) > TIE_GAP else None


@dataclass(frozen=True, kw_only=True)
class Comparison:
    case: str
    orders: tuple[Order, ...] = ()
    """Empty when the pair could not be judged."""
    error: str | None = None
    timing: Timing | None = None

    @property
    def order_decided(self) -> bool:
        return len({order.winner for order in self.orders}) > 1

    @property
    def winner(self) -> str | None:
        return None if self.order_decided else self.orders[0].winner

    def score(self, arm: str) -> float:
        return fmean(order.scores[arm] for order in self.orders)


class Claim(Frozen):
    """An assertion, as results record it."""

    id: str
    text: str
    weight: float = 1.0


class CaseRecord(Frozen):
    """eval_metadata.json"""

    eval_id: int | str
    eval_name: str
    prompt: str = ""
    assertions: tuple[Claim, ...] = ()
    category: str | None = None
    message: str | None = None
    """What the model was sent, where that is more than the prompt."""
    tools: str = "none"
    tools_because: str | None = None


class ArmRecord(Frozen):
    label: str
    skill_hash: str | None = None
    skill_tokens: int | None = None


class Metadata(Frozen):
    """What a result rests on. Other tools' folders tell little of it."""

    skill_name: str
    skill_hash: str | None = None
    iteration: int | None = None
    timestamp: str | None = None
    model: str | None = None
    served_models: tuple[str, ...] = ()
    grader: str | None = None
    served_graders: tuple[str, ...] = ()
    judge: str | None = None
    rubric: Rubric | None = None
    arms: tuple[ArmRecord, ...]
    """The one under test first, and its baseline last."""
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
    """Why calls were left unmade."""
    remarks: tuple[str, ...] = ()
    """What planning found that a reader should know."""


Fault = Literal["worse", "pass_rate", "lift", "inconclusive"]


class Broken(Frozen):
    """An assertion that the baseline passes more often, over the first draws and the new ones."""

    eval_name: str
    id: str
    text: str
    before: float
    now: float


class Gate(Frozen):
    status: Literal["passed", "failed", "undecided"]
    suspected: tuple[Fault, ...] = ()
    """On the first draws."""
    faults: tuple[Fault, ...] = ()
    """On the new draws, as are the figures."""
    confirmed_lift: float | None = None
    confirmed_pass_rate: float | None = None
    low: float | None = None
    high: float | None = None
    broken: tuple[Broken, ...] = ()


@dataclass(frozen=True)
class StoredRate:
    """A pass rate that a folder's own summary states, to be held against its verdicts."""

    file: str
    arm: str
    rate: float
    trial: Trial | None = None


@dataclass(frozen=True, kw_only=True)
class Results:
    """One skill on one model."""

    metadata: Metadata
    cases: tuple[CaseRecord, ...]
    trials: tuple[Trial, ...]
    comparisons: tuple[Comparison, ...] = ()
    spend: Spend | None = None
    gate: Gate | None = None
    confirmation: "Results | None" = None
    stored_rates: tuple[StoredRate, ...] = ()
    system_prompts: Mapping[str, str] = field(default_factory=dict)
    """Of each arm, and of the `grader`."""
    attachments: Mapping[str, tuple[Attachment, ...]] = field(default_factory=dict)
    """The images and PDFs of the cases that have some. A second grader must see what the first saw."""

    @property
    def arms(self) -> list[str]:
        return [arm.label for arm in self.metadata.arms]

    @property
    def subject(self) -> str:
        return self.arms[0]

    @property
    def baseline(self) -> str:
        return self.arms[-1]

    def of(self, arm: str, case: str | None = None) -> list[Trial]:
        return self._index.get((arm, case), [])

    @property
    def can_go_on(self) -> bool:
        """Whether running again would make a call. What the journal holds would only be replayed."""
        unmade = (
            t.state in ("not_run", "grader_failed") or (t.state == "failed" and t.answer is None)
            for t in self.trials
        )
        return bool(self.metadata.stopped) or any(unmade)

    def mean(
        self, arm: str, measure: Callable[[Trial], float | None] = lambda trial: trial.pass_rate
    ) -> float | None:
        """Over the cases, each of which is the mean of its runs."""
        scores = self.scores(arm, measure).values()
        return round(fmean(map(fmean, scores)), 6) if scores else None

    def only(self, names: Collection[str]) -> "Results":
        cases = tuple(case for case in self.cases if case.eval_name in names)
        return replace(self, cases=cases, trials=tuple(trial for trial in self.trials if trial.case in names))

    def grades(self, arm: str, case: str, assertion: str) -> list[Grade]:
        trials = (trial for trial in self.of(arm, case) if trial.state == "done")
        return [
            grade for trial in trials for grade in trial.grades if grade.id == assertion and grade.counted
        ]

    def scores(
        self, arm: str, measure: Callable[[Trial], float | None] = lambda trial: trial.pass_rate
    ) -> Scores:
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
