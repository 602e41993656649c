"""Settles how each case is run: its tools, its folder, its assertions, or else why it is skipped."""

from dataclasses import replace

from skillbench.core.case import Case
from skillbench.planning.classification import Classifications, Subject
from skillbench.planning.fairness import unsorted_assertions, with_marked_assertions
from skillbench.planning.plan import Plan
from skillbench.planning.setups import prepared_folders
from skillbench.planning.skipping import absent_tools, offered_tools, reason_to_skip
from skillbench.planning.tool_selection import is_left_to_model, tools_for
from skillbench.solvers.checkpoints import stored_checkpoints
from skillbench_prompts import render
from skillbench_providers.client import Account, ModelClient


def with_settled_cases(plan: Plan, known: Classifications) -> Plan:
    """Settle all that is known of a plan's cases so far. This costs nothing, and can be done again."""
    plan = replace(plan, tools={case.slug: tools_for(plan, case, known) for case in plan.cases})
    reasons = {
        case.slug: reason_to_skip(plan, case, known.shortage(_subject(plan, case))) for case in plan.chosen
    }
    plan = replace(
        plan.skipping(reasons),
        cases=tuple(with_marked_assertions(plan, case, known) for case in plan.cases),
        prepared=prepared_folders(plan, known.account),
    )
    return replace(plan, unattended=_begun_unattended(plan, known.account))


def cases_to_classify(plan: Plan, known: Classifications) -> list[Subject]:
    """List the cases of a staged plan about which a model must still be asked."""
    subjects = [_subject(plan, case) for case in plan.chosen]
    doubtful = [
        subject.case
        for subject in subjects
        if (_may_lack_something(plan, subject.case) and not known.shortage(subject))
        or (plan.options.tools != "none" and unsorted_assertions(plan, subject.case, known))
    ]
    # A workspace from before these questions were asked pays for them only when it buys answers again.
    unanswered = _unanswered(replace(plan, cases=tuple(doubtful)), known.account)

    def is_open(case: Case) -> bool:
        if plan.has_log(case):
            return case.slug in unanswered or bool(unsorted_assertions(plan, case, known))
        return case.slug in unanswered or (is_left_to_model(plan, case) and not known.need(case))

    return [subject for subject in subjects if is_open(subject.case)]


def _subject(plan: Plan, case: Case) -> Subject:
    provisions = render(
        "provisions",
        case=case,
        tools=offered_tools(plan, case),
        absent_tools=absent_tools(plan, case),
        network=plan.options.network,
    )
    return Subject(case, provisions)


def _may_lack_something(plan: Plan, case: Case) -> bool:
    if plan.options.tools == "none" or case.tools is not None:
        return False
    if not case.has_only_checks:
        return True
    # Typed checks run without the grader's key, and plain questions that have only those cost no extra call.
    works_on_something = plan.tools_of(case).has_tools or bool(absent_tools(plan, case))
    return works_on_something and not plan.grader.lacks_key


def _unanswered(plan: Plan, account: Account) -> set[str]:
    """Name the cases for which an answer must be bought."""
    if plan.solver.calls_model and not account.journal.knows(plan.model.name, plan.solver.stage):
        return {case.slug for case in plan.chosen}  # This spares a new workspace the making of its requests.
    client = ModelClient(plan.model, plan.solver.stage, account)
    return {
        jobs[0].task.case.slug
        for jobs in plan.jobs(1)
        if not all(plan.solver.recall(job, client) for job in jobs)
    }


def _begun_unattended(plan: Plan, account: Account) -> frozenset[str]:
    """Name the cases whose stored trials were told that nobody answers, as all were in format 1.

    They keep that wording, so that their answers are not paid for again.
    """
    with_tools = tuple(
        case for case in plan.cases if plan.tools_of(case).has_tools and not case.turns and not case.user
    )
    former = replace(plan, cases=with_tools, unattended=frozenset(case.slug for case in with_tools))
    client = ModelClient(plan.model, plan.solver.stage, account)
    return frozenset(
        job.task.case.slug for jobs in former.jobs(1) for job in jobs if any(stored_checkpoints(job, client))
    )
