"""Turns the paths and options of `run` into plans."""

import glob
import itertools
import re
import shlex
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

from skillbench.core.arm import Arm
from skillbench.core.errors import InputError, Problem
from skillbench.core.options import RunOptions
from skillbench.core.results import Unmeasured
from skillbench.loading.discovery import unused_evals, warning_of_unused, with_plugins
from skillbench.loading.findings import Findings, merged, said_once
from skillbench.loading.project import SETTINGS_FILE, portable_name, real
from skillbench.loading.reading import reading
from skillbench.loading.revisions import PREFIX
from skillbench.loading.rubrics import read_rubric
from skillbench.loading.settings import Settings
from skillbench.loading.skills import find_skills, is_tree, search
from skillbench.loading.suites import NO_EVALS, refuse_one_suite_for_many
from skillbench.planning.changes import display_path, missing_skills, unmeasured
from skillbench.planning.copies import copies_among
from skillbench.planning.descriptions import WORKSPACE, Rewording, blind_spot, description_plan
from skillbench.planning.estimate import forecast
from skillbench.planning.plan import Plan, by_workspace
from skillbench.planning.planner import checked, label_for, models_under_test, plan_for
from skillbench.planning.selection import Selected, Skipped, is_excluded, lacks_evals, select
from skillbench.workspace.paths import common_folder, workspaces


def plan_run(paths: Sequence[Path], settings: Settings[RunOptions]) -> tuple[list[Plan], list[Unmeasured]]:
    """Make a plan for each skill and model, and list the skills that get none."""
    with reading(paths):
        return _plan_run(paths, settings)


def _plan_run(paths: Sequence[Path], settings: Settings[RunOptions]) -> tuple[list[Plan], list[Unmeasured]]:
    options = settings.options
    models = models_under_test(settings)
    found_skills = skills = _find_skills(paths, options)
    if options.evals:
        refuse_one_suite_for_many(options.evals, [path for path in skills if not is_excluded(path, options)])
    elif not options.task:
        if unused := list(map(display_path, unused_evals(skills))):
            options.observer.announced(f"Warning: {warning_of_unused(unused)}")
        skills = with_plugins(skills)
    runnable = [path for path in skills if not is_excluded(path, options) and not lacks_evals(path, options)]
    _refuse_conflicts(options, len(runnable))
    if not runnable and not options.changed_since:
        _refuse_empty_run(skills, options)
    rubric = read_rubric(options.rubric or "quality") if options.rubric or options.task else None
    judge = settings.model(options.judge or options.grader) if options.compare else None

    outcomes = _select_all(skills, options)
    selected = {path: outcome for path, outcome in outcomes.items() if isinstance(outcome, Selected)}
    # Skills that are skipped this time count too, so that a workspace's name does not depend on the change.
    reworded = {path: outcome.rewordings for path, outcome in outcomes.items() if outcome.rewordings}
    placed = list(dict.fromkeys([*runnable, *selected, *reworded]))
    workspace_of = dict(zip(placed, workspaces(placed, options.workspace, is_tree(paths)), strict=True))
    plans: list[Plan] = []
    for path, found in selected.items():
        arms = (Arm("with_skill", found.skill), found.baseline)
        plan = plan_for(found.skill.name, found.cases, arms, workspace_of[path], settings)
        plans += [
            replace(plan, model=model, judge=judge, rubric=rubric, remarks=found.remarks) for model in models
        ]
    plans = _with_unique_names(plans, placed)
    if options.gated and not options.judge and "compare" not in settings.chosen:
        plans = [plan for group in by_workspace(plans).values() for plan in _buying_no_comparison(group)]
    if options.shard and plans:
        plans = _shard(plans, options.shard)

    probes, unprobed = _description_plans(reworded, workspace_of, settings)
    stops_early = options.gated and "runs" not in settings.chosen
    plans = [replace(plan, stops_early=stops_early) for plan in (*plans, *probes)]
    return checked(plans), [*_left_out(paths, found_skills, outcomes, settings), *unprobed]


def _buying_no_comparison(plans: list[Plan]) -> list[Plan]:
    """Take the judge off a skill's plans, unless all is paid for. No comparison can change a gate."""
    with suppress(InputError):  # Cases that cannot be run are reported later, for all skills together.
        if plans[0].workspace.exists() and not forecast(plans).estimate.calls:
            return plans
    return [replace(plan, judge=None) for plan in plans]


def _description_plans(
    reworded: Mapping[Path, Sequence[Rewording]],
    workspace_of: Mapping[Path, Path],
    settings: Settings[RunOptions],
) -> tuple[list[Plan], list[Unmeasured]]:
    """Plan the probes of each changed description, and list what they cannot show."""
    # A skill that has a suite of its own may be in its plugin's too, and is probed once.
    unique = {
        each.skill.file: (each, workspace_of[path] / WORKSPACE / label_for(each.skill.name))
        for path, found in reworded.items()
        for each in found
    }
    options = settings.options
    plans = []
    unprobed = list(filter(None, (blind_spot(each, options) for each, _ in unique.values())))
    copies = copies_among(
        {file: (each.skill, (each.old.description, each.queries)) for file, (each, _) in unique.items()}
    )
    probed = [
        (each, workspace) for file, (each, workspace) in unique.items() if each.queries and file not in copies
    ]
    for (each, workspace), model in itertools.product(probed, models_under_test(settings)):
        if model.vendor.tools:
            plans.append(description_plan(each, model, workspace, options))
        else:
            unprobed.append(
                unmeasured(
                    each.skill.folder, "unmeasured.no_tools", options, undecided=True, model=model.name
                )
            )
    return plans, unprobed


def _find_skills(paths: Sequence[Path], options: RunOptions) -> list[Path]:
    """Find the skills under the paths. A path with none is an error, unless the change deletes them."""
    emptied = [
        path
        for path in paths
        if options.changed_since
        and not path.is_file()
        and not (path.is_dir() and any(search(path)))
        and any(missing_skills(path, (), options))
    ]
    return find_skills(
        [path for path in paths if path not in emptied], has_cases=bool(options.evals or options.task)
    )


def _select_all(skills: Sequence[Path], options: RunOptions) -> dict[Path, Selected | Skipped]:
    """Decide on every skill, and raise the problems of all of them together."""
    outcomes: dict[Path, Selected | Skipped] = {}
    findings = Findings()
    for path in skills:
        with findings.collecting():
            outcome = select(path, options)
            if (
                options.gated
                and isinstance(outcome, Selected)
                and not any(case.assertions for case in outcome.cases)
            ):
                raise InputError(Problem("A gate needs assertions, and there are none.", "Add some.", path))
            outcomes[path] = outcome
    outcomes |= _skipped_copies(outcomes, options)
    warnings = {
        display_path(path): each.warnings for path, each in outcomes.items() if isinstance(each, Selected)
    }
    for warning in said_once(warnings):
        options.observer.announced(f"Warning: {warning}")
    if findings.errors:
        others_can_run = any(isinstance(outcome, Selected) for outcome in outcomes.values())
        faulty = dict.fromkeys(
            portable_name(Path(real(path).name)) for path in skills if path not in outcomes
        )
        flags = shlex.join(word for name in faulty for word in ("--exclude", glob.escape(name)))
        advice = f"Nothing was run. Mend these skills, or leave them out with: {flags}"
        raise InputError(*merged(findings.errors), advice=advice if others_can_run else "")
    return outcomes


def _skipped_copies(outcomes: Mapping[Path, Selected | Skipped], options: RunOptions) -> dict[Path, Skipped]:
    """Skip the skills that would repeat another's measurement.

    This follows the selection, so a gate still measures a copy that alone has changed, or that had another
    earlier version. A changed description is kept, since a copy may have other trigger queries.
    """
    selected = {path: each for path, each in outcomes.items() if isinstance(each, Selected)}
    experiments = {
        path: (each.skill, (each.cases, each.baseline.skill and each.baseline.skill.digest, each.remarks))
        for path, each in selected.items()
    }
    return {
        path: Skipped(
            unmeasured(path, "unmeasured.copy", options), selected[path].moved_from, selected[path].rewordings
        )
        for path in copies_among(experiments)
    }


def _left_out(
    paths: Sequence[Path],
    skills: Sequence[Path],
    outcomes: Mapping[Path, Selected | Skipped],
    settings: Settings[RunOptions],
) -> Iterator[Unmeasured]:
    """Yield everything that the run was pointed at and does not measure."""
    yield from (each.report for each in outcomes.values() if isinstance(each, Skipped) and each.report)
    accounted_for = {real(path.parent if path.name == "SKILL.md" else path) for path in skills}
    accounted_for |= {each.moved_from for each in outcomes.values() if each.moved_from}
    yield from dict.fromkeys(
        each for path in paths for each in missing_skills(path, accounted_for, settings.options)
    )
    if settings.overruled:
        reason = settings.locale("unmeasured.settings", names=", ".join(settings.overruled))
        yield Unmeasured(skill=SETTINGS_FILE, reason=reason)


def _refuse_empty_run(skills: Sequence[Path], options: RunOptions) -> NoReturn:
    """Raise the reason why none of the skills can be run."""
    included = [path for path in skills if not is_excluded(path, options)]
    if not included:
        raise InputError(Problem("Every skill is excluded.", "Narrow --exclude."))
    raise InputError(*(replace(NO_EVALS, file=path) for path in included))


def _refuse_conflicts(options: RunOptions, skill_count: int) -> None:
    baseline = str(options.baseline or "none")
    baseline_is_folder = baseline != "none" and not baseline.startswith(PREFIX)
    conflicts = []
    if options.task and options.evals:
        conflicts.append("--task and --evals both give the cases.")
    if options.shard and options.runs == "auto":
        conflicts.append("--runs auto must see every case, and --shard does not.")
    if options.shard and options.gated:
        conflicts.append("A gate must see every case, and --shard does not; gate the run that merges.")
    if baseline_is_folder and skill_count > 1:
        conflicts.append("One folder cannot be the --baseline of several skills.")
    if conflicts:
        raise InputError(*(Problem(message, "Leave one out.") for message in conflicts))


def _shard(plans: Sequence[Plan], shard: str) -> list[Plan]:
    """Deal the cases of all plans to N shards in turn, and keep those of shard I."""
    match = re.fullmatch(r"(\d{1,6})/(\d{1,6})", shard)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise InputError(
            Problem(f"{shard!r} is not a valid shard.", "Write I/N, such as 1/4.", place="--shard")
        )
    index, count = map(int, match.groups())
    turns = itertools.cycle(range(1, count + 1))
    shares = [frozenset(case.slug for case in plan.cases if next(turns) == index) for plan in plans]
    if not any(shares):
        raise InputError(Problem(f"No case falls to shard {shard}.", "Use fewer shards."))
    return [replace(plan, only=share) for plan, share in zip(plans, shares, strict=True) if share]


def _with_unique_names(plans: Sequence[Plan], skills: Sequence[Path]) -> list[Plan]:
    """Add its path to the name of each skill that shares a name with another skill or its folder."""
    folders_by_name = defaultdict[str, set[Path]](set)
    for folder in map(Path.resolve, skills):
        folders_by_name[portable_name(Path(folder.name))].add(folder)
    for plan in plans:
        folders_by_name[plan.name].add(plan.arms[0].needed_skill.folder)

    def renamed(plan: Plan) -> Plan:
        folders = folders_by_name[plan.name]
        if len(folders) == 1:
            return plan
        path = plan.arms[0].needed_skill.folder.relative_to(common_folder(list(folders)))
        return replace(plan, name=f"{plan.name} ({portable_name(path)})")

    return list(map(renamed, plans))
