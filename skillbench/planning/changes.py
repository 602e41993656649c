"""Describes what a change does that no measurement shows, so that its reviewers are told."""

from collections.abc import Collection, Iterator
from pathlib import Path

from skillbench.core.errors import InputError
from skillbench.core.options import RunOptions
from skillbench.core.results import Unmeasured
from skillbench.loading.git import Commit, overlap
from skillbench.loading.project import portable_name, real
from skillbench.loading.revisions import lost_skills
from skillbench.locales import get_locale


def unmeasured(
    path: Path, reason: str, options: RunOptions, *, undecided: bool = False, **values: str
) -> Unmeasured:
    """Record that a path was not measured. `reason` is the key of a sentence in the locales."""
    return Unmeasured(
        skill=display_path(path),
        reason=get_locale(options.lang)(reason, **values).strip(),
        leaves_gate_undecided=undecided and options.gated,
    )


def display_path(path: Path) -> str:
    """Name the current folder by its name, a path inside it from there, and any other path in full."""
    here = real(Path())
    target = real(path)
    if target == here:
        return portable_name(Path(target.name))
    return portable_name(target.relative_to(here) if here in target.parents else target)


def missing_skills(tree: Path, accounted_for: Collection[Path], options: RunOptions) -> Iterator[Unmeasured]:
    """Yield the skills and submodules under a path that the change deletes or puts out of sight.

    `accounted_for` holds the folders of the skills that were found, and those that they were moved from.
    """
    if not options.changed_since or (base := _base_of(tree, options.changed_since)) is None:
        return
    for folder in lost_skills(base, real(tree), accounted_for):
        if (folder / "SKILL.md").exists():
            yield unmeasured(folder, "unmeasured.hidden", options, undecided=True)
        else:
            yield unmeasured(folder, "unmeasured.deleted", options)
    for submodule in base.unseen_submodules():
        if not overlap(submodule, real(tree)):
            continue
        if submodule.exists():
            yield unmeasured(submodule, "unmeasured.submodule_absent", options, undecided=True)
        else:
            yield unmeasured(submodule, "unmeasured.submodule_deleted", options)


def _base_of(tree: Path, ref: str) -> Commit | None:
    try:
        return Commit.named(ref, tree).fork_point()
    except InputError:
        return None  # The folder is above the repositories, whose skills are each compared on their own.
