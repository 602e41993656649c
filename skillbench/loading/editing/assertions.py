"""Edits the assertions of an evals file, and keeps its syntax and layout."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from tempfile import NamedTemporaryFile

import yaml

from skillbench.core.case import Suite
from skillbench.core.errors import InputError, Problem
from skillbench.core.skill import Skill
from skillbench.loading.editing.data_files import add_key, address_of, change_items, edited
from skillbench.loading.suites import read_suite


def places(suite: Suite) -> dict[tuple[str, str], str]:
    """Return where each assertion is in its file, by case and text.

    The place is empty for one that is not an item of a list, such as `expected_output`.
    """
    return {(case.slug, a.text): a.place for case in suite.cases for a in case.assertions}


def revise_assertions(
    skill: Skill, suite: Suite, changes: Mapping[tuple[str, str], str | None]
) -> tuple[Path, bytes]:
    """Return the evals file and its new content. Each change is a new text, or None for a removal."""
    known = places(suite)
    edits = {
        address_of(known[slug, old]): (old, new) if new else None for (slug, old), new in changes.items()
    }
    expected = {
        case.slug: [
            text for each in case.assertions if (text := changes.get((case.slug, each.text), each.text))
        ]
        for case in suite.cases
    }
    return _checked(skill, suite, lambda text: change_items(text, suite.path.suffix.lower(), edits), expected)


def add_assertions(skill: Skill, suite: Suite, additions: Mapping[str, Sequence[str]]) -> tuple[Path, bytes]:
    """Return the evals file and its new content, with assertions added to cases that list none."""

    def edit(text: str) -> str:
        for case in (case for case in suite.cases if case.slug in additions):
            text = add_key(
                text, suite.path.suffix.lower(), address_of(case.place), "assertions", additions[case.slug]
            )
        return text

    expected = {
        case.slug: list(additions.get(case.slug, [a.text for a in case.assertions])) for case in suite.cases
    }
    return _checked(skill, suite, edit, expected)


def require_one_file(suite: Suite) -> None:
    """Raise `InputError` if a suite is spread over a folder, where no edit is made."""
    if suite.path.is_dir():
        mend = "Leave out --apply, and edit it by hand."
        raise InputError(Problem("A suite in several files cannot be edited.", mend, suite.path))


def _checked(
    skill: Skill, suite: Suite, edit: Callable[[str], str], expected: Mapping[str, list[str]]
) -> tuple[Path, bytes]:
    """Make an edit in memory, and refuse it unless the result reads back as the expected assertions."""
    refusal = InputError(
        Problem("The file is laid out in a way that cannot be edited safely.", "Edit it by hand.", suite.path)
    )
    require_one_file(suite)
    try:
        content = edited(suite.path.read_bytes(), edit)
        # The copy lies beside the original, so that its paths lead to the same input files.
        with NamedTemporaryFile(
            dir=suite.path.parent, prefix=".", suffix=suite.path.suffix, delete=False
        ) as file:
            file.write(content)
        try:
            cases = read_suite(skill, Path(file.name)).cases
        finally:
            Path(file.name).unlink()
    except (LookupError, yaml.YAMLError, InputError) as error:
        raise refusal from error
    if {case.slug: [a.text for a in case.assertions] for case in cases} != expected:
        raise refusal
    return suite.path.resolve(), content
