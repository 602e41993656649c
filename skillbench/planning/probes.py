"""Plans trigger probes. Each query becomes a case with one check, so probes take the usual pipeline."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from skillbench.core.arm import Arm
from skillbench.core.assertion import Assertion
from skillbench.core.case import Case, Query
from skillbench.core.check import Check, Finding
from skillbench.core.errors import InputError, Problem
from skillbench.core.exhibit import Exhibit
from skillbench.core.options import TrialOptions
from skillbench.core.skill import Skill
from skillbench.planning.plan import Plan
from skillbench.solvers.trigger import TriggerProbe
from skillbench.stats.triggers import CATEGORIES
from skillbench_prompts import render
from skillbench_providers.catalog import Model


class _FiresAsExpected(Check):
    should_trigger: bool

    names = ("fires_as_expected",)

    def describe(self) -> str:
        return CATEGORIES[self.should_trigger]

    async def run(self, exhibit: Exhibit) -> Finding:
        return Finding(exhibit.opened_skill == self.should_trigger, "")


def probe_plan(
    arms: Sequence[Arm],
    queries: Sequence[Query],
    others: Sequence[Skill],
    model: Model,
    workspace: Path,
    options: TrialOptions,
) -> Plan:
    """Plan to probe each arm's skill with the queries, while it is listed among `others`."""
    skills = [arm.needed_skill for arm in arms]
    if not model.vendor.tools:
        raise InputError(
            Problem(f"{model.name} cannot use tools, so it cannot open a skill.", "Choose another model.")
        )
    for skill in skills:
        if not skill.description:
            raise InputError(Problem("There is no description.", "Add one to its frontmatter.", skill.file))
    return Plan(
        name=skills[0].name,
        workspace=workspace,
        cases=_cases(queries),
        arms=tuple(arms),
        model=model,
        grader=model,  # Code decides every probe, so no grader is called.
        options=options,
        own_solver=TriggerProbe(others, model.vendor.agent),
    )


def control_plan(plan: Plan) -> Plan:
    """Plan to ask for the skill by name. A model that then fails to open it says nothing of a description."""
    query = Query(render("trigger_control", skill=plan.arms[0].needed_skill), should_trigger=True)
    return replace(plan, cases=_cases([query]), tools={}, sample="control")


def _cases(queries: Sequence[Query]) -> tuple[Case, ...]:
    cases = []
    for number, query in enumerate(queries, 1):
        check = _FiresAsExpected(should_trigger=query.should_trigger)
        assertion = Assertion(id="1", text=check.describe(), checks=(check,))
        # A probe never does the task, so no model need be paid to say which tools that would take.
        case = Case(number, str(number), query.prompt, (assertion,), category=check.describe(), tools=False)
        cases.append(case)
    return tuple(cases)
