"""All that a report is made from, whatever its format."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from skillbench.core.results import Results, Unmeasured
from skillbench.locales import Locale
from skillbench.reports.notes import all_notes
from skillbench.reports.sweep import describe_sweep
from skillbench.stats.benchmark import Benchmark, PastBenchmark, Stamp
from skillbench.stats.changes import assertion_changes, case_changes, case_scores
from skillbench.stats.correction import corrected_lift
from skillbench.stats.sweep import Sweep
from skillbench.workspace.feedback import Feedback, feedback_on
from skillbench.workspace.previous import EarlierReviews, Previous, earlier_reviews, previous_of
from skillbench.workspace.skill_versions import skill_diff


@dataclass(frozen=True)
class ReportEntry:
    """The part of a report that is about one skill on one model."""

    folder: Path
    results: Results
    benchmark: Benchmark
    history: Sequence[PastBenchmark] = ()
    """Earlier iterations on the same model, oldest first."""
    feedback: Feedback = field(default_factory=Feedback)
    previous: Previous | None = None
    reviews: EarlierReviews | None = None

    @classmethod
    def of(
        cls,
        folder: Path,
        results: Results,
        benchmark: Benchmark,
        history: Sequence[PastBenchmark],
        locale: Locale,
        previous: Path | None = None,
    ) -> Self:
        """Add what a reader needs beside the figures: the notes, the feedback and what changed."""
        earlier = previous_of(folder, results, history, previous)
        if earlier and earlier.scores and benchmark.lift.verdict != "incomplete":
            benchmark = _with_changes(benchmark, results, earlier)
        notes = tuple(all_notes(results, benchmark, history, locale))
        noted = benchmark.model_copy(update={"notes": notes})
        reviews = earlier_reviews(folder, results, previous)
        return cls(folder, results, noted, history, previous=earlier, reviews=reviews).with_saved_feedback()

    def with_saved_feedback(self) -> Self:
        """Read the folder's feedback as it is now, and correct the lift by its labels."""
        feedback = feedback_on(self.folder, self.results)
        has_verdict = self.benchmark.lift.verdict != "incomplete"
        corrected = corrected_lift(self.results, feedback.labels_on(self.results)) if has_verdict else None
        benchmark = self.benchmark.model_copy(update={"corrected_lift": corrected})
        return replace(self, feedback=feedback, benchmark=benchmark)


@dataclass(frozen=True)
class Report:
    """The results of a command, ready to be written in any format."""

    entries: Sequence[ReportEntry]
    locale: Locale
    unmeasured: Sequence[Unmeasured] = ()
    """The skills that the command was pointed at and did not measure."""
    gated: bool = False
    """Whether the command was a gate, for when there is no benchmark to tell so."""

    @property
    def benchmarks(self) -> tuple[Benchmark, ...]:
        return tuple(entry.benchmark for entry in self.entries)

    @property
    def has_gate(self) -> bool:
        return self.gated or any(benchmark.gate for benchmark in self.benchmarks)

    @cached_property
    def sweep(self) -> Sweep | None:
        """The entries side by side, if there are several."""
        if len(self.entries) < 2:
            return None
        return describe_sweep([entry.results for entry in self.entries], self.benchmarks, self.locale)

    @property
    def complete(self) -> bool:
        """Whether everything that was asked for was measured well enough to be trusted."""
        undecided = any(skill.leaves_gate_undecided for skill in self.unmeasured)
        return not undecided and all(benchmark.complete for benchmark in self.benchmarks)

    @property
    def document(self) -> Benchmark | Mapping[str, object]:
        """The report as JSON: a single benchmark, or all of them with what was not measured."""
        if len(self.entries) == 1 and not self.unmeasured:
            return self.benchmarks[0]
        return {"benchmarks": self.benchmarks, "sweep": self.sweep, "unmeasured": self.unmeasured}


def _with_changes(benchmark: Benchmark, results: Results, previous: Previous) -> Benchmark:
    scores = case_scores(results)
    changes = {
        "changes_since": Stamp.of(previous.metadata),
        "changes": case_changes(previous.scores, scores),
        "assertion_changes": assertion_changes(previous.scores, scores),
        "skill_diff": skill_diff(previous.skill_files, results.skill_files),
    }
    return benchmark.model_copy(update=changes)
