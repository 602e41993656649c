"""What commands return."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from pydantic import Field, InstanceOf, SkipValidation

from skillbench.core.errors import InputError, Problem
from skillbench.core.results import Unmeasured
from skillbench.locales import ENGLISH, Locale
from skillbench.reports import sentences
from skillbench.reports.blocks import Section
from skillbench.reports.report import Report
from skillbench.stats.benchmark import Benchmark
from skillbench.stats.sweep import Sweep
from skillbench_providers.spend import Spend
from skillbench_providers.types import Frozen


class GateError(AssertionError):
    """A gate failed, or could not be decided. pytest shows it as a failed test."""


class Outcome(Frozen):
    """What `run` and `import_results` return."""

    benchmarks: tuple[Benchmark, ...] = ()
    """There is one for each skill and model."""
    sweep: Sweep | None = None
    """The benchmarks side by side, when there are several."""
    unmeasured: tuple[Unmeasured, ...] = ()
    """The skills that the command was pointed at and did not measure."""
    spend: Spend = Spend()
    """What this command alone was billed."""
    broken_calls: int = 0
    """The attempts that broke off midway. The provider may have billed them without saying so."""
    folder: Path | None = None
    """Where the reports were written. It is None when nothing was measured."""
    report: InstanceOf[Report] = Field(exclude=True, repr=False)

    @property
    def complete(self) -> bool:
        """False if the run stopped early, or lost too much to be trusted."""
        return self.report.complete

    @property
    def gate_failed(self) -> bool:
        return any(benchmark.gate_failed for benchmark in self.benchmarks)

    def raise_for_gate(self) -> None:
        """Raise `GateError`, with the reason, unless every gate has passed."""
        if any(benchmark.gate is None for benchmark in self.benchmarks):
            mend = "Pass gate=True, min_pass_rate, min_lift or block_inconclusive=True."
            raise InputError(Problem("This run had no gate, so there is nothing that could fail.", mend))
        reasons = [
            line for benchmark in self.benchmarks for line in _gate_reasons(benchmark, self.report.locale)
        ]
        reasons += [f"{each.skill}: {each.reason}" for each in self.unmeasured if each.leaves_gate_undecided]
        if reasons:
            raise GateError("\n".join(reasons))


def _gate_reasons(benchmark: Benchmark, locale: Locale) -> Iterator[str]:
    gate = benchmark.gate
    if not gate or gate.status == "passed":
        return
    verdict = sentences.with_coverage(sentences.gate_verdict(gate, locale), benchmark, locale)
    yield f"{sentences.name(benchmark)}: {verdict} {sentences.lift(benchmark.lift, locale)}"
    for each in gate.broken:
        yield f"- {each.eval_name}: {each.text} ({locale.percent(each.before)} → {locale.percent(each.now)})"
    for note in benchmark.notes:
        yield f"- {note}"


class CommandResult(Frozen):
    """What a command returns if it ends in a document of its own."""

    complete: bool = True
    spend: Spend = Spend()
    """What this command alone was billed."""
    report: Path | None = None
    """The document as a Markdown file, if one was written."""
    locale: InstanceOf[Locale] = Field(default=ENGLISH, exclude=True, repr=False)
    sections: SkipValidation[Sequence[InstanceOf[Section]]] = Field(exclude=True, repr=False)
