"""Writes the files of a search: its decisions, its state and its copies of the skill."""

import shutil
from dataclasses import dataclass, field
from pathlib import Path

from skillbench.commands.optimize import report
from skillbench.commands.optimize.loop import Round, Search
from skillbench.core.observer import Observer
from skillbench.core.results import FORMAT_VERSION
from skillbench.core.skill import PROJECT, Skill
from skillbench.loading.editing.skill_text import rewritten
from skillbench.loading.links import source_of
from skillbench.loading.packing import own_files
from skillbench.locales import Locale
from skillbench.reports import markdown
from skillbench.workspace.files import write, write_json


@dataclass
class SearchWriter:
    """Writes into the folder of one search."""

    folder: Path
    original: Skill
    locale: Locale
    observer: Observer
    _sources: dict[str, bytes] = field(init=False)
    """The content that SKILL.md and each of the skill's own references had when the search began."""
    _rounds: dict[int, list[Round]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        own = [name for name in self.original.texts if not name.startswith(f"{PROJECT}/")]
        self._sources = {name: self._path_of(name).read_bytes() for name in own}

    def save_round(self, outcome: Round, candidate: Skill) -> None:
        """Write and announce the decision on a candidate, with the earlier ones of the same round."""
        name = f"iteration-{outcome.iteration}"
        rounds = self._rounds.setdefault(outcome.iteration, [])
        decisions = self.folder / "decisions"
        decisions.mkdir(exist_ok=True)
        write_json(decisions / f"{name}.json", {**dict(outcome), "other_candidates": rounds})
        rounds.append(outcome)
        sections = [report.of_round(each, self.locale) for each in rounds]
        if outcome.reason != "outranked":
            self.observer.announced(sections[-1].title)
        write(decisions / f"{name}.md", markdown.document(sections))

        change = outcome.model_dump(include={"hypothesis", "edits", "change"})
        write_json(self.folder / "autopilot_change.json", change)
        if outcome.decision == "keep":
            copy = self.copy(candidate, self.folder / "accepted" / name)
            write_json(copy / "autopilot_change.json", change)

    def save_state(self, search: Search) -> None:
        """Write state.json, which says how the search ended and what it tried."""
        kept = [each.iteration for each in search.rounds if each.decision == "keep"]
        state = {"ending": search.ending, "error": search.error, "split": search.split, "accepted": kept}
        write_json(
            self.folder / "state.json", {"format_version": FORMAT_VERSION, **state, "rounds": search.rounds}
        )

    def copy(self, skill: Skill, target: Path) -> Path:
        """Copy the user's skill and its evals to `target`, with this version of its texts."""
        for name, source in own_files(self.original, with_evals=True).items():
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            (target / name).unlink(missing_ok=True)
            shutil.copy(source, target / name)
        for name, content in self._edited(skill).items():
            write(target / name, content)
        return target

    def apply(self, skill: Skill) -> bool:
        """Overwrite the user's files and return True, unless one of them was edited during the search."""
        paths = {name: self._path_of(name) for name in self._sources}
        if not all(
            path.is_file() and path.read_bytes() == self._sources[name] for name, path in paths.items()
        ):
            return False
        for name, content in self._edited(skill).items():
            if content != self._sources[name]:
                write(paths[name].resolve(), content)
        return True

    def _edited(self, skill: Skill) -> dict[str, bytes]:
        """Return the content of SKILL.md, and of each reference that this version changes."""
        return {
            name: rewritten(self._sources[name], text)
            for name, text in skill.texts.items()
            if name == "SKILL.md" or text != self.original.texts[name]
        }

    def _path_of(self, name: str) -> Path:
        return self.original.file if name == "SKILL.md" else source_of(self.original, name)
