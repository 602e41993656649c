"""Makes plans, and refuses those that can be seen to be wrong before any call is made."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from skillbench.core.arm import Arm
from skillbench.core.case import Case
from skillbench.core.errors import InputError, Problem
from skillbench.core.options import CallOptions, ModelOptions, TrialOptions, listed
from skillbench.loading.names import slugify
from skillbench.loading.settings import Settings
from skillbench.loading.siblings import offered_beside, without_paths
from skillbench.planning.invocations import with_invocations
from skillbench.planning.plan import Plan
from skillbench_providers.catalog import Model
from skillbench_providers.pricing import likely_input_tokens


def plan_for(
    name: str,
    cases: tuple[Case, ...],
    arms: tuple[Arm, ...],
    workspace: Path,
    settings: Settings[TrialOptions],
) -> Plan:
    """Make a plan on the first model under test, with no A/B comparison."""
    options = settings.options
    skills = [arm.skill for arm in arms if arm.skill]
    others = offered_beside(skills, options.evals) if skills and options.load == "on-demand" else ()
    plan = Plan(
        name=name,
        workspace=workspace,
        cases=cases,
        arms=tuple(replace(_without_rivals(arm, arms), siblings=others) for arm in arms),
        model=models_under_test(settings)[0],
        grader=settings.model(options.grader),
        options=options,
    )
    return with_invocations(plan)


def _without_rivals(arm: Arm, arms: Sequence[Arm]) -> Arm:
    """Take out of an arm's skill any other arm's skill that is kept inside its folder."""
    skill = arm.skill
    if not skill:
        return arm
    others = [other.skill for other in arms if other.skill]
    rivals = [
        other.folder if other.has_folder and other.folder != skill.folder else other.file for other in others
    ]
    inside = [rival for rival in rivals if rival.is_relative_to(skill.folder) and rival != skill.file]
    return Arm(arm.label, without_paths(skill, inside)) if inside else arm


def checked(plans: Sequence[Plan]) -> list[Plan]:
    """Number the plans, and raise `InputError` if any of them cannot work."""
    if problems := [problem for plan in plans for problem in _obstacles(plan)]:
        raise InputError(*dict.fromkeys(problems))
    return [replace(plan, position=position) for position, plan in enumerate(plans)]


def models_under_test(settings: Settings[ModelOptions]) -> list[Model]:
    if not (names := settings.options.model):
        mend = "Add, for instance: --model anthropic/claude-sonnet-5-6"
        raise InputError(Problem("No model under test is named.", mend))
    return list(dict.fromkeys(map(settings.model, listed(names))))


def single_model(settings: Settings[ModelOptions]) -> Model:
    model, *others = models_under_test(settings)
    if others:
        raise InputError(Problem("This command takes one model.", f"Name it, as in: --model {model.name}"))
    return model


def refuse_too_large(plans: Sequence[Plan], context_windows: Mapping[Model, int | None]) -> None:
    """Raise `InputError` if a request does not fit its model's context window."""
    problems = []
    for plan in (plan for plan in plans if plan.chosen):
        window = context_windows.get(plan.model) or plan.model.prices.context_window
        jobs = [job for jobs in plan.jobs(1) for job in jobs]
        largest = max(jobs, key=lambda job: likely_input_tokens(job.request))
        tokens = likely_input_tokens(largest.request)
        if window and tokens > window:
            size = f"With case {largest.task.case.id}, {plan.name} comes to about {tokens:,} tokens"
            mend = "Shorten the skill or the case's files, or choose a model with a larger context."
            problems.append(Problem(f"{size}, and {plan.model.name} takes {window:,}.", mend))
    if problems:
        raise InputError(*problems)


def _obstacles(plan: Plan) -> Iterator[Problem]:
    if any(arm.skill and plan.workspace.resolve() == arm.skill.folder for arm in plan.arms):
        yield Problem(
            "The workspace cannot be the skill's own folder.", "Choose another --workspace.", plan.workspace
        )
    has_scores = plan.judge or plan.rubric or any(case.assertions for case in plan.cases)
    # If all its cases are skipped, their reasons are reported later, and the other skills still run.
    if not has_scores and not all(case.skip for case in plan.cases):
        yield Problem(
            f"No case of {plan.name} has assertions, so there is nothing to measure.",
            "Add some, or leave comparing on.",
        )
    for case in plan.chosen:
        where = f"{plan.name}, case {case.id}"
        readers = [
            plan.model,
            plan.judge,
            plan.grader if any(not a.checks for a in case.assertions) else None,
        ]
        for file in case.files:
            for model in filter(None, readers):
                if file.attachment and not file.attachment.media_type.startswith(model.vendor.takes):
                    yield Problem(
                        f"{model.name} cannot read {file.path}.", "Choose another model.", place=where
                    )
    if plan.options.tools == "none" and plan.options.load == "on-demand":
        yield Problem("--load on-demand needs a tool to open the skill with.", "Leave out --tools none.")


def label_for(name: str) -> str:
    """Make an arm's label that can name a folder, and never ends as other tools' `<model>-with` does."""
    return re.sub(r"-(with|without)$", r"_\1", slugify(name)) or "variant"


def trial_options(options: CallOptions, **changes: Any) -> TrialOptions:
    """Build the options of a plan from those of a command that has only some of them."""
    shared = {
        name: value for name, value in vars(options).items() if name in TrialOptions.__dataclass_fields__
    }
    return TrialOptions(**shared | changes)
