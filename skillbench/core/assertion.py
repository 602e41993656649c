"""What must be true of an answer."""

from pydantic import Field

from skillbench.core.check import Check
from skillbench.core.grade import Basis, Grade
from skillbench_providers.types import Frozen


class Reference(Frozen):
    """A text that helps the grader to read the assertions. No arm sees it, and it is never evidence."""

    name: str
    text: str


class Assertion(Frozen):
    id: str
    """Unique within its case."""
    text: str
    weight: float = 1.0
    checks: tuple[Check, ...] = ()
    """Typed checks, which must all pass. If there are none, a model grades the text."""
    turn: int | None = None
    """The message of the user whose reply it is about, where 1 is the prompt. By default, it is about all."""
    on_log: bool = False
    """Whether it is about the process, and so is graded on the tool log."""
    counted: bool = True
    """False if only an arm with the skill could pass it, which keeps it out of the lift."""
    place: str = Field(default="", repr=False, exclude=True)
    """Where the evals file lists it, such as `evals[2].assertions[0]`."""
    implied: bool = False
    """Whether it was made from the expected output of a case that lists no assertions."""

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

MUST_NOT = "The answer does not do or include this: {}"
