"""What must be true of an answer."""

from collections.abc import Sequence

from pydantic import Field

from skillbench.core.check import Check
from skillbench.core.grade import Basis, Grade
from skillbench_providers.types import Frozen


class Reference(Frozen):
    """A text that helps the grader to read the assertions. No arm sees it, and it is never evidence."""

    name: str
    text: str


class Assertion(Frozen):
    """One thing that must be true of an answer, which a model or a typed check decides."""

    id: str
    """No other assertion of its case has the same id."""
    text: str
    weight: float = 1.0
    checks: tuple[Check, ...] = ()
    """Typed checks, which must all pass. If there are none, a model grades the text."""
    turn: int | None = None
    """The reply that it is about, counted from 1. None stands for the whole conversation."""
    on_log: bool = False
    """Whether it is about the process, and so is graded on the tool log."""
    counted: bool = True
    """Whether it counts in pass rates. It does not if only an arm with the skill could pass it."""
    place: str = Field(default="", repr=False, exclude=True)
    """Where the evals file lists it, such as `evals[2].assertions[0]`."""
    implied: bool = False
    """Whether it was made from the expected output of a case that lists no assertions."""

    def is_guard(self, input_paths: Sequence[str]) -> bool:
        """Return whether it only forbids something, so that doing nothing would pass it."""
        if self.checks:
            return all(check.is_guard(input_paths) for check in self.checks)
        return any(wording.format("") in self.text for wording in (PROHIBITION, MUST_NOT, FAILS_IF))

    def grade(self, passed: bool, evidence: str, basis: Basis, *, unverified: bool = False) -> Grade:
        """Record a verdict on this assertion."""
        return Grade(
            id=self.id,
            text=self.text,
            passed=passed,
            evidence=evidence,
            basis=basis,
            weight=self.weight,
            unverified=unverified,
            blind=not self.on_log,
            counted=self.counted,
        )


PROHIBITION = (
    "{} (This is a prohibition, however it is phrased: the answer passes only by avoiding the fault.)"
)
"""The wording of an assertion that the evals mark as something to avoid."""

MUST_NOT = "The answer does not do or include this: {}"
"""The wording of an assertion that is made from an item which the evals forbid."""


COVERS = "The answer includes or covers this: {}"
"""The wording of an assertion that is made from a topic, which may or may not be meant word for word."""

FAILS_IF = "Does not commit this fault: {}"
"""The wording of an assertion that is made from a condition under which the evals fail an answer."""
