"""From paths and options to plans, refusing all that can be seen to be wrong before a call is made."""

import itertools
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from skillbench.errors import InputError, Problem
from skillbench.inputs.case import Case
from skillbench.inputs.evals import find_evals, read_suite
from skillbench.inputs.skill import Skill
from skillbench.inputs.skill_folder import find_skills, read_skill
from skillbench.options import RunOptions, TrialOptions
from skillbench.plan import Plan
from skillbench.runner.arm import Arm
from skillbench.settings import Settings
from skillbench_providers.catalog import Model
from skillbench_providers.pricing import likely_input_tokens


def plan_run(paths: Sequence[Path], settings: Settings[RunOptions]) -> list[Plan]:
    options, models = settings.options, models_under_test(settings)
    folders = find_skills(paths)
    many = is_tree(paths)
    if many and not options.evals:
        bare = [folder for folder in folders if not find_evals(folder)]
        if bare != folders:
            for folder in bare:
                options.observer.announced(f"{folder} has no evals, and is left out.")
            folders = [folder for folder in folders if folder not in bare]
    plans: list[Plan] = []
    problems: list[Problem] = []
    for folder, workspace in zip(folders, _workspaces(folders, options.workspace, many), strict=True):
        try:
            skill = read_skill(folder, without=options.evals)
            plan = plan_for(skill, (Arm("with_skill", skill), Arm("without_skill")), workspace, settings)
            plan = replace(
                plan, judge=settings.model(options.judge or options.grader) if options.compare else None
            )
            plans += [replace(plan, model=model) for model in models]
        except InputError as error:
            problems += error.problems
    if problems:
        raise InputError(*dict.fromkeys(problems))
    return checked(_shard(plans, options) if options.shard else plans)


def plan_for(skill: Skill, arms: tuple[Arm, ...], workspace: Path, settings: Settings[TrialOptions]) -> Plan:
    """On the skill's own cases and the first model, with no comparison."""
    options = settings.options
    suite = read_suite(skill, options.evals)
    for warning in (*skill.warnings, *suite.warnings):
        options.observer.announced(f"Warning: {warning}")
    return Plan(
        name=skill.name,
        workspace=workspace,
        cases=_chosen(suite.cases, options, suite.path),
        arms=arms,
        model=models_under_test(settings)[0],
        grader=settings.model(options.grader),
        judge=None,
        options=options,
    )


def checked(plans: Sequence[Plan]) -> list[Plan]:
    if problems := [problem for plan in plans for problem in _obstacles(plan)]:
        raise InputError(*dict.fromkeys(problems))
    return [replace(plan, position=position) for position, plan in enumerate(plans)]


def models_under_test(settings: Settings[TrialOptions]) -> list[Model]:
    if not (names := settings.options.model):
        mend = "Add, for instance: --model anthropic/claude-sonnet-5-6"
        raise InputError(Problem("No model under test is named.", mend))
    return list(dict.fromkeys(map(settings.model, [names] if isinstance(names, str) else names)))


def is_tree(paths: Sequence[Path]) -> bool:
    return len(paths) > 1 or (paths[0].is_dir() and not (paths[0] / "SKILL.md").exists())


def workspace_beside(skill: Path) -> Path:
    folder = skill.parent if skill.name == "SKILL.md" else skill
    if folder.name in ("", ".."):
        folder = folder.resolve()
    return folder.with_name(f"{folder.stem if folder.is_file() else folder.name}-workspace")


def common_folder(paths: Sequence[Path]) -> Path:
    return Path(os.path.commonpath([path.resolve() for path in paths]))


def too_large(plan: Plan, window: int | None) -> Iterator[Problem]:
    for job in (job for jobs in plan.jobs(1) for job in jobs):
        if window and (tokens := likely_input_tokens(job.request)) > window:
            yield Problem(
                f"With case {job.case.id}, {plan.name} comes to about {tokens:,} tokens, "
                f"and {plan.model.name} takes {window:,}.",
                "Shorten the skill or the case's files, or choose a model with a larger context.",
            )
            return


def _workspaces(folders: Sequence[Path], root: Path | None, many: bool) -> list[Path]:
    if root is None:
        return [workspace_beside(folder) for folder in folders]
    if not many:
        return [root]
    names = [folder.resolve().name for folder in folders]
    # Two skills with one folder name are told apart by the path that leads to them.
    return [
        root / (name if names.count(name) == 1 else folder.resolve().relative_to(common_folder(folders)))
        for name, folder in zip(names, folders, strict=True)
    ]


def _chosen(cases: tuple[Case, ...], options: TrialOptions, file: Path) -> tuple[Case, ...]:
    if options.ids is None:
        return cases
    given = options.ids if isinstance(options.ids, list) else str(options.ids).split(",")
    wanted = {str(item).strip() for item in given} - {""}
    unknown = wanted - {name for case in cases for name in (str(case.id), case.slug)}
    if unknown or not wanted:
        known = ", ".join(str(case.id) for case in cases)
        raise InputError(
            Problem(
                f"No case has the id {min(unknown, default='')!r}.", f"Give --ids some of: {known}.", file
            )
        )
    return tuple(case for case in cases if wanted & {str(case.id), case.slug})


def _shard(plans: Sequence[Plan], options: RunOptions) -> list[Plan]:
    match = re.fullmatch(r"(\d{1,6})/(\d{1,6})", options.shard or "")
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise InputError(
            Problem(f"{options.shard!r} will not do.", "Write I/N, such as 1/4.", place="--shard")
        )
    if options.runs == "auto":
        raise InputError(
            Problem("--runs auto must see every case, and a shard does not.", "Give --runs a number.")
        )
    turns = itertools.cycle(range(1, int(match[2]) + 1))
    shares = [frozenset(case.slug for case in plan.cases if next(turns) == int(match[1])) for plan in plans]
    if not any(shares):
        raise InputError(Problem(f"No case falls to shard {options.shard}.", "Use fewer shards."))
    return [replace(plan, only=share) for plan, share in zip(plans, shares, strict=True) if share]


def _obstacles(plan: Plan) -> Iterator[Problem]:
    if any(arm.skill and plan.workspace.resolve() == arm.skill.folder for arm in plan.arms):
        yield Problem(
            "The workspace cannot be the skill's own folder.", "Choose another --workspace.", plan.workspace
        )
    if not plan.judge and not any(case.assertions for case in plan.cases):
        yield Problem(
            f"No case of {plan.name} has assertions, so there is nothing to measure.",
            "Add some, or leave comparing on.",
        )
    for case in plan.chosen:
        where = f"{plan.name}, case {case.id}"
        if any(assertion.needs_tools for assertion in case.assertions):
            yield Problem(
                "It checks files, commands or tool calls, which needs tools.",
                "Leave it out with --ids.",
                place=where,
            )
        readers = [
            plan.model,
            plan.judge,
            plan.grader if any(not a.checks for a in case.assertions) else None,
        ]
        for file in case.files:
            if file.text is None and not file.attachment:
                yield Problem(
                    f"{file.path} is not text, an image or a PDF.",
                    "Leave the case out with --ids.",
                    place=where,
                )
            for model in filter(None, readers):
                if file.attachment and not file.attachment.media_type.startswith(model.vendor.takes):
                    yield Problem(
                        f"{model.name} cannot read {file.path}.", "Choose another model.", place=where
                    )
    yield from too_large(plan, plan.model.tariff.context_window)
