"""Tests the grader in every run, without labels, and decides whether its verdicts can be trusted."""

from collections.abc import Sequence
from typing import Any

from skillbench.core import keys
from skillbench.core.concurrency import gather_paid
from skillbench.core.results import Controls, GraderFault, IdleAssertion
from skillbench.core.trial import Trial
from skillbench.planning.controls import STAGE, Control, controls_of
from skillbench.planning.plan import Plan
from skillbench.runtime.context import RunContext
from skillbench.scorers.citations import must_be_quoted
from skillbench.scorers.evidence import needs_quote
from skillbench.scorers.structured import Unreadable
from skillbench_providers.client import ModelClient
from skillbench_providers.errors import ProviderError

MIN_FALSE_PASSES = 2
MIN_WITHDRAWALS = 4


async def run_controls(plan: Plan, context: RunContext[Any]) -> Controls | None:
    """Have the grader apply some assertions to an unrelated answer, and name those that it passes."""
    if not plan.has_controls or not (controls := controls_of(plan)):
        return None
    context.account(plan).keep(keys.CONTROLLED, "yes")
    cases = tuple(control.case.slug for control in controls)
    try:
        found = await gather_paid(
            _passes(control, context.client(plan, plan.grader, STAGE)) for control in controls
        )
    except (ProviderError, Unreadable) as error:
        return Controls(cases=cases, positive_assertions=0, error=str(error))
    passed = tuple(assertion for each in found for assertion in each)
    texts = [assertion.text for control in controls for assertion in control.grader.assertions]
    satisfied_by_anything = {assertion.text for assertion in passed if not assertion.is_positive}
    positive = sum(needs_quote(text) is not False and text not in satisfied_by_anything for text in texts)
    return Controls(cases=cases, positive_assertions=positive, passed=passed)


def grader_fault(
    controls: Controls | None, trials: Sequence[Trial], *, was_stopped: bool
) -> GraderFault | None:
    """Say why the grader's verdicts cannot be trusted, if they cannot."""
    if controls and controls.error and not was_stopped:
        return "not_tried"
    if controls:
        false_passes = sum(assertion.is_positive for assertion in controls.passed)
        if false_passes >= MIN_FALSE_PASSES and 2 * false_passes > controls.positive_assertions:
            return "passes_anything"
    judged = [grade for trial in trials for grade in trial.grades if grade.basis != "check"]
    withdrawals = sum(grade.withdrawn for grade in judged)
    if withdrawals >= MIN_WITHDRAWALS and withdrawals > sum(grade.passed for grade in judged):
        return "withdraws_passes"
    return None


async def _passes(control: Control, client: ModelClient) -> list[IdleAssertion]:
    score = await control.grader.score(control.exhibit, client)
    return [
        IdleAssertion(
            case=control.case.slug, text=grade.text, is_positive=await must_be_quoted(assertion, client)
        )
        for assertion, grade in zip(control.grader.assertions, score.grades, strict=True)
        if grade.passed
    ]
