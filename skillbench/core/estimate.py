"""What a plan is expected to cost."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from typing import Self

from skillbench_providers.pricing import total
from skillbench_providers.types import Frozen, Request


@dataclass(frozen=True)
class ExpectedCall:
    """A call that a solver or a scorer expects to make. With tools, it stands for a whole conversation."""

    request: Request
    output_tokens: int
    """A guess at the length of the reply, for when no earlier run tells."""
    remembered: bool = False
    turns: tuple[int, int, int] = (1, 1, 1)
    """A low, an expected and a high guess at the number of replies."""
    support_stage: str | None = None
    """The stage of a call that a solver has the supporting model make, such as the simulated user's."""


class Range(Frozen):
    """An amount in US dollars. It is None if a price is unknown."""

    low: float | None
    expected: float | None
    high: float | None

    @classmethod
    def sum(cls, ranges: Iterable["Range"]) -> Self:
        parts = list(ranges)
        return cls(**{end: total(getattr(part, end) for part in parts) for end in cls.model_fields})


class Item(Frozen):
    """One stage of one skill on one model."""

    skill: str
    model: str
    stage: str
    called: str
    """The model that does the work: the grader, when the stage is grading."""
    calls: int
    remembered_calls: int
    input_tokens: int
    output_tokens: int
    learnt: bool
    """Whether the token counts come from earlier runs."""
    usd: Range
    batch_usd: Range
    seconds: float


class Overhead(Frozen):
    """What a skill adds in real use, at list price."""

    skill: str
    model: str
    input_tokens: int
    usd_per_1000_uses: float | None


class ToolUse(Frozen):
    """A case that gets tools."""

    skill: str
    case: str
    tools: str
    because: str


class SkippedCase(Frozen):
    """A case that will not be run, since it needs something that is lacking."""

    skill: str
    case: str
    reason: str


class Estimate(Frozen):
    """The calls, the money and the time that a command is expected to take."""

    calls: int
    remembered_calls: int
    usd: Range
    """The cost under the options that were given, so in batches if --batch was."""
    live_usd: Range
    batch_usd: Range
    seconds: float
    """The time without --batch, if no rate limit gets in the way."""
    prices: str
    priced_on: date
    cases: int
    runs: int | str
    payers: dict[str, str]
    tools: tuple[ToolUse, ...]
    skipped: tuple[SkippedCase, ...]
    items: tuple[Item, ...]
    overheads: tuple[Overhead, ...]
