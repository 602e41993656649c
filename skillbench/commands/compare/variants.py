"""Reads the variants that the user names: folders, Markdown files, or `git:REF[:PATH]`."""

from collections.abc import Sequence
from pathlib import Path

from skillbench.core.arm import Arm
from skillbench.core.errors import InputError, Problem
from skillbench.core.skill import Skill
from skillbench.loading.names import Namer
from skillbench.loading.revisions import PREFIX, read_revision
from skillbench.loading.skills import read_skill
from skillbench.planning.planner import label_for
from skillbench.planning.selection import counterpart

RESERVED_LABELS = {"delta", "grader", "with_skill", "without_skill"}


def base_path(variants: Sequence[str]) -> Path:
    """Return the path of the first variant that has one, or the current folder.

    The evals come from this skill, and a `git:REF` with no path means a revision of it.
    """
    return Path(next((path for _, path in map(_revision_and_path, variants) if path), "."))


def arms_for(variants: Sequence[str], first: Skill, evals: Path | None) -> tuple[Arm, ...]:
    """Read each variant, and make it an arm with a label of its own."""
    labels = Namer(set(RESERVED_LABELS))
    return tuple(Arm(labels.make(_label(variant)), _read(variant, first, evals)) for variant in variants)


def _revision_and_path(variant: str) -> tuple[str | None, str | None]:
    if not variant.startswith(PREFIX):
        return None, variant
    revision, _, path = variant.removeprefix(PREFIX).partition(":")
    return revision, path or None


def _label(variant: str) -> str:
    revision, path = _revision_and_path(variant)
    if revision:
        return label_for(revision)
    place = Path(path or ".").resolve()
    if place.name == "SKILL.md":
        place = place.parent
    return label_for(place.stem if place.is_file() else place.name)


def _read(variant: str, first: Skill, evals: Path | None) -> Skill:
    ref, path = _revision_and_path(variant)
    skill = read_skill(Path(path), without=counterpart(evals, first, Path(path))) if path else first
    if ref is None:
        return skill
    if not (old := read_revision(skill, ref, evals)):
        raise InputError(
            Problem(f"{skill.name} is not in {ref}, or cannot be read there.", "Name a later revision.")
        )
    return old.skill
