"""What can be wrong with the user's input, and how to say it."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Problem:
    """One fault: where it is, what it is, and how to mend it."""

    message: str
    mend: str = ""
    file: Path | None = None
    place: str = ""
    """Within the file, such as `line 3` or `evals[2].assertions[0]`."""

    def __str__(self) -> str:
        where = [str(part) for part in (self.file, self.place) if part]
        return ": ".join([*where, f"{self.message} {self.mend}".strip()])


@dataclass(frozen=True, kw_only=True)
class MissingGraderKey(Problem):
    grader: str
    """One that the user can call."""


class InputError(Exception):
    """Bad input or set-up, found before any spending."""

    def __init__(self, *problems: Problem, advice: str = "") -> None:
        super().__init__("\n".join(map(str, problems)))
        self.problems = problems
        self.advice = advice


class Unfinished(Exception):
    """A call that the command cannot do without has failed. What was paid for is remembered."""
