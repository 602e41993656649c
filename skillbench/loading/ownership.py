"""Tells which skills some evals are written for, and which of several suites is meant."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from skillbench.core.errors import InputError
from skillbench.loading.candidates import Candidate
from skillbench.loading.findings import Findings
from skillbench.loading.formats.base import Source
from skillbench.loading.formats.node import Node
from skillbench.loading.project import EVALS_FOLDERS, MANIFEST, SKILL_FOLDERS
from skillbench.loading.survey import EVALS_WORD, Survey, plain_name

PLAIN_FOLDER = re.compile(
    r"[._]*(skills?[-_]?)?"
    r"(eval(uation)?s?|tests?|testing|cases|scenarios|suites?|tooling|tools|benchmarks?"
    r"|behaviou?r(al)?|functional|tessl|waza|vally|promptfoo)?_*",
    re.IGNORECASE,
)
"""The name of a folder that holds evals and says nothing of which skill they are for."""
GENERIC_NAME = re.compile(r"(evals?|tests?|cases)(\.\w+)?", re.IGNORECASE)
"""A name that any suite may have. A skill called `evals` does not own every `evals.json`."""


@dataclass(frozen=True)
class Ownership:
    """Applies the rules of docs/repositories.md to one project."""

    survey: Survey

    def owners_of(self, candidate: Candidate) -> list[Path]:
        """Return the skills, or the one plugin, that some evals are written for."""
        path = candidate.path
        holder = next((each for each in path.parents if each in self.survey.holders), None)
        if not holder:
            return []
        steps = path.relative_to(holder).parts
        is_skill = holder in self.survey.skills
        if is_skill and (holder in candidate.homes or holder not in self.survey.skills_below):
            return [holder] if holder in candidate.homes or self._is_skills_own(path, holder) else []
        wraps_one_skill = holder != self.survey.root and len(self.survey.members_of(holder)) == 1
        if wraps_one_skill and holder in candidate.homes:  # Its cases may name other skills, as rivals.
            return self._served_from_top(candidate, holder)
        return (
            self._named_by_path(path, [step for step in steps if not GENERIC_NAME.fullmatch(step)])
            or self._named_in(candidate.skills, path)
            or self._named_by_path(path, steps[1:-1])
            or self._served_from_top(candidate, holder)
            or self._linked_by(candidate)
        )

    def _is_skills_own(self, path: Path, skill: Path) -> bool:
        """Return whether evals inside a skill test it, and are not among its examples or those of a copy."""
        between = [each for each in path.parents if each.is_relative_to(skill) and each != skill]
        inner = path.relative_to(skill)
        # A file whose path does not speak of evals may be the skill's own data.
        is_shipped = inner.parts[0] in SKILL_FOLDERS or not EVALS_WORD.search(f"{inner}")
        return not is_shipped and not any((each / "SKILL.md").is_file() for each in between)

    def _named_by_path(self, path: Path, steps: Sequence[str]) -> list[Path]:
        """Return the skills that the last telling step of a path names, perhaps after their plugin."""
        for step in reversed(steps):
            names = [step.lower(), plain_name(step)]
            within = [plain_name(step).removeprefix(f"{each.lower()}-") for each in steps]
            if named := self.survey.called(names, path) or self.survey.called(within, path):
                return named
        return []

    def _named_in(self, names: Iterable[str], path: Path) -> list[Path]:
        named = (skill for name in sorted(names) for skill in self.survey.called([name.lower()], path))
        return list(dict.fromkeys(named))

    def _served_from_top(self, candidate: Candidate, holder: Path) -> list[Path]:
        """Return what a suite at the top of a repository or a plugin measures."""
        steps = candidate.path.relative_to(holder).parts
        # A folder with any other name is for something that is no skill, or is no longer one.
        folders = steps if candidate.path.is_dir() and len(steps) > 1 else steps[:-1]
        if holder not in candidate.homes and not all(map(PLAIN_FOLDER.fullmatch, folders)):
            return []
        if holder != self.survey.root and holder.name in EVALS_FOLDERS:
            return []  # A skill that lies among evals is a tool for them, and not what they test.
        members = self.survey.members_of(holder) or [holder]
        if len(members) == 1:
            return members
        is_for_another = candidate.skills and candidate.skills.isdisjoint(_plugin_names(holder))
        return [] if is_for_another or candidate.holds_only_queries else [holder]

    def _linked_by(self, candidate: Candidate) -> list[Path]:
        """Return the skill whose path some evals hold, if they hold that of only one and name no other."""
        linked = self._named_in(candidate.linked_skills, candidate.path)
        return linked if len(linked) == 1 and not candidate.skills else []

    def best(self, found: Sequence[Candidate], folder: Path) -> list[Path]:
        """Leave out each suite that is plainly less likely to be meant than another."""

        def merits(each: Candidate) -> tuple[bool, ...]:
            is_whole = each.path.is_dir() or not each.is_one_case
            return each.is_graded or bool(each.homes), each.path.is_relative_to(folder), is_whole

        most = max(map(merits, found), default=None)
        best = [each for each in found if merits(each) == most]
        for each in sorted(best, key=lambda each: (len(each.path.parts), not each.homes)):
            if each in best and each.has_usual_name:
                best = [other for other in best if not self._overrules(each, other, folder)]
        return [each.path for each in best]

    def _overrules(self, usual: Candidate, other: Candidate, skill: Path) -> bool:
        """Return whether a suite with a usual name comes before another: one beside it, or in its folder."""
        home = usual.path.parent
        is_own = home.is_relative_to(skill) or skill in self._named_by_path(home, home.parts[-2:])
        is_near = other.path.is_relative_to(home) if is_own else other.path.parent == home
        return is_near and other != usual


def _plugin_names(folder: Path) -> set[str]:
    """Return the name of a plugin's folder, and the name in its manifest."""
    with suppress(InputError, OSError):
        return {folder.name, Node.from_file(Source(folder / MANIFEST), Findings()).text("name")}
    return {folder.name}
