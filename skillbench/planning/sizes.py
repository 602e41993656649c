"""Guesses the size of a call, from earlier calls if there are any, and how far off that guess may be.

An error has a part that all the cases share, and a part of each case's own, which averages out. The figures
here are the half-widths of the range, as logarithms. benchmarks/estimates.py tries them on real answers.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Self

from skillbench.core.estimate import ExpectedCall
from skillbench_providers.catalog import Model
from skillbench_providers.journal import Averages
from skillbench_providers.pricing import CHARACTERS_PER_TOKEN, likely_input_tokens, tokens_per_guess, total
from skillbench_providers.types import Request

LOW, EXPECTED, HIGH = SCENARIOS = range(3)

ASSUMED_INPUT_ERROR = 0.16
LEARNT_INPUT_ERROR = 0.05
ASSUMED_LENGTH_ERROR = 0.67
SHORT_ANSWERS_ERROR = 0.9
"""Suites with very short answers are commoner than those with very long ones, so the low end goes further."""
MAX_ASSUMED_WIDTH = math.log(5)
"""A range that is wider than this is of no use as a budget."""
DRIFT_ERROR = 0.15
"""How much an edit of the skill may change the length of all its answers."""
CASE_ERROR = 0.65
"""How much the length of an answer differs from case to case."""
RUN_ERROR = 0.3
"""How much it differs between two runs of one case."""
TOOLS_ERROR = 0.3
"""What tools add, since the number of turns varies too."""


@dataclass(frozen=True)
class History:
    """The averages over earlier calls that are like an expected one."""

    averages: Averages
    samples: int | None
    """How many other cases or calls they rest on. It is None if they are of the same case."""

    @classmethod
    def of_other_cases(cls, cases: Sequence[Averages]) -> Self:
        """Pool the averages of several cases, each of which counts as one conversation."""
        turns = [case.turns for case in cases]
        usd = total(case.usd and case.usd * case.turns for case in cases)
        pooled = Averages(
            calls=sum(case.calls for case in cases),
            tokens_per_guess=fmean(case.tokens_per_guess for case in cases),
            output_tokens=fmean([case.output_tokens for case in cases], turns),
            seconds=max(filter(None, (case.seconds for case in cases)), default=None),
            text_bytes=fmean([case.text_bytes for case in cases], turns),
            distinct=fmean(case.distinct for case in cases),
            usd=usd and usd / sum(turns),
            turns=fmean(turns),
        )
        return cls(pooled, len(cases))


@dataclass(frozen=True)
class SizedCall:
    """An expected call, with what earlier runs tell of its size."""

    stage: str
    model: Model
    expected: ExpectedCall
    history: History | None
    cases: int
    """The number of cases over which its error is averaged."""
    chance: float = 1.0
    """The chance that it is made at all, since identical answers share one grading."""
    answers: tuple["SizedCall", ...] = ()
    """The calls whose replies, which do not exist yet, are part of its input."""
    measured_turns: float | None = None

    @property
    def request(self) -> Request:
        return self.expected.request

    @property
    def averages(self) -> Averages | None:
        return self.history.averages if self.history else None

    @property
    def remembered(self) -> bool:
        return self.expected.remembered and not self.answers

    @property
    def waiting(self) -> bool:
        return self.expected.waiting and not self.answers

    @property
    def is_due(self) -> bool:
        return not self.remembered and not self.waiting

    @cached_property
    def guessed_tokens(self) -> int:
        """The input tokens as they are guessed from the text, before any correction for the model."""
        return likely_input_tokens(self.request)

    @property
    def input_tokens(self) -> float:
        return self.guessed_tokens * self._tokens_per_guess

    @cached_property
    def output_tokens(self) -> float:
        if self.averages:
            return min(self.averages.output_tokens, self.request.max_tokens)
        return min(self.expected.output_tokens * self._tokens_per_guess, self.request.max_tokens)

    def written_bytes(self, scenario: int) -> float:
        """Return the length of what the model writes in all its turns, which a grader has to read."""
        if self.averages and not self.request.tools:  # The tokens include thinking, which is not shown.
            usual = self.averages.text_bytes
        else:
            usual = self.output_tokens / self._tokens_per_guess * CHARACTERS_PER_TOKEN
        return usual * self.tokens[scenario][1] / (self.output_tokens or 1) * self.turns(scenario)

    @cached_property
    def tokens(self) -> list[tuple[float, float]]:
        """The input and output tokens in each scenario."""
        return [(self._input_in(scenario), self._output_in(scenario)) for scenario in SCENARIOS]

    def turns(self, scenario: int) -> float:
        return self.measured_turns or self.expected.turns[scenario]

    def output_factor(self, scenario: int) -> float:
        """Return how far the length of the reply stands from the expected one in a scenario."""
        error = self._output_error
        if scenario == LOW and not self.history and not self.request.tools:
            error = min(SHORT_ANSWERS_ERROR, MAX_ASSUMED_WIDTH - error)
        return _factor(error, scenario)

    @cached_property
    def _tokens_per_guess(self) -> float:
        return self.averages.tokens_per_guess if self.averages else tokens_per_guess(self.model.id)

    @property
    def _output_error(self) -> float:
        if not self.history:
            if self.request.tools:  # The range of its turns holds the rest of the doubt.
                return TOOLS_ERROR
            return math.hypot(ASSUMED_LENGTH_ERROR, CASE_ERROR / math.sqrt(self.cases + 1))
        if samples := self.history.samples:
            noise = CASE_ERROR * math.sqrt(1 / samples + 1 / self.cases)
        else:
            noise = RUN_ERROR / math.sqrt(self.cases)
        return math.hypot(DRIFT_ERROR, noise, TOOLS_ERROR if self.request.tools else 0)

    def _input_in(self, scenario: int) -> float:
        error = LEARNT_INPUT_ERROR if self.history else ASSUMED_INPUT_ERROR
        more_bytes = sum(each.written_bytes(scenario) - each.written_bytes(EXPECTED) for each in self.answers)
        more_tokens = more_bytes / CHARACTERS_PER_TOKEN * self._tokens_per_guess
        if self.answers:  # The doubt about their length dwarfs that about the tokeniser.
            return max(0, self.input_tokens + more_tokens)
        return self.input_tokens * _factor(error, scenario)

    def _output_in(self, scenario: int) -> float:
        return min(self.output_tokens * self.output_factor(scenario), self.request.max_tokens)


def _factor(error: float, scenario: int) -> float:
    return math.exp(error * (scenario - EXPECTED))
