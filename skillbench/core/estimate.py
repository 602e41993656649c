"""What a plan is expected to cost."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Self

from skillbench_providers.pricing import total
from skillbench_providers.spend import Spend
from skillbench_providers.types import Frozen, Request

CONFIRMING_STAGE = "confirm"
"""The stage under which an estimate lists the calls that a gate makes only if it suspects a fault."""
SHARED_ERROR = 0.6
"""The assumed correlation between the errors for two skills, since a wordy model is wordy for both."""


@dataclass(frozen=True)
class ExpectedCall:
    """A call that a solver or a scorer expects to make. With tools, it stands for a whole conversation."""

    request: Request
    output_tokens: int
    """A guess at the length of the reply, as `likely_tokens` counts it, for when no earlier run tells."""
    remembered: bool = False
    turns: tuple[int, int, int] = (1, 1, 1)
    """A low, an expected and a high guess at the number of replies."""
    support_stage: str | None = None
    """The stage of a call that a solver has the supporting model make, such as the simulated user's."""
    waiting: bool = False
    """Whether an earlier command has sent it in a batch, so that it is ordered already."""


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
    waiting_calls: int = 0
    """The calls that wait in a batch. They are not among `calls`, and their cost is not in `usd`."""
    waiting_usd: float | None = 0.0


def total_of(items: Iterable[Item], *, batch: bool = False) -> Range:
    """Add up the cost of some items. The errors of different skills partly cancel out."""
    by_skill = defaultdict(list)
    for item in items:
        by_skill[item.skill].append(item.batch_usd if batch else item.usd)
    skills = list(map(Range.sum, by_skill.values()))
    expected = Range.sum(skills).expected
    if expected is None or len(skills) == 1:
        return Range.sum(skills)
    below = _joint_error([(each.expected or 0) - (each.low or 0) for each in skills])
    above = _joint_error([(each.high or 0) - (each.expected or 0) for each in skills])
    return Range(low=round(expected - below, 9), expected=expected, high=round(expected + above, 9))


def _joint_error(errors: Sequence[float]) -> float:
    variance = SHARED_ERROR * sum(errors) ** 2 + (1 - SHARED_ERROR) * sum(error**2 for error in errors)
    return math.sqrt(variance)


class Overhead(Frozen):
    """What an agent loads of a skill in real use, and what reading that once costs at list price."""

    skill: str
    model: str
    description_tokens: int
    """The name and the description, which are in every conversation."""
    instruction_tokens: int
    """SKILL.md, which is loaded when the skill fires."""
    reference_tokens: int
    """All the references, each of which is loaded only if it is opened."""
    opened_tokens: int | None
    """The mean size of the references that were opened in a use, if a run has shown it."""
    measured_uses: int
    input_tokens: int
    """What one use loads: the description, SKILL.md and the references that were seen to be opened."""
    usd_per_1000_conversations: float | None
    """The cost where the skill does not fire."""
    usd_per_1000_uses: float | None
    max_usd_per_1000_uses: float | None
    """The cost if every reference is opened."""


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
    run_range: tuple[int, int, int] | None = None
    """The runs behind the low, expected and high figures, if the command decides how many to make."""
    waiting_calls: int = 0
    waiting_usd: float | None = 0.0
    """The expected bill for the calls that wait in batches, which is owed whether or not the run goes on."""
    pilot: Spend | None = None
    """What --pilot was billed. The other figures are for what is left to buy."""
