"""Keeps a small record of each result beside the journal, so that history outlives the iterations' folders.

A CI job restores only the journal's folder, and starts every run with no iteration at all.
"""

import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from skillbench.core.errors import InputError
from skillbench.core.results import Metadata, Results
from skillbench.stats.benchmark import PastBenchmark
from skillbench.stats.changes import CaseScores, case_scores
from skillbench.stats.lift import Lift
from skillbench.workspace.files import write_json
from skillbench.workspace.iterations import PRIVATE, Iteration, Workspace
from skillbench.workspace.schemas import SkillFile, read_stored
from skillbench_providers.keys import digest

MAX_RECORDS = 100
"""How many of a model's latest records are read."""


class LedgerRecord(PastBenchmark):
    """What later iterations need to know of one skill on one model."""

    iteration_id: str
    """The id in the iteration's marker. Numbers alone would repeat, since each CI job starts from 1."""
    cases: tuple[CaseScores, ...]

    @property
    def key(self) -> tuple[str, int | None]:
        return self.iteration_id, self.metadata.iteration


@dataclass(frozen=True)
class Ledger:
    """The records of one workspace, and each version of the skill that they measured."""

    workspace: Workspace

    def add(self, iteration: Iteration, results: Results, lift: Lift) -> None:
        """Record one model's results, and the version of the skill that they measured."""
        metadata = results.metadata
        if results.skill_files:
            skill = self._skill_path(metadata)
            skill.parent.mkdir(parents=True, exist_ok=True)
            write_json(skill, SkillFile(files=dict(results.skill_files)))
        record = LedgerRecord(
            metadata=metadata, lift=lift, iteration_id=iteration.marker.id, cases=case_scores(results)
        )
        folder = self._records_folder(metadata)
        folder.mkdir(parents=True, exist_ok=True)
        write_json(folder / f"{time.time_ns()}.json", record)

    def without_folders(self, metadata: Metadata) -> list[LedgerRecord]:
        """Return the last record of each iteration on the same model whose folder is gone, oldest first."""
        records = {}
        for file in sorted(self._records_folder(metadata).glob("*.json"))[-MAX_RECORDS:]:
            with suppress(InputError):  # A damaged record must not cost the results of a new iteration.
                if record := read_stored(LedgerRecord, file):
                    records[record.key] = record
        present = {(each.marker.id, each.number) for each in self.workspace.iterations()}
        return [record for key, record in records.items() if key not in present]

    def skill_files(self, metadata: Metadata) -> Mapping[str, str]:
        """Return the files of the skill that a record measured, or none if they cannot be read."""
        with suppress(InputError):
            if stored := read_stored(SkillFile, self._skill_path(metadata)):
                return stored.files
        return {}

    def _records_folder(self, metadata: Metadata) -> Path:
        return self.workspace.folder / PRIVATE / "history" / digest(metadata.model)[:16]

    def _skill_path(self, metadata: Metadata) -> Path:
        return self.workspace.folder / PRIVATE / "skills" / f"{digest(metadata.skill_hash)[:16]}.json"
