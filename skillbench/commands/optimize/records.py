"""What a search leaves in its folder."""

import shutil
from dataclasses import dataclass, field
from pathlib import Path

from skillbench.commands.optimize import report
from skillbench.commands.optimize.loop import Round, Search
from skillbench.core.observer import Observer
from skillbench.core.results import FORMAT_VERSION
from skillbench.core.skill import Skill
from skillbench.loading.editing.skill_text import rewritten
from skillbench.loading.packing import own_files
from skillbench.locales import Locale
from skillbench.reports import markdown
from skillbench.workspace.files import write, write_json


@dataclass
class Records:
    folder: Path
    original: Skill
    locale: Locale
    observer: Observer
    _source: bytes = field(init=False)
    _rounds: dict[int, list[Round]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._source = self.original.file.read_bytes()

    def round(self, outcome: Round, candidate: Skill) -> None:
        """A round's last candidate is the one that it is decided by."""
        name, rounds = f"iteration-{outcome.iteration}", self._rounds.setdefault(outcome.iteration, [])
        decisions, change = (
            self.folder / "decisions",
            outcome.model_dump(include={"hypothesis", "edits", "change"}),
        )
        decisions.mkdir(exist_ok=True)
        write_json(decisions / f"{name}.json", {**dict(outcome), "other_candidates": rounds})
        rounds.append(outcome)
        if outcome.reason != "outranked":
            self.observer.announced(report.of_round(outcome, self.locale).title)
        write(
            decisions / f"{name}.md",
            markdown.document([report.of_round(each, self.locale) for each in rounds]),
        )
        write_json(self.folder / "autopilot_change.json", change)
        if outcome.decision == "keep":
            write_json(
                self.copy(candidate, self.folder / "accepted" / name) / "autopilot_change.json", change
            )

    def state(self, search: Search) -> None:
        kept = [each.iteration for each in search.rounds if each.decision == "keep"]
        state = {"ending": search.ending, "error": search.error, "split": search.split, "accepted": kept}
        write_json(
            self.folder / "state.json", {"format_version": FORMAT_VERSION, **state, "rounds": search.rounds}
        )

    def copy(self, skill: Skill, target: Path) -> Path:
        """The user's folder, evals included, with this version of its main file."""
        for name, source in own_files(self.original, with_evals=True).items():
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            (target / name).unlink(missing_ok=True)
            shutil.copy(source, target / name)
        write(target / "SKILL.md", rewritten(self._source, skill.text))
        return target

    def apply(self, skill: Skill) -> bool:
        """False, with nothing written, if the user has edited the file in the meantime."""
        unchanged = self.original.file.read_bytes() == self._source
        if unchanged:
            write(self.original.file.resolve(), rewritten(self._source, skill.text))
        return unchanged
