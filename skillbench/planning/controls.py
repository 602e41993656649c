"""Chooses the controls: a few cases whose assertions the grader also applies to an unrelated answer."""

from dataclasses import dataclass

from skillbench.core.assertion import Assertion
from skillbench.core.case import Case
from skillbench.core.exhibit import Exhibit
from skillbench.planning.plan import Plan
from skillbench.scorers.evidence import needs_quote
from skillbench.scorers.grader import Grader
from skillbench_prompts import render
from skillbench_providers.keys import digest

STAGE = "control"
MAX_CONTROLS = 3
CASES_PER_CONTROL = 6
ENOUGH_ASSERTIONS = 3
"""With fewer than this, one trivial assertion would decide what is thought of the grader."""
MAX_TASK_CHARACTERS = 2_000


@dataclass(frozen=True)
class Control:
    """One grading of the unrelated answer."""

    case: Case
    grader: Grader
    exhibit: Exhibit


def controls_of(plan: Plan) -> list[Control]:
    """Choose by a hash of the prompts, so that the choice survives edits and its gradings stay remembered."""
    graded = [case for case in plan.chosen if _prose(case)]
    graded.sort(key=lambda case: (not _count_positive([case]), digest(case.prompt)))
    chosen = graded[: min(MAX_CONTROLS, max(1, len(graded) // CASES_PER_CONTROL))]
    while _count_positive(chosen) < ENOUGH_ASSERTIONS and len(chosen) < min(MAX_CONTROLS, len(graded)):
        chosen.append(graded[len(chosen)])
    return [
        Control(
            case,
            Grader(_prose(case), plan.locale.language, references=case.grader_references, is_urgent=True),
            Exhibit(task=case.task[:MAX_TASK_CHARACTERS], answer=render("control_answer")),
        )
        for case in chosen
    ]


def _prose(case: Case) -> list[Assertion]:
    return [assertion for assertion in case.assertions if not assertion.checks]


def _count_positive(cases: list[Case]) -> int:
    return sum(needs_quote(assertion.text) is not False for case in cases for assertion in _prose(case))
