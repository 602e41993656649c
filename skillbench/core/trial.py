"""One answer to one case, from the transcript that a solver produces to its grades."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, Self

from skillbench.core.rubric import Rating
from skillbench_providers.client import Receipt
from skillbench_providers.pricing import total
from skillbench_providers.types import Compact, Step


class Grade(Compact):
    """One assertion's outcome on one answer."""

    id: str
    text: str
    passed: bool
    evidence: str = ""
    basis: Literal["quote", "absence", "whole", "check"] | None = None
    weight: float = 1.0
    unverified: bool = False
    """Whether the grader passed it without evidence that can be found. See `Trial.unverified`."""
    blind: bool = True
    """False when it was graded on the tool log, which shows the arm."""
    counted: bool = True
    """False when only an arm with the skill could pass it. It is shown, and stays out of every rate."""


State = Literal[
    "done",
    "not_run",
    "failed",
    "cut",
    "blocked",
    "empty",
    "unverified",
    "grader_failed",
    "unreadable",
    "check_error",
    "superseded",
    "missing",
]
"""Anything but `done` has no score. docs/method.md says what each means."""


class Timing(Compact):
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
    steps: tuple[Step, ...] = ()
    opened_skill: bool | None = None
    """Known when the skill was offered rather than put in the prompt."""
    timing: Timing | None = None
    grades: tuple[Grade, ...] = ()
    unverified: tuple[Grade, ...] = ()
    """The verdicts that have no score, since the grader passed them and could not show its evidence."""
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
