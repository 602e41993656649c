"""A scorer grades an exhibit. Nothing here can import an arm, a skill or a case, so scoring is blind."""

from collections.abc import Sequence

from skillbench.core.assertion import Assertion, Reference
from skillbench.core.rubric import Rubric
from skillbench.scorers.base import Scorer
from skillbench.scorers.checks import CheckScorer
from skillbench.scorers.grader import Grader
from skillbench.scorers.rubric import RubricScorer


def scorers_for(
    assertions: Sequence[Assertion],
    references: Sequence[Reference],
    rubric: Rubric | None,
    criteria: str,
    language: str,
) -> list[Scorer]:
    """List the scorers of one case. Typed checks come first, since they may fail without costing anything."""
    typed = [assertion for assertion in assertions if assertion.checks]
    prose = [assertion for assertion in assertions if not assertion.checks]
    about_result = [assertion for assertion in prose if not assertion.on_log]
    about_process = [assertion for assertion in prose if assertion.on_log]

    scorers: list[Scorer] = []
    if typed:
        scorers.append(CheckScorer(typed))
    if about_result:
        scorers.append(Grader(about_result, language, references=references))
    if about_process:
        scorers.append(Grader(about_process, language, sees_log=True, references=references))
    if rubric:
        scorers.append(RubricScorer(rubric, criteria, language))
    return scorers
