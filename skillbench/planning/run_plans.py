"""Turns the paths and options of `run` into plans."""

import itertools
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from skillbench.core.arm import Arm
from skillbench.core.errors import InputError, Problem
from skillbench.core.options import RunOptions
from skillbench.core.results import Unmeasured
from skillbench.loading.findings import Findings, merged
from skillbench.loading.project import portable_name
from skillbench.loading.rubrics import read_rubric
from skillbench.loading.settings import Settings
from skillbench.planning.plan import Plan
from skillbench.planning.planner import checked, models_under_test, plan_for
from skillbench.planning.selection import select, skills_in
from skillbench.workspace.paths import common_folder, is_tree, workspaces


def plan_run(paths: Sequence[Path], settings: Settings[RunOptions]) -> tuple[list[Plan], list[Unmeasured]]:
    """Make a plan for each skill and model, and list the skills that get none."""
    options, models = settings.options, models_under_test(settings)
    folders = skills_in(paths, options)
    _refuse_conflicts(options, len(folders))
    rubric = read_rubric(options.rubric or "quality") if options.rubric or options.task else None
    judge = settings.model(options.judge or options.grader) if options.compare else None
    plans, findings = list[Plan](), Findings()
    for folder, workspace in zip(
        folders, workspaces(folders, options.workspace, is_tree(paths)), strict=True
    ):
        with findings.collecting():
            if found := select(folder, options):
                arms = (Arm("with_skill", found.skill), found.baseline)
                plan = plan_for(found.skill.name, found.cases, arms, workspace, settings)
                plans += [
                    replace(plan, model=m, judge=judge, rubric=rubric, remarks=found.remarks) for m in models
                ]
                if options.gated and not any(case.assertions for case in found.cases):
                    raise InputError(
                        Problem("A gate needs assertions, and there are none.", "Add some.", folder)
                    )
    if findings.errors:
        advice = "Nothing was run. Mend these skills, or leave them out with --exclude NAME." if plans else ""
        raise InputError(*merged(findings.errors), advice=advice)
    plans = _told_apart(plans, folders)
    return checked(_shard(plans, options) if options.shard and plans else plans), []


def _refuse_conflicts(options: RunOptions, skills: int) -> None:
    one_baseline = (
        options.baseline and options.baseline != "none" and not str(options.baseline).startswith("git:")
    )
    conflicts = {
        "--task and --evals both give the cases.": options.task and options.evals,
        "--runs auto must see every case, and --shard does not.": options.shard and options.runs == "auto",
        "A gate must see every case, and --shard does not; gate the run that merges.": options.shard
        and options.gated,
        "One folder cannot be the --baseline of several skills.": one_baseline and skills > 1,
    }
    if found := [message for message, conflict in conflicts.items() if conflict]:
        raise InputError(*(Problem(message, "Leave one out.") for message in found))


def _shard(plans: Sequence[Plan], options: RunOptions) -> list[Plan]:
    match = re.fullmatch(r"(\d{1,6})/(\d{1,6})", options.shard or "")
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise InputError(
            Problem(f"{options.shard!r} will not do.", "Write I/N, such as 1/4.", place="--shard")
        )
    turns = itertools.cycle(range(1, int(match[2]) + 1))
    shares = [frozenset(case.slug for case in plan.cases if next(turns) == int(match[1])) for plan in plans]
    if not any(shares):
        raise InputError(Problem(f"No case falls to shard {options.shard}.", "Use fewer shards."))
    return [replace(plan, only=share) for plan, share in zip(plans, shares, strict=True) if share]


def _told_apart(plans: Sequence[Plan], tree: Sequence[Path]) -> list[Plan]:
    """Skills that share a name, or a folder's name in the tree, get their paths after it."""
    namesakes = defaultdict[str, set[Path]](set)
    for folder in map(Path.resolve, tree):
        namesakes[folder.name].add(folder)
    for plan in plans:
        namesakes[plan.name].add(plan.arms[0].needed_skill.folder)

    def named(plan: Plan) -> Plan:
        if len(folders := namesakes[plan.name]) == 1:
            return plan
        path = plan.arms[0].needed_skill.folder.relative_to(common_folder(list(folders)))
        return replace(plan, name=f"{plan.name} ({portable_name(path)})")

    return list(map(named, plans))
