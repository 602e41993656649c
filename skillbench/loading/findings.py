"""Gather problems, so that the user hears of all of them at once."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from skillbench.core.errors import InputError, Problem

PLACES_SHOWN = 5


@dataclass(frozen=True)
class Findings:
    """A place in a file, and the errors and warnings that it shares with every other place."""

    file: Path | None = None
    place: str = ""
    errors: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)

    def at(self, *steps: str | int) -> "Findings":
        """A place further in: `at("evals", 2)` is `evals[2]`."""
        path = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps if step != "")
        return replace(self, place=(self.place + path).removeprefix("."))

    def error(self, message: str, mend: str) -> None:
        self.errors.append(Problem(message, mend, self.file, self.place))

    def warn(self, message: str, mend: str = "") -> None:
        self.warnings.append(Problem(message, mend, self.file, self.place))

    @contextmanager
    def collecting(self) -> Iterator[None]:
        """Note what the block raises, here unless it names a file of its own, and carry on."""
        try:
            yield
        except InputError as error:
            self.errors.extend(
                problem if problem.file else replace(problem, file=self.file, place=self.place)
                for problem in error.problems
            )
        except OSError as error:
            self.error(f"Cannot read {error.filename}: {error.strerror}.", "Check the path and its rights.")

    def conclude(self) -> tuple[Problem, ...]:
        """Raise the errors, or else return the warnings."""
        if self.errors:
            raise InputError(*merged(self.errors))
        return merged(self.warnings)


def merged(problems: Iterable[Problem]) -> tuple[Problem, ...]:
    """Say once what is wrong in many places, since a habit repeats in every case of a file."""
    places = defaultdict(list)
    for problem in dict.fromkeys(problems):
        places[replace(problem, place="")].append(problem.place)
    return tuple(replace(problem, place=listed(where)) for problem, where in places.items())


def listed(names: list[str]) -> str:
    shown, rest = ", ".join(names[:PLACES_SHOWN]), len(names) - PLACES_SHOWN
    return f"{shown} and {rest} more" if rest > 0 else shown
