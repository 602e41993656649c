"""Gives each skill and plugin of a project its suite, and lists the evals that are left over."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path

from skillbench.core.errors import InputError, Problem
from skillbench.loading.candidates import Candidate
from skillbench.loading.evals_setting import EXAMPLE, pattern_in, places_for
from skillbench.loading.findings import listed
from skillbench.loading.formats import CASE_FILES, FORMATS
from skillbench.loading.formats.base import Source
from skillbench.loading.formats.case_files import CASE_FILE
from skillbench.loading.ownership import Ownership
from skillbench.loading.project import CASE_FOLDERS, SETTINGS_FILE, project_root, real
from skillbench.loading.reading import once, reading
from skillbench.loading.survey import Survey, plain_name, survey, usual_places
from skillbench.loading.traces import UNREAD_FORMAT


@dataclass(frozen=True)
class Layout:
    """The skills and plugins of one project, each with the evals that are written for it."""

    survey: Survey

    @classmethod
    def around(cls, folder: Path) -> "Layout":
        """Return the layout of the project that holds a folder. A reading walks each project once."""
        with reading() as current:
            root = once(("root", folder), lambda: _root_for(real(folder), current.trees))
            return once(("layout", root), lambda: cls(survey(root)))

    def suites_of(self, folder: Path) -> list[Path]:
        """Return the suite of a skill or a plugin, or all of those that could equally be meant."""
        if configured := self._configured.get(folder):
            return [configured]
        if not self.survey.members_of(folder) and (own := own_suites(folder)):
            return own[:1]
        return self._ownership.best([each for each in self._with_rivals(folder) if each.is_suite], folder)

    def _with_rivals(self, folder: Path) -> list[Candidate]:
        """Return what is written for a skill, and for any copy of it with which it shares some of that."""
        own = self._claims.get(folder, [])
        copies = (claimed for other, claimed in self._claims.items() if other.name == folder.name)
        return list(dict.fromkeys(chain(own, *(each for each in copies if not set(own).isdisjoint(each)))))

    def query_files_of(self, folder: Path) -> list[Path]:
        """Return the files that hold only trigger queries, and are for a skill or lie by its suite."""
        own = self._claims.get(folder, [])
        homes = {each.path.parent for each in own if self._owners_by_folder[each.path.parent] == {folder}}
        beside = (each for each in self._unclaimed_queries if each.path.parent in homes)
        return [each.path for each in chain(own, beside) if each.holds_only_queries]

    def written_for(self, folder: Path) -> list[Path]:
        """Return everything that looks like evals and is written for a skill, whether or not it is used."""
        return [each.path for each in self._claims.get(folder, [])]

    def plugin_of(self, skill: Path) -> Path | None:
        """Return the nearest folder whose suite measures a skill together with others."""
        served = (
            each for each in skill.parents if each in self._plugins and skill in self.survey.members_of(each)
        )
        return next(served, None)

    def unused(self) -> list[Path]:
        """Return what looks like evals, and is read for no skill or plugin."""
        subjects = [*self.survey.skills, *self._plugins]
        used = {path for each in subjects for path in (*self.suites_of(each), *self.query_files_of(each))}
        # A file with checks that are not read is more than the trigger queries that are taken from it.
        used -= {each.path for each in self._candidates if each.holds_only_queries and each.leaves_checks_out}
        paths = (self._wholes.get(each.path, each).path for each in self._candidates)
        return [path for path in dict.fromkeys(paths) if path not in used]

    @cached_property
    def _owners_by_folder(self) -> dict[Path, set[Path]]:
        """The skills and plugins whose evals lie in each folder."""
        owners = defaultdict(set)
        for owner, claimed in self._claims.items():
            for each in claimed:
                owners[each.path.parent].add(owner)
        return owners

    @cached_property
    def _unclaimed_queries(self) -> list[Candidate]:
        """The files of trigger queries that are called so, and do not say which skill they are for."""
        claimed = {each.path for own in self._claims.values() for each in own}
        named = (each for each in self._candidates if "trigger" in each.path.name.lower())
        return [each for each in named if each.path not in claimed and not each.skills]

    @cached_property
    def _ownership(self) -> Ownership:
        return Ownership(self.survey)

    @cached_property
    def _plugins(self) -> set[Path]:
        folders = {*self._claims, *self._configured}.difference(self.survey.skills)
        return {folder for folder in folders if self.survey.members_of(folder) and self.suites_of(folder)}

    @cached_property
    def _candidates(self) -> list[Candidate]:
        """The survey's candidates, without the parts of another suite, such as its tasks and inputs."""
        suites = {
            each.path if each.path.is_dir() else each.path.parent: each
            for each in self.survey.candidates
            if each.homes or each.is_translated
        }
        names = set().union(*self.survey.skills.values())

        def is_part(candidate: Candidate) -> bool:
            if UNREAD_FORMAT.fullmatch(candidate.path.name):
                return False
            if any(
                suites[each].includes(candidate.path) for each in candidate.path.parents if each in suites
            ):
                return True
            # Beside a suite that is a file lie its rivals. Within one that is a folder lie its own notes.
            above = (each for each in candidate.path.parents if each in suites)
            home = next(
                (each for each in above if each != candidate.path.parent or suites[each].path == each), None
            )
            if not home or home == self.survey.root:
                return False
            return _belongs_to(suites[home], candidate, home, names)

        return [each for each in self.survey.candidates if not is_part(each)]

    @cached_property
    def _wholes(self) -> dict[Path, Candidate]:
        """The files that are read together as one suite, each with their folder."""
        by_folder = defaultdict[Path, dict[Path, Candidate]](dict)
        for each in self._candidates:
            has_own_folder = CASE_FILE.fullmatch(each.path.name) and each.is_one_case
            by_folder[each.path.parents[1 if has_own_folder else 0]][each.path] = each
        wholes: dict[Path, Candidate] = {}
        for folder, files in by_folder.items():
            may_be_suite = len(files) > 1 and folder not in self.survey.holders
            if not may_be_suite or not CASE_FILES.recognises(Source(folder)):
                continue
            parts = [
                files.get(each.path) or Candidate(each.path) for each in CASE_FILES.parts_of(Source(folder))
            ]
            if self._can_share_a_suite(parts) and any(each.is_suite for each in parts):
                wholes |= dict.fromkeys((each.path for each in parts), Candidate(folder))
        return wholes

    def _can_share_a_suite(self, parts: Sequence[Candidate]) -> bool:
        """Return whether some files are all for the same skills, or else each says which it is for."""
        owners = [frozenset(self._ownership.owners_of(each)) for each in parts]
        if len(set(owners)) == 1:
            return True
        if sum(map(len, owners)) == len(frozenset().union(*owners)):
            return False  # Each skill has a file of its own, and need not hear of the faults of the others.
        return all(
            each.skills
            and all(self.survey.skills.get(skill, set()) & set(map(str.lower, each.skills)) for skill in own)
            for each, own in zip(parts, owners, strict=True)
        )

    @cached_property
    def _claims(self) -> dict[Path, list[Candidate]]:
        claims = defaultdict[Path, dict[Path, Candidate]](dict)
        for candidate in self._candidates:
            whole = self._wholes.get(candidate.path, candidate)
            if whole.is_suite or whole.holds_only_queries:
                for folder in self._ownership.owners_of(candidate):
                    if folder in self.survey.skills or _may_serve_a_plugin(whole):
                        claims[folder][whole.path] = whole
        return {folder: list(claimed.values()) for folder, claimed in claims.items()}

    @cached_property
    def _configured(self) -> dict[Path, Path]:
        """The suites that the `evals` setting gives. A settings file overrules those above it."""
        suites: dict[Path, Path] = {}
        for folder in sorted(each for each in self.survey.holders if each.is_relative_to(self.survey.root)):
            if pattern := pattern_in(folder):
                if not (matches := dict(self._matches(pattern, folder))):
                    message = f"{pattern!r} leads to no skill's evals."
                    raise InputError(Problem(message, EXAMPLE, folder / SETTINGS_FILE, "evals"))
                suites |= matches
        return suites

    def _matches(self, pattern: str, folder: Path) -> Iterator[tuple[Path, Path]]:
        """Yield each skill or plugin for which a pattern leads to a suite, with that suite."""
        skills = [skill for skill in self.survey.skills if skill.is_relative_to(folder)]
        for skill in skills:
            for place in places_for(pattern, folder, [skill.name, *sorted(self.survey.skills[skill])]):
                for suite in suites_at(place)[:1] if place.exists() else []:
                    names = (
                        set() if "{skill}" in pattern else {each.lower() for each in Candidate(suite).skills}
                    )
                    if "{skill}" in pattern or len(skills) == 1 or names & self.survey.skills[skill]:
                        yield skill, suite
                    elif not any(self.survey.called([name], suite) for name in names):
                        yield folder, suite


def _belongs_to(suite: Candidate, candidate: Candidate, home: Path, skill_names: set[str]) -> bool:
    """Return whether something below a suite's folder, which is `home`, is only a part of that suite."""
    if candidate.is_translated:
        return False
    if candidate.holds_only_queries:
        # Another tool's task is taken for a file of queries if its name speaks of triggers.
        return suite.is_translated and candidate.path.parent.name in CASE_FOLDERS
    if candidate.homes or (candidate.lists_cases and not suite.is_translated):
        return False
    # The task of another tool can look just like a case of ours.
    if candidate.is_graded and not (candidate.is_one_case and suite.is_translated):
        return False
    steps = {*candidate.path.relative_to(home).parts}.difference(CASE_FOLDERS)
    return skill_names.isdisjoint(map(plain_name, steps))


def _may_serve_a_plugin(suite: Candidate) -> bool:
    """Return whether a suite is plainly for all the skills. An odd file at the top often tests an agent."""
    if suite.is_empty:
        return False
    # A name such as `hooks.prompts.csv` says that it tests something else.
    has_plain_name = suite.has_usual_name and len(suite.path.suffixes) == 1
    return has_plain_name or suite.is_translated or suite.path.is_dir() or bool(suite.skills)


def own_suites(skill: Path) -> list[Path]:
    """Return the suites in a skill's usual places, best first. A file of trigger queries is none."""
    places = (Candidate(path, (skill,)) for path in usual_places(skill))
    return once(("own suites", skill), lambda: [each.path for each in places if each.is_suite])


def suites_at(place: Path) -> list[Path]:
    """Return the evals that a path stands for: the path itself, or the evals in that folder."""
    if not place.is_dir() or any(each.recognises(Source(place)) for each in FORMATS):
        return [place]
    return usual_places(place)


def with_plugins(skills: Iterable[Path]) -> list[Path]:
    """Add the plugins whose suites measure some skills, in place of those that have no suite of their own."""
    skills = list(skills)
    named = set(map(real, skills))
    subjects = []
    for skill in skills:
        layout = Layout.around(skill)
        plugin = layout.plugin_of(real(skill))
        if not plugin or layout.suites_of(real(skill)):
            subjects.append(skill)
        if plugin and (skill not in subjects or named.issuperset(layout.survey.members_of(plugin))):
            subjects.append(plugin if skill.is_absolute() else Path(os.path.relpath(plugin)))
    return list({real(each): each for each in subjects}.values())


def unused_evals(skills: Iterable[Path]) -> list[Path]:
    """Return the files that look like evals and are not read, except those of skills that are not named."""
    named = {real(skill if skill.is_dir() else skill.parent) for skill in skills}
    layouts = {layout.survey.root: layout for layout in map(Layout.around, sorted(named))}
    unused = []
    for layout in layouts.values():
        others = set(layout.survey.skills) - named
        theirs = {path for skill in others for path in layout.written_for(skill)}
        unused += [path for path in layout.unused() if path not in theirs and others.isdisjoint(path.parents)]
    return unused


def warning_of_unused(paths: Sequence[str]) -> Problem:
    """Return one warning for all the files that look like evals and are not read."""
    mend = "Name one with --evals, or see docs/repositories.md for where evals are found."
    return Problem(f"These look like evals, and are not used: {listed(list(paths))}.", mend)


def _root_for(folder: Path, trees: Sequence[Path]) -> Path:
    """Return the folder to search for evals. Outside git, that may be the tree which the user named."""
    root = project_root(folder)
    if (root / ".git").exists():
        return root
    named = once("real trees", lambda: set(map(real, trees)))
    return min([root, *named.intersection(root.parents)], key=lambda each: len(each.parts))
