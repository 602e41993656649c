"""The verdict on one assertion."""

from typing import Literal

from pydantic import Field

from skillbench_providers.types import Compact

Basis = Literal["quote", "absence", "whole", "check"]
"""What a verdict rests on: a passage, something that is not there, the whole answer, or a typed check."""


class Grade(Compact):
    """One assertion's outcome on one answer."""

    id: str
    text: str
    passed: bool
    evidence: str = ""
    basis: Basis | None = None
    weight: float = 1.0
    unverified: bool = False
    """Whether the grader passed it without evidence that can be found. See `Trial.unverified`."""
    withdrawn: bool = Field(default=False, exclude=True)
    """Whether the grader passed it, and took that back when it was asked for its evidence."""
    blind: bool = True
    """Whether the grader could not tell the arm. It is false if the grader saw the tool log."""
    counted: bool = True
    """Whether it counts in pass rates. It does not if only an arm with the skill could pass it."""
