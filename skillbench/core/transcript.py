"""What a solver produces: an answer, the steps that led to it, and what it took."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Literal, Self

from skillbench_providers.client import Receipt
from skillbench_providers.pricing import total
from skillbench_providers.types import Compact, Frozen, Message, Step

State = Literal[
    "done",
    "not_run",
    "failed",
    "cut",
    "blocked",
    "empty",
    "unverified",
    "unseen",
    "grader_failed",
    "grader_blocked",
    "unreadable",
    "check_error",
    "superseded",
    "missing",
]
"""How a trial ended. Only `done` has a score, and docs/method.md explains the others."""

MESSAGE_SEPARATOR = "\n\n"


class Timing(Compact):
    """The tokens, time and money of the calls for one piece of work. What is unknown is None."""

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
    """What the calls would cost at list price, with no cache."""
    billed_usd: float | None = None
    reused: bool = False
    pricing_note: str | None = None

    @classmethod
    def of(cls, model: str, receipts: Sequence[Receipt]) -> Self | None:
        """Add up receipts. A reply that was discarded counts only in the bill."""
        billed_usd = total(receipt.billed_usd for receipt in receipts)
        receipts = [receipt for receipt in receipts if not receipt.discarded] or receipts[-1:]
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
            billed_usd=billed_usd,
            reused=all(receipt.reused for receipt in receipts),
        )


@dataclass(frozen=True)
class Output:
    """A file that a trial produced. It stays on disk, since a sweep can make many."""

    path: str
    source: Path


class Turn(Frozen):
    """One message of the user, and the model's reply to it."""

    user: str
    answer: str
    steps: int = 0
    """How many of the transcript's steps were taken for this reply."""
    simulated: bool = False
    """Whether a model wrote the user's message."""


@dataclass(frozen=True, kw_only=True)
class Transcript:
    """What a solver produced for one task."""

    state: State = "done"
    error: str | None = None
    answer: str | None = None
    """All the text that the user would have read, including what came beside tool calls."""
    turns: tuple[Turn, ...] = ()
    """The whole conversation, if the user wrote more than once. `answer` then joins all its replies."""
    steps: tuple[Step, ...] = ()
    """The tool calls, with their results."""
    outputs: tuple[Output, ...] = ()
    removed: tuple[str, ...] = ()
    """The input files that were deleted."""
    folder: Path | None = None
    """The working folder as it was left, for checks to look at."""
    opened_skill: bool | None = None
    """This is known only when the skill was offered, rather than put in the prompt."""
    timing: Timing | None = None
    messages: tuple[Message, ...] = ()
    """What followed the request, up to the last reply. A dialogue goes on from these, and then drops them."""
    replies: tuple["Transcript", ...] = ()
    """The transcript of each of `turns`, with the files as they were then. These are not stored."""

    def reply(self, turn: int) -> "Transcript":
        """Return the part that answers one message of the user, counted from 1."""
        if turn > len(self.turns):  # Another tool's answer holds a whole conversation as one text.
            return self
        if self.replies:
            return self.replies[turn - 1]
        steps = split_steps(self.turns, self.steps)[turn - 1]
        files = self if turn == len(self.turns) else Transcript()
        return replace(files, answer=self.turns[turn - 1].answer, steps=steps, turns=())

    @property
    def is_answered(self) -> bool:
        """Whether there is a whole answer to score."""
        return self.state == "done" and self.answer is not None

    @property
    def needs_scoring(self) -> bool:
        """Whether the scorers still have to see it. `Trial` overrides this."""
        return self.is_answered


def spoken_text(steps: Iterable[Step], last_message: str = "") -> str:
    """Join what a model wrote beside its tool calls, and then its last message."""
    messages = [*(step.said for step in steps), last_message]
    return MESSAGE_SEPARATOR.join(message for message in messages if message.strip())


def split_steps(turns: Iterable[Turn], steps: Iterable[Step]) -> list[tuple[Step, ...]]:
    """Give each turn of a conversation the steps that were taken for it."""
    remaining = iter(steps)
    return [tuple(islice(remaining, turn.steps)) for turn in turns]
