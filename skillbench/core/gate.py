"""The decision of a gate, as results record it."""

from typing import Literal

from skillbench_providers.types import Frozen

Fault = Literal["worse", "pass_rate", "lift", "inconclusive"]


class Broken(Frozen):
    """An assertion that the baseline passes more often, over the first draws and the new ones."""

    eval_name: str
    id: str
    text: str
    before: float
    now: float


class Gate(Frozen):
    """Whether a change may be merged, and why."""

    status: Literal["passed", "failed", "undecided"]
    ruled_out_drop: float | None = None
    """For a pass, the largest drop in the pass rate that the answers still allow, at 95% confidence."""
    answers: int | None = None
    baseline_answers: int | None = None
    """How many scored answers of each arm that figure rests on."""
    suspected: tuple[Fault, ...] = ()
    """The faults that the first draws suggested."""
    faults: tuple[Fault, ...] = ()
    """The faults that new draws confirmed. The figures below come from the new draws too."""
    confirmed_lift: float | None = None
    confirmed_pass_rate: float | None = None
    low: float | None = None
    high: float | None = None
    broken: tuple[Broken, ...] = ()
