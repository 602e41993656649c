"""Marks the assertions that cannot be graded like the rest."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import PurePosixPath

from skillbench.core.assertion import Assertion
from skillbench.core.case import Case
from skillbench.core.skill import Skill
from skillbench.planning.classification import Classifications
from skillbench.planning.plan import Plan

WORDS_FOR_OPENING = ("skill", "triggers on", "triggers for", "activates on", "activates for")


def with_marked_assertions(plan: Plan, case: Case, known: Classifications) -> Case:
    """Mark the assertions that are graded on the tool log, and those that stay out of the lift."""
    skills = plan.skills
    every_arm_has_a_skill = len(skills) == len(plan.arms)
    assertions = []
    for assertion in case.assertions:
        kind = None if assertion.checks else known.kind(case, assertion)
        # A model's word alone never takes an assertion out of the lift.
        is_unfair = kind == "skill_only" and _names_skill(assertion, skills)
        is_unfair |= any(check.needs_skill(skill.paths) for check in assertion.checks for skill in skills)
        marks = {
            "on_log": plan.has_log(case) and kind in ("process", "skill_only"),
            "counted": every_arm_has_a_skill or not is_unfair,
        }
        assertions.append(assertion.model_copy(update=marks))
    return replace(case, assertions=tuple(assertions))


def unsorted_assertions(plan: Plan, case: Case, known: Classifications) -> list[Assertion]:
    """List the assertions whose kind is not known, and would make a difference."""
    return [
        assertion
        for assertion in case.assertions
        if not assertion.checks
        and (plan.has_log(case) or _names_skill(assertion, plan.skills))
        and not known.kind(case, assertion)
    ]


def _names_skill(assertion: Assertion, skills: Iterable[Skill]) -> bool:
    names = [PurePosixPath(path).name for skill in skills for path in (skill.name, *skill.paths)]
    return any(name.lower() in assertion.text.lower() for name in (*WORDS_FOR_OPENING, *names))
