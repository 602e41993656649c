"""What `estimate` returns."""

from collections.abc import Iterable
from datetime import date
from typing import Any, Self

from pydantic import Field, InstanceOf

from skillbench_providers.catalog import Model
from skillbench_providers.pricing import total
from skillbench_providers.types import Frozen


class Range(Frozen):
    """US dollars. None if a price is unknown."""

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


class Tooled(Frozen):
    """A case that gets tools."""

    skill: str
    case: str
    tools: str
    because: str


class Estimate(Frozen):
    calls: int
    remembered_calls: int
    usd: Range
    """For the options given: in batches if --batch is."""
    live_usd: Range
    batch_usd: Range
    seconds: float
    """Live, if no rate limit gets in the way."""
    prices: str
    priced_on: date
    cases: int
    runs: int | str
    payers: dict[str, str]
    tools: tuple[Tooled, ...]
    items: tuple[Item, ...]
    overheads: tuple[Overhead, ...]
    plans: tuple[Any, ...] = Field(exclude=True, repr=False)
    to_call: tuple[InstanceOf[Model], ...] = Field(exclude=True)
