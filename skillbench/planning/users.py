"""Decides who, if anyone, answers the model's questions in a case."""

from skillbench.core.case import Case
from skillbench.scorers.structured import THINKING_TOKENS, Question, ReplySchema
from skillbench.solvers.user import SimulatedUser
from skillbench_prompts import render
from skillbench_providers.types import Request


class _Need(ReplySchema):
    needs_finished_work: bool


def user_for(case: Case) -> SimulatedUser | None:
    """Return the simulated user of a case. What the case declares overrules everything else."""
    if case.user:
        return SimulatedUser(case.user)
    if case.user is False or case.turns:  # A script is all that its user says.
        return None
    return SimulatedUser(is_wanted=_needs_finished_work(case) if case.assertions else None)


def _needs_finished_work(case: Case) -> Question[bool]:
    """This is asked once a reply stops to ask. It holds no reply, so one verdict serves every arm."""
    request = Request.of(
        render("first_reply", case=case),
        json_schema=_Need.json_schema(),
        max_tokens=THINKING_TOKENS,
        urgent=True,
    )
    return Question(request, lambda text: _Need.model_validate_json(text).needs_finished_work)
