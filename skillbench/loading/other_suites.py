"""Keeps out of a skill the suites that lie in its folder and are not the one that is run.

An older or a second suite tends to ask the same things, and says what the answers should be.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath

from skillbench.core.errors import Problem
from skillbench.core.skill import Skill
from skillbench.loading.candidates import Candidate
from skillbench.loading.discovery import Layout
from skillbench.loading.documents import SUFFIXES, TABLE_SUFFIXES, as_text
from skillbench.loading.leaks import words_of
from skillbench.loading.links import source_of
from skillbench.loading.project import SKILL_FOLDERS, portable_name, project_root
from skillbench.loading.reading import once
from skillbench.loading.suites import find_evals, readable_cases
from skillbench.loading.traces import PROSE_SUITE

GRADING_SCRIPT = re.compile(r"(grade([-_](evals?|outputs?|runs?))?|(run|check)[-_]evals)\.(py|sh|[cm]?js|ts)")
MIN_PROMPT_WORDS = 4
"""A shorter prompt may well be in a file by chance."""


def without_other_suites(skill: Skill) -> Skill:
    """Return a skill without the files of any suite, and with a warning for each suite."""
    sources = {name: source_of(skill, name) for name in skill.paths}
    suites = suites_among(skill, sources)
    withheld = {name for name, path in sources.items() if any(map(path.is_relative_to, suites))}
    mend = "Move it to evals/. If the skill needs it, name it in SKILL.md and give it other prompts."
    root = project_root(skill.folder)
    warnings = [
        Problem(f"{portable_name(each.relative_to(root))} holds evals, so it is not sent.", mend, skill.file)
        for each in suites
    ]
    return replace(
        skill,
        references={name: text for name, text in skill.references.items() if name not in withheld},
        resources={name: data for name, data in skill.resources.items() if name not in withheld},
        warnings=(*skill.warnings, *warnings),
    )


def suites_among(skill: Skill, sources: dict[str, Path]) -> list[Path]:
    """Return the files and folders of a skill that hold evals. `sources` gives each file's path by name."""
    finders = (_unmentioned, _prose_and_programs, _with_the_same_prompts)
    return sorted({path for find in finders for path in find(skill, sources)})


def _unmentioned(skill: Skill, sources: dict[str, Path]) -> Iterator[Path]:
    """Yield the suites that the skill does not speak of. One that it names may be an example to follow."""
    places = {place for path in sources.values() for place in (path, *path.parents)}
    for candidate in Layout.around(skill.folder).survey.candidates:
        path = candidate.path
        if path not in places or skill.folder.is_relative_to(path) or not candidate.is_graded:
            continue
        if any(portable_name(Path(path.name)) in text for text in skill.texts.values()):
            continue
        # Another tool's eval.yaml has its tasks and graders in the files beside it.
        has_own_folder = (
            not skill.folder.is_relative_to(path.parent) and path.parent.name not in SKILL_FOLDERS
        )
        yield path.parent if path.is_file() and candidate.is_translated and has_own_folder else path


def _prose_and_programs(skill: Skill, sources: dict[str, Path]) -> Iterator[Path]:
    """Yield the files that no format reads, whose names speak of evals, and that no other file names."""
    for name, path in sources.items():
        if PROSE_SUITE.fullmatch(name) or GRADING_SCRIPT.fullmatch(path.name):
            mention = re.compile(rf"(?<![\w-]){re.escape(PurePosixPath(name).stem)}(?![\w-])")
            if not any(mention.search(text) for other, text in skill.texts.items() if other != name):
                yield path


def _with_the_same_prompts(skill: Skill, sources: dict[str, Path]) -> Iterator[Path]:
    """Yield the files, whatever they are called, that hold a prompt of the evals among graded cases."""
    if not (evals := skill.evals or find_evals(skill.folder)):
        return
    for name, path in sources.items():
        if name.lower().endswith((*SUFFIXES, *TABLE_SUFFIXES)):
            words = words_of(as_text(path.read_bytes()) or "")
            prompts = once(("prompts", evals), lambda: _prompts_in(evals))
            if any(prompt in words for prompt in prompts) and Candidate(path).is_graded:
                yield path


def _prompts_in(evals: Path) -> list[str]:
    """Return the words of each prompt in some evals."""
    prompts = [words_of(entry.case.prompt) for entry in readable_cases(evals)]
    return [prompt for prompt in prompts if len(prompt.split()) >= MIN_PROMPT_WORDS]
