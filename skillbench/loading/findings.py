"""Collects problems, so that the user hears of all of them at once."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from skillbench.core.errors import InputError, Problem

PLACES_SHOWN = 5


@dataclass(frozen=True)
class Findings:
    """Records errors and warnings at a place in a file. The copies that `at` makes add to the same lists."""

    file: Path | None = None
    place: str = ""
    errors: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)

    def at(self, *steps: str | int) -> "Findings":
        """Return the findings for a place inside this one: `at("evals", 2)` is `evals[2]`."""
        path = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps if step != "")
        return Findings(self.file, (self.place + path).removeprefix("."), self.errors, self.warnings)

    def error(self, message: str, mend: str) -> None:
        """Record a problem that stops the command."""
        self.errors.append(Problem(message, mend, self.file, self.place))

    def warn(self, message: str, mend: str = "") -> None:
        """Record a problem that the command can go on with."""
        self.warnings.append(Problem(message, mend, self.file, self.place))

    @contextmanager
    def collecting(self) -> Iterator[None]:
        """Record the errors that a block raises, and carry on after it."""
        try:
            yield
        except InputError as error:
            self.errors.extend(
                problem if problem.file else replace(problem, file=self.file, place=self.place)
                for problem in error.problems
            )
        except OSError as error:
            self.error(
                f"Cannot read {error.filename}: {error.strerror}.", "Check the path and its permissions."
            )

    def conclude(self) -> tuple[Problem, ...]:
        """Raise the errors, or else return the warnings."""
        if self.errors:
            raise InputError(*merged(self.errors))
        return merged(self.warnings)


def merged(problems: Iterable[Problem]) -> tuple[Problem, ...]:
    """Merge problems that differ only in their place, since one mistake often repeats in every case."""
    places = defaultdict(list)
    for problem in dict.fromkeys(problems):
        places[replace(problem, place="")].append(problem.place)
    return tuple(replace(problem, place=listed(where)) for problem, where in places.items())


def listed(names: list[str]) -> str:
    """Join the first few names with commas, and count the rest."""
    shown = ", ".join(names[:PLACES_SHOWN])
    rest = len(names) - PLACES_SHOWN
    return f"{shown} and {rest} more" if rest > 0 else shown


def in_common(warnings: Mapping[str, Iterable[Problem]]) -> dict[Problem, list[str]]:
    """Return each warning that several skills have, without its file and place, and those skills."""
    skills = defaultdict(list)
    for skill, problems in warnings.items():
        for problem in dict.fromkeys(map(_anywhere, problems)):
            skills[problem].append(skill)
    return {problem: names for problem, names in skills.items() if len(names) > 1}


def said_once(warnings: Mapping[str, Sequence[Problem]]) -> list[str]:
    """Word the warnings of several skills, with one sentence for those that are alike."""
    common = in_common(warnings)
    own = [str(each) for problems in warnings.values() for each in problems if _anywhere(each) not in common]
    return [*own, *(counted(str(problem), skills) for problem, skills in common.items())]


def counted(warning: str, skills: Sequence[str]) -> str:
    """Put before a warning how many skills have it, and which."""
    return f"{len(skills)} skills ({listed(list(skills))}): {warning}"


def _anywhere(problem: Problem) -> Problem:
    return replace(problem, file=None, place="")
