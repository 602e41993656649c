"""The interface of a scorer."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from skillbench.core.estimate import ExpectedCall
from skillbench.core.exhibit import Exhibit
from skillbench.core.grade import Grade
from skillbench.core.rubric import Rating
from skillbench_providers.client import ModelClient


@dataclass(frozen=True)
class Score:
    """The grades or the rating that one scorer gave to one exhibit."""

    grades: tuple[Grade, ...] = ()
    rating: Rating | None = None
    prompt: str | None = None
    """What the grader was sent, which the review page shows."""


class Scorer(ABC):
    """Scores an exhibit, without knowing the arm that it came from."""

    stage = "grade"
    """The name under which its calls are billed."""

    @abstractmethod
    async def score(self, exhibit: Exhibit, client: ModelClient) -> Score:
        """Score an exhibit. On any failure, raise `CheckError`, `Unreadable` or a `ProviderError`."""

    def expected_calls(self, exhibit: Exhibit, client: ModelClient) -> list[ExpectedCall]:
        """List the calls that `score` would make, for the estimate."""
        return []
