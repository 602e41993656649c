"""Decides which skills and cases a run covers, and what each skill is measured against."""

from contextlib import suppress
from dataclasses import dataclass, replace
from fnmatch import fnmatch
from pathlib import Path

from skillbench.core.arm import Arm
from skillbench.core.case import Case
from skillbench.core.encoding import legible
from skillbench.core.errors import InputError, Problem
from skillbench.core.options import RunOptions, TrialOptions, listed
from skillbench.core.results import Unmeasured
from skillbench.core.skill import Skill
from skillbench.loading.git import Commit
from skillbench.loading.plugins import read_skill_or_plugin
from skillbench.loading.project import portable_name, real
from skillbench.loading.revisions import (
    PREFIX,
    Revision,
    UnreadableRevision,
    had_evals,
    read_revision,
    readable_queries,
)
from skillbench.loading.suites import find_evals, read_suite
from skillbench.loading.tasks import read_tasks, task_path
from skillbench.locales import get_locale
from skillbench.planning.changes import display_path, unmeasured
from skillbench.planning.descriptions import Rewording, rewordings
from skillbench.planning.earlier_evals import altered_cases, dropped_queries, no_weaker_cases
from skillbench.planning.white_space import reads_the_same, trimmed

EVALS_DELETED = Problem(
    "This change deletes its evals, so it cannot be gated.",
    "Put them back, or merge this change without the gate.",
)


@dataclass(frozen=True)
class Selected:
    """A skill to measure, with its cases and its baseline."""

    skill: Skill
    cases: tuple[Case, ...]
    baseline: Arm
    remarks: tuple[str, ...] = ()
    """What a reader of the result should know."""
    moved_from: Path | None = None
    rewordings: tuple[Rewording, ...] = ()
    """The changed descriptions that a gate probes as well."""
    warnings: tuple[Problem, ...] = ()
    """What is amiss in the skill or its evals."""


@dataclass(frozen=True)
class Skipped:
    """A skill that is not measured."""

    report: Unmeasured | None = None
    """What to tell the user. None if only changed skills are wanted and this one has not changed."""
    moved_from: Path | None = None
    rewordings: tuple[Rewording, ...] = ()


def is_excluded(path: Path, options: RunOptions) -> bool:
    """Return whether the name of a skill's folder matches `--exclude`."""
    name = portable_name(Path(real(path).name))
    return any(fnmatch(name, legible(glob)) for glob in listed(options.exclude))


def lacks_evals(path: Path, options: RunOptions) -> bool:
    """Return whether a skill's folder has no cases to run, of its own or from the options."""
    return not options.evals and not options.task and path.is_dir() and not find_evals(path)


def select(path: Path, options: RunOptions) -> Selected | Skipped:
    """Decide whether to measure a skill, on which cases and against what."""
    try:
        if options.changed_since:
            return _select_if_changed(path, Commit.named(options.changed_since, path).fork_point(), options)
        if is_excluded(path, options):
            return Skipped()
        if lacks_evals(path, options):
            return Skipped(unmeasured(path, "unmeasured.no_evals", options))
        skill = read_skill_or_plugin(path, without=_cases_path(options))
        if not options.gated or not str(options.baseline).startswith(PREFIX):
            return _selected(skill, options.baseline, options)
        old = read_revision(skill, str(options.baseline).removeprefix(PREFIX), _cases_path(options))
        selected = _selected(skill, options.baseline, options, old)
        return Skipped() if _is_against_itself(selected) and not _has_demands(options) else selected
    except UnreadableRevision as error:
        if not options.gated:
            raise
        # Against no skill, a change that removes most of this one would still pass.
        cause = legible(error.problems[0].message)
        return Skipped(unmeasured(path, "unmeasured.unreadable", options, undecided=True, cause=cause))


def cases_of(skill: Skill, options: TrialOptions) -> tuple[Case, ...]:
    """Read the cases that the options ask for, and announce the warnings about them and the skill."""
    suite = read_suite(skill, options.evals)
    for warning in (*skill.warnings, *suite.warnings):
        options.observer.announced(f"Warning: {warning}")
    return chosen(suite.cases, options, suite.path)


def chosen(cases: tuple[Case, ...], options: TrialOptions, file: Path | None) -> tuple[Case, ...]:
    """Return the cases that `--ids` names, by id or by slug, or all of them without it."""
    if options.ids is None:
        return cases
    given = options.ids if isinstance(options.ids, list) else str(options.ids).split(",")
    wanted = {legible(str(item)).strip() for item in given} - {""}
    ids = {str(case.id) for case in cases}
    unknown = wanted - ids - {case.slug for case in cases}
    if unknown or not wanted:
        mend = f"Give --ids some of: {', '.join(str(case.id) for case in cases)}."
        raise InputError(Problem(f"No case has the id {min(unknown, default='')!r}.", mend, file))
    return tuple(case for case in cases if str(case.id) in wanted or case.slug in wanted - ids)


def counterpart(evals: Path | None, skill: Skill, other: Path) -> Path | None:
    """Return the evals to keep out of `other`, a variant of `skill` that runs on the same cases.

    That is the variant's own copy of evals which are in an unusual place, or else the evals themselves.
    """
    if evals and real(evals).is_relative_to(skill.folder):
        copy = other / real(evals).relative_to(skill.folder)
        return copy if copy.exists() else evals
    return evals or find_evals(skill.folder)


def _select_if_changed(path: Path, base: Commit, options: RunOptions) -> Selected | Skipped:
    excluded = is_excluded(path, options)
    # Its evals may have been outside its folder, where deleting them leaves the folder as it was.
    if options.gated and not excluded and lacks_evals(path, options) and had_evals(base, real(path)):
        raise InputError(replace(EVALS_DELETED, file=path))
    if (excluded or lacks_evals(path, options)) and not base.differs(real(path)):
        return Skipped()
    # A folder that the change renames to an excluded name is still measured.
    if excluded and is_excluded(_former_folder(path, base, options), options):
        return Skipped(unmeasured(path, "unmeasured.excluded", options))

    skill = read_skill_or_plugin(path, without=_cases_path(options))
    baseline = options.baseline
    if options.gated and not baseline:
        baseline = PREFIX + base.sha  # A change that loses half of the lift would still beat no skill.
    try:
        old = read_revision(skill, base.sha, _cases_path(options))
    except UnreadableRevision:
        if lacks_evals(path, options):
            return Skipped(unmeasured(path, "unmeasured.changed_without_evals", options))
        return _selected(skill, baseline, options)

    outcome: Selected | Skipped
    if lacks_evals(path, options) and (not old or old.has_evals or not reads_the_same(skill, old.skill)):
        outcome = _skipped_for_lack_of_evals(path, old, options)
        if old and options.gated:
            outcome = replace(outcome, rewordings=tuple(rewordings(skill, old.skill, (), old.queries)))
    elif not old or _has_changed(skill, old, options):
        outcome = _selected(skill, baseline, options, old)
        if options.gated and _is_against_itself(outcome):
            outcome = _for_new_evals(path, outcome, options)
    elif remarks := _dropped_queries(skill, old, options):
        outcome = Skipped(unmeasured(path, "unmeasured.only_evals", options, remarks=" ".join(remarks)))
    elif old.folder != skill.folder:
        outcome = Skipped(unmeasured(path, "unmeasured.moved", options, folder=display_path(old.folder)))
    elif old.skill.digest != skill.digest:
        outcome = Skipped(unmeasured(path, "unmeasured.white_space", options))
    else:
        outcome = Skipped()
    return replace(outcome, moved_from=old.folder if old and old.folder != skill.folder else None)


def _is_against_itself(selected: Selected) -> bool:
    baseline = selected.baseline.skill
    return baseline is not None and reads_the_same(selected.skill, baseline)


def _has_demands(options: RunOptions) -> bool:
    """Return whether a gate asks for more than that the skill is no worse than its baseline."""
    return options.block_inconclusive or options.min_pass_rate is not None or options.min_lift is not None


def _for_new_evals(path: Path, selected: Selected, options: RunOptions) -> Selected | Skipped:
    """Decide on a skill of which only the evals changed. It cannot be worse, but it can miss a demand."""
    if _has_demands(options):
        return replace(selected, baseline=Arm("without_skill"))
    return Skipped(unmeasured(path, "unmeasured.only_evals", options, remarks=" ".join(selected.remarks)))


def _former_folder(path: Path, base: Commit, options: RunOptions) -> Path:
    with suppress(InputError):  # A skill is often excluded because it cannot be read.
        if old := read_revision(read_skill_or_plugin(path), base.sha, _cases_path(options)):
            return old.folder
    return path


def _skipped_for_lack_of_evals(path: Path, old: Revision | None, options: RunOptions) -> Skipped:
    if not old:
        return Skipped(unmeasured(path, "unmeasured.added_without_evals", options))
    if old.has_evals and options.gated:
        raise InputError(replace(EVALS_DELETED, file=path))
    return Skipped(unmeasured(path, "unmeasured.changed_without_evals", options))


def _has_changed(skill: Skill, old: Revision, options: RunOptions) -> bool:
    if not reads_the_same(skill, old.skill):
        return True
    if options.task:
        return False
    try:
        return trimmed(old.cases) != trimmed(read_suite(skill, options.evals).cases)
    except InputError:
        return old.cases is not None  # Evals that were broken already do not block an unrelated change.


def _selected(
    skill: Skill, baseline: str | Path | None, options: RunOptions, old: Revision | None = None
) -> Selected:
    """Select a skill with its cases and its baseline. `old` is what it was before the change, if any."""
    locale = get_locale(options.lang)
    selected = _with_cases(skill, options, old)
    remarks = list(selected.remarks)
    if skill.members:
        names = [each.name for each in skill.members.values()]
        remarks.append(locale("selection.plugin", skills=locale.listed(names)))
    if baseline and baseline != "none":
        if baseline_skill := _read_baseline(str(baseline), skill, options):
            selected = replace(selected, baseline=Arm("old_skill", baseline_skill))
        else:
            remarks.append(locale("selection.no_old_version"))
    # Even if the cases are measured against no skill, a description is compared with the old one.
    earlier = selected.baseline.skill or (old and old.skill)
    if options.gated and earlier:
        reworded = tuple(rewordings(skill, earlier, selected.cases, old.queries if old else {}))
        selected = replace(selected, rewordings=reworded)
    return replace(selected, remarks=tuple(remarks))


def _with_cases(skill: Skill, options: RunOptions, old: Revision | None) -> Selected:
    """Select a skill against no skill. Under a gate, an edited skill is held to its earlier cases too."""
    if options.task:
        return Selected(skill, chosen(read_tasks(options.task), options, None), Arm("without_skill"))
    locale = get_locale(options.lang)
    suite = read_suite(skill, options.evals)
    cases = suite.cases
    remarks: list[str] = []
    if old:
        remarks += altered_cases(old.cases or (), cases, locale)
        remarks += _dropped_queries(skill, old, options)
        if remarks and options.gated and not reads_the_same(skill, old.skill):
            cases = no_weaker_cases(old.cases or (), cases)
            remarks.insert(0, locale("selection.earlier_evals"))
    return Selected(
        skill,
        chosen(cases, options, suite.path),
        Arm("without_skill"),
        tuple(remarks),
        warnings=(*skill.warnings, *suite.warnings),
    )


def _dropped_queries(skill: Skill, old: Revision, options: RunOptions) -> list[str]:
    """Describe the trigger queries that a gated change deletes or reverses."""
    if not options.gated:
        return []
    now = readable_queries(skill)
    locale = get_locale(options.lang)
    return [
        remark
        for home in skill.parts
        for remark in dropped_queries(old.queries.get(home, ()), now.get(home, ()), locale)
    ]


def _read_baseline(baseline: str, skill: Skill, options: RunOptions) -> Skill | None:
    """Read a baseline from its folder or its revision. Return None if the revision has no such skill."""
    evals = _cases_path(options)
    if not baseline.startswith(PREFIX):
        return read_skill_or_plugin(Path(baseline), without=counterpart(evals, skill, Path(baseline)))
    old = read_revision(skill, baseline.removeprefix(PREFIX), evals)
    return old.skill if old else None


def _cases_path(options: RunOptions) -> Path | None:
    """Return the file or folder that the options take cases from, which is no part of any skill."""
    if options.task:
        return options.evals or task_path(options.task)
    return options.evals
