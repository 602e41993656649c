"""The errors that stop a command, and the problems that they report to the user."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Problem:
    """One thing that is wrong with the user's input: where it is, what it is, and how to mend it."""

    message: str
    mend: str = ""
    file: Path | None = None
    place: str = ""
    """Where in the file it is, such as `line 3` or `evals[2].assertions[0]`."""

    def __str__(self) -> str:
        file = Path() if self.file == Path.cwd() else self.file
        where = [str(part) for part in (file, self.place) if part]
        return _with_relative_paths(": ".join([*where, f"{self.message} {self.mend}".strip()]))


@dataclass(frozen=True, kw_only=True)
class ProblemWithCommand(Problem):
    """A problem that other options would solve. The CLI prints the user's command with those options."""

    options: Mapping[str, str] = field(hash=False)
    """The new value of each option, by its Python name, as in `{"grader": "openai/gpt-6.1-terra"}`."""


class InputError(Exception):
    """The input or the set-up is wrong. This is raised before any money is spent."""

    def __init__(self, *problems: Problem, advice: str = "") -> None:
        super().__init__("\n".join(map(str, problems)))
        self.problems = problems
        self.advice = advice


class Unfinished(Exception):
    """A call that the command cannot do without has failed. The calls that were paid for are remembered."""


def _with_relative_paths(text: str) -> str:
    """Write the paths in a text from the working directory, whose own path tells a reader nothing."""
    here = re.escape(f"{Path.cwd()}{os.sep}")
    return re.sub(rf"(?<![\w./\\-]){here}", "", text)
