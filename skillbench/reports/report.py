"""All that a report is made from, whatever its format."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Self

from skillbench.analysis.aggregate import aggregate
from skillbench.analysis.benchmark import Benchmark, Precedent
from skillbench.analysis.sweep import Sweep, sweep
from skillbench.results import Results
from skillbench.words import Words
from skillbench.workspace.feedback import Feedback, read_feedback
from skillbench.workspace.previous import Previous, history_of, previous_of


@dataclass(frozen=True)
class Entry:
    """One skill on one model."""

    folder: Path
    results: Results
    benchmark: Benchmark
    history: Sequence[Precedent] = ()
    """Earlier iterations on the same model, oldest first."""
    feedback: Feedback = field(default_factory=Feedback)
    previous: Previous | None = None

    @classmethod
    def of(cls, folder: Path, results: Results, words: Words, previous: Path | None = None) -> Self:
        history = history_of(folder, results.metadata)
        benchmark = aggregate(results, history, words)
        return cls(
            folder, results, benchmark, history, read_feedback(folder), previous_of(folder, results, previous)
        )


@dataclass(frozen=True)
class Report:
    entries: Sequence[Entry]
    words: Words

    @property
    def benchmarks(self) -> tuple[Benchmark, ...]:
        return tuple(entry.benchmark for entry in self.entries)

    @cached_property
    def sweep(self) -> Sweep | None:
        """When there are several entries."""
        several = len(self.entries) > 1
        return (
            sweep([entry.results for entry in self.entries], self.benchmarks, self.words) if several else None
        )

    @property
    def complete(self) -> bool:
        return all(benchmark.complete for benchmark in self.benchmarks)

    @property
    def document(self) -> Benchmark | Mapping[str, object]:
        """What goes out as JSON."""
        return {"benchmarks": self.benchmarks, "sweep": self.sweep} if self.sweep else self.benchmarks[0]
