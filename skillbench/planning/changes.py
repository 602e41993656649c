"""Describes what a change does that no measurement shows, so that its reviewers are told."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from skillbench.core.assertion import Assertion
from skillbench.core.case import Case, Query
from skillbench.core.errors import InputError
from skillbench.core.options import RunOptions
from skillbench.core.results import Unmeasured
from skillbench.core.skill import Skill
from skillbench.loading.documents import as_text
from skillbench.loading.git import Commit, overlap
from skillbench.loading.project import portable_name, real
from skillbench.loading.revisions import lost_skills
from skillbench.locales import Locale, get_locale

# A space after a backslash ends a shell command that would otherwise go on, so that one counts.
TRAILING_SPACE = re.compile(rb"(?<![\\ \t])[ \t]+$", re.MULTILINE)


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


def weakened_assertions(old: Sequence[Case], new: Sequence[Case], locale: Locale) -> Iterator[str]:
    """Describe each case and assertion that a change deletes or alters, since that can make it pass."""
    by_prompt = defaultdict(list)
    for case in new:
        by_prompt[case.prompt].append(case)
    by_id = {str(case.id): case for case in new}
    for case in old:
        current = _most_alike(case, by_prompt[case.prompt]) or by_id.get(str(case.id))
        if not current:
            yield locale("selection.case_deleted", case=case.slug)
            continue
        kept = {(each.text, each.checks, each.weight) for each in current.assertions}
        for assertion in case.assertions:
            if (assertion.text, assertion.checks, assertion.weight) in kept:
                continue
            if successor := _successor(assertion, case, current):
                yield locale(
                    "selection.assertion_reworded", case=case.slug, old=assertion.text, new=successor.text
                )
            else:
                yield locale("selection.assertion_deleted", case=case.slug, old=assertion.text)


def dropped_queries(old: Sequence[Query], new: Sequence[Query], locale: Locale) -> Iterator[str]:
    """Describe each trigger query that a change deletes or reverses."""
    return (locale("selection.query_deleted", query=query.prompt) for query in old if query not in new)


def reads_the_same(skill: Skill, other: Skill) -> bool:
    """Return whether two versions of a skill differ at most in the white space that ends their lines."""
    return _trimmed(skill) == _trimmed(other)


def _trimmed(skill: Skill) -> dict[str, bytes]:
    # A plugin's own text is made from its skills' descriptions, where YAML may have folded such spaces in.
    return {
        f"{home}/{name}": data if as_text(data) is None else TRAILING_SPACE.sub(b"", data).rstrip(b"\n")
        for home, part in skill.parts.items()
        for name, data in part.files.items()
    }


def _most_alike(case: Case, candidates: Sequence[Case]) -> Case | None:
    """Find what a case became among those with its prompt. Several may share one, and differ in files."""
    texts = {each.text for each in case.assertions}

    def likeness(other: Case) -> tuple[int, bool]:
        return len(texts & {each.text for each in other.assertions}), other.id == case.id

    return max(candidates, key=likeness, default=None)


def _successor(assertion: Assertion, old: Case, new: Case) -> Assertion | None:
    """Find what an assertion became: a new text under its id, or its text with another check or weight."""
    old_texts = {each.text for each in old.assertions}
    reworded = [each for each in new.assertions if each.id == assertion.id and each.text not in old_texts]
    altered = [each for each in new.assertions if each.text == assertion.text]
    return next(iter(reworded + altered), None)


def _base_of(tree: Path, ref: str) -> Commit | None:
    try:
        return Commit.named(ref, tree).fork_point()
    except InputError:
        return None  # The folder is above the repositories, whose skills are each compared on their own.
