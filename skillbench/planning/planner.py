"""From paths and options to plans, refusing all that can be seen to be wrong before a call is made."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from skillbench.core.arm import Arm
from skillbench.core.case import Case
from skillbench.core.errors import InputError, Problem
from skillbench.core.options import ModelOptions, TrialOptions, listed
from skillbench.loading.settings import Settings
from skillbench.planning.plan import Plan
from skillbench_providers.catalog import Model
from skillbench_providers.pricing import likely_input_tokens

T = TypeVar("T")


def plan_for(
    name: str,
    cases: tuple[Case, ...],
    arms: tuple[Arm, ...],
    workspace: Path,
    settings: Settings[TrialOptions],
) -> Plan:
    """On the first model, with no comparison."""
    return Plan(
        name=name,
        workspace=workspace,
        cases=cases,
        arms=tuple(_apart(arm, arms) for arm in arms),
        model=models_under_test(settings)[0],
        grader=settings.model(settings.options.grader),
        judge=None,
        options=settings.options,
    )


def _apart(arm: Arm, arms: Sequence[Arm]) -> Arm:
    """A variant that is kept in another's folder is no part of it."""
    if not (skill := arm.skill):
        return arm
    others = [other.skill for other in arms if other.skill]
    rivals = [
        each.folder if each.has_folder and each.folder != skill.folder else each.file for each in others
    ]
    inner = [rival for rival in rivals if rival.is_relative_to(skill.folder) and rival != skill.file]
    if not inner:
        return arm

    def own(files: Mapping[str, T]) -> dict[str, T]:
        return {
            n: data for n, data in files.items() if not any(map((skill.folder / n).is_relative_to, inner))
        }

    return Arm(arm.label, replace(skill, references=own(skill.references), resources=own(skill.resources)))


def checked(plans: Sequence[Plan]) -> list[Plan]:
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


def refuse_too_large(plans: Sequence[Plan], windows: Mapping[Model, int | None]) -> None:
    """For equipped plans. A window that is not given is looked up in the price table."""
    problems = []
    for plan in plans:
        window = windows.get(plan.model) or plan.model.prices.context_window
        largest = max(
            (job.task for jobs in plan.jobs(1) for job in jobs),
            key=lambda task: likely_input_tokens(task.request),
        )
        if window and (tokens := likely_input_tokens(largest.request)) > window:
            size = f"With case {largest.case.id}, {plan.name} comes to about {tokens:,} tokens"
            mend = "Shorten the skill or the case's files, or choose a model with a larger context."
            problems.append(Problem(f"{size}, and {plan.model.name} takes {window:,}.", mend))
    if problems:
        raise InputError(*problems)


def _obstacles(plan: Plan) -> Iterator[Problem]:
    if any(arm.skill and plan.workspace.resolve() == arm.skill.folder for arm in plan.arms):
        yield Problem(
            "The workspace cannot be the skill's own folder.", "Choose another --workspace.", plan.workspace
        )
    if not plan.judge and not plan.rubric and not any(case.assertions for case in plan.cases):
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
