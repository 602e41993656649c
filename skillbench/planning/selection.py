"""Which skills a run covers, and what each is measured against."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from skillbench.core.arm import Arm
from skillbench.core.case import Case
from skillbench.core.errors import InputError, Problem
from skillbench.core.options import RunOptions, TrialOptions, listed
from skillbench.core.skill import Skill
from skillbench.loading.revisions import PREFIX, fork_point, read_revision, vanished
from skillbench.loading.skills import find_skills, read_skill
from skillbench.loading.suites import find_evals, read_suite
from skillbench.loading.tasks import read_tasks, task_path
from skillbench.locales import get_locale


@dataclass(frozen=True)
class Selected:
    skill: Skill
    cases: tuple[Case, ...]
    baseline: Arm
    remarks: tuple[str, ...] = ()


def skills_in(paths: Sequence[Path], options: RunOptions) -> list[Path]:
    excluded = listed(options.exclude)
    folders = [
        path
        for path in find_skills(paths)
        if not any(fnmatch(path.resolve().name, glob) for glob in excluded)
    ]
    if not folders:
        raise InputError(Problem("Every skill is excluded.", "Narrow --exclude."))
    for gone in _gone(paths, options.changed_since) if options.changed_since else ():
        options.observer.announced(f"This change moves or deletes the skill in {gone}.")
    bare = [] if options.evals or options.task else [f for f in folders if f.is_dir() and not find_evals(f)]
    if bare == folders:
        return folders  # Reading them will say what is missing.
    for folder in bare:
        if options.gated and options.changed_since and _had_cases(folder, options.changed_since):
            mend = "Put them back, or merge this change without the gate."
            raise InputError(Problem("This change deletes its evals, so it cannot be gated.", mend, folder))
        options.observer.announced(f"{folder} has no evals, and is left out.")
    return [folder for folder in folders if folder not in bare]


def select(folder: Path, options: RunOptions) -> Selected | None:
    """None if only changed skills are wanted, and this one is as it was."""
    skill = read_skill(folder, without=_tests_path(options))
    baseline, remarks = str(options.baseline or "none"), []
    if options.changed_since:
        since = fork_point(skill.folder, options.changed_since)
        old = read_revision(skill, since, _tests_path(options))
        if (
            old
            and old.skill.digest == skill.digest
            and (options.task or old.cases == _readable_cases(skill, options))
        ):
            return None
        if old and old.cases and not options.task:
            remarks = list(_weakened(old.cases, read_suite(skill, options.evals).cases, options))
        if options.gated and not options.baseline:
            baseline = PREFIX + since  # A change that loses half of the lift would still beat no skill.
    cases = chosen(read_tasks(options.task), options, None) if options.task else cases_of(skill, options)
    arm = _baseline(skill, baseline, options)
    if baseline != "none" and not arm.skill:
        remarks.append(get_locale(options.lang)("selection.no_old_version"))
    return Selected(skill, cases, arm, tuple(remarks))


def cases_of(skill: Skill, options: TrialOptions) -> tuple[Case, ...]:
    suite = read_suite(skill, options.evals)
    for warning in (*skill.warnings, *suite.warnings):
        options.observer.announced(f"Warning: {warning}")
    return chosen(suite.cases, options, suite.path)


def chosen(cases: tuple[Case, ...], options: TrialOptions, file: Path | None) -> tuple[Case, ...]:
    if options.ids is None:
        return cases
    given = options.ids if isinstance(options.ids, list) else str(options.ids).split(",")
    wanted = {str(item).strip() for item in given} - {""}
    ids = {str(case.id) for case in cases}
    unknown = wanted - ids - {case.slug for case in cases}
    if unknown or not wanted:
        mend = f"Give --ids some of: {', '.join(str(case.id) for case in cases)}."
        raise InputError(Problem(f"No case has the id {min(unknown, default='')!r}.", mend, file))
    return tuple(case for case in cases if str(case.id) in wanted or case.slug in wanted - ids)


def _tests_path(options: RunOptions) -> Path | None:
    """Cases in an unusual place, which no arm may be sent as part of a skill."""
    return options.evals or (task_path(options.task) if options.task else None)


def _gone(trees: Sequence[Path], ref: str) -> Iterator[Path]:
    for tree in trees:
        with suppress(InputError):  # A single file, or a folder above the repository.
            yield from vanished(tree, fork_point(tree, ref))


def _had_cases(folder: Path, ref: str) -> bool:
    old = read_revision(read_skill(folder), fork_point(folder, ref))
    return bool(old and old.cases)


def _baseline(skill: Skill, name: str, options: RunOptions) -> Arm:
    if name == "none":
        return Arm("without_skill")
    if not name.startswith(PREFIX):
        return Arm(
            "old_skill", read_skill(Path(name), without=counterpart(_tests_path(options), skill, Path(name)))
        )
    if old := read_revision(skill, name.removeprefix(PREFIX), _tests_path(options)):
        return Arm("old_skill", old.skill)
    return Arm("without_skill")


def counterpart(evals: Path | None, skill: Skill, other: Path) -> Path | None:
    """Where a copy of the skill would keep its copy of the evals."""
    inside = evals and evals.resolve().is_relative_to(skill.folder)
    return other / evals.resolve().relative_to(skill.folder) if evals and inside else evals


def _readable_cases(skill: Skill, options: RunOptions) -> tuple[Case, ...] | None:
    """So that broken evals in a skill that nobody touched stop no one's change."""
    try:
        return read_suite(skill, options.evals).cases
    except InputError:
        return None


def _weakened(old: Sequence[Case], new: Sequence[Case], options: RunOptions) -> Iterator[str]:
    """A change can pass by editing its own test, so reviewers are told."""
    locale, now = get_locale(options.lang), {str(case.id): case for case in new}
    for case in old:
        if not (current := next((c for c in new if c.prompt == case.prompt), now.get(str(case.id)))):
            yield locale("selection.case_deleted", case=case.slug)
            continue
        kept = {(a.text, a.checks, a.weight) for a in current.assertions}
        added = {a.id: a for a in current.assertions if a.text not in {each.text for each in case.assertions}}
        for assertion in case.assertions:
            if (assertion.text, assertion.checks, assertion.weight) in kept:
                continue
            successor = added.get(assertion.id) or next(
                (a for a in current.assertions if a.text == assertion.text), None
            )
            if successor:
                yield locale(
                    "selection.assertion_reworded", case=case.slug, old=assertion.text, new=successor.text
                )
            else:
                yield locale("selection.assertion_deleted", case=case.slug, old=assertion.text)
