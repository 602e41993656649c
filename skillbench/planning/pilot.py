"""Chooses the few answers that `estimate --pilot` pays for."""

import math
from collections.abc import Sequence
from dataclasses import replace

from skillbench.core.case import Case
from skillbench.planning.plan import Plan, by_workspace
from skillbench.planning.planner import trial_options

PILOT_CASES = 8
MIN_PILOT_CASES = 2


def pilots_of(plans: Sequence[Plan]) -> list[Plan]:
    """Cut each plan down to the first run of a few cases. The more skills there are, the fewer each needs."""
    count = max(MIN_PILOT_CASES, math.ceil(PILOT_CASES / math.sqrt(len(by_workspace(plans)))))
    return [
        replace(
            plan,
            only=frozenset(case.slug for case in _spread_of_cases(plan, count)),
            options=trial_options(plan.options, runs=1, batch=False),
            stops_early=False,
            has_controls=False,
        )
        for plan in plans
    ]


def _spread_of_cases(plan: Plan, count: int) -> list[Case]:
    """Choose cases evenly from the smallest to the largest, and at least one for each level of tools."""
    by_level: dict[str, list[Case]] = {}
    for case in sorted(plan.chosen, key=lambda case: (len(case.turns), len(case.prompt))):
        by_level.setdefault(plan.tools_of(case).level, []).append(case)
    chosen = []
    for cases in by_level.values():
        share = min(len(cases), math.ceil(count * len(cases) / len(plan.chosen)))
        chosen += [cases[int((number + 0.5) * len(cases) / share)] for number in range(share)]
    return chosen
