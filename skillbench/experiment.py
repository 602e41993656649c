"""Carries out the plans of one command: price them, check the models, measure, and write it all down."""

import os
from collections.abc import Sequence
from pathlib import Path

from pydantic import Field, InstanceOf

from skillbench.analysis.aggregate import aggregate
from skillbench.analysis.benchmark import Benchmark
from skillbench.analysis.sweep import Sweep, sweep
from skillbench.bench import measure
from skillbench.errors import InputError, Problem
from skillbench.forecast import forecast
from skillbench.plan import Plan, by_workspace, digest_of
from skillbench.planning import common_folder, too_large
from skillbench.reports import markdown
from skillbench.reports.spreadsheet import spreadsheet
from skillbench.results import Results
from skillbench.session import Account, Session
from skillbench.together import together
from skillbench.words import Words
from skillbench.workspace.files import write, write_json
from skillbench.workspace.iterations import Iteration, Workspace
from skillbench.workspace.writer import model_slugs, write_results, write_summary
from skillbench_providers.errors import Denied
from skillbench_providers.spend import Spend
from skillbench_providers.types import Frozen

SWEEP_WORKSPACE = "skillbench-workspace"
WORTH_ANOTHER_TRY = ("not_run", "failed", "grader_failed")


class Outcome(Frozen):
    benchmarks: tuple[Benchmark, ...]
    """One for each skill and model."""
    sweep: Sweep | None
    """When there are several."""
    spend: Spend
    """What this command alone was billed."""
    broken_calls: int
    """Attempts that broke off midway. The provider may have billed them, and did not say."""
    report: Path
    words: InstanceOf[Words] = Field(exclude=True)

    @property
    def complete(self) -> bool:
        return all(benchmark.complete for benchmark in self.benchmarks)


class Experiment(Session):
    def __init__(self, plans: Sequence[Plan]) -> None:
        graders = {model for plan in plans for model in (plan.grader, plan.judge) if model}
        super().__init__(plans[0].options, graders=graders, batch=plans[0].options.batch)
        self.plans, self.words = plans, plans[0].words
        self._iterations: dict[Path, Iteration] = {}
        self._accounts: list[Account] = []

    async def adopt(self, shards: Sequence[Path]) -> None:
        """Take over the calls that shards made, with their bills."""
        await self._open()
        for shard in shards:
            found = [
                (source, iteration, plans)
                for folder, plans in by_workspace(self.plans).items()
                for source in _counterpart(shard, folder, plans[0].options.workspace).iterations()[-1:]
                if (iteration := self._iterations[folder]) and source.workspace.journal_path.exists()
            ]
            if not found:
                raise InputError(
                    Problem(
                        "It holds no journal for these skills.",
                        "Give the shard's --workspace, hidden files included.",
                        shard,
                    )
                )
            for source, iteration, plans in found:
                accounts = {
                    source.account(plan.model.name): iteration.account(plan.model.name) for plan in plans
                }
                journal = self.journal(iteration.workspace)
                journal.adopt(
                    source.workspace.journal_path, source.marker.epoch, iteration.marker.epoch, accounts
                )

    async def measure(self) -> list[Results]:
        estimate = forecast(self.plans)
        self.require_keys(estimate.to_call)
        self.plans[0].options.observer.planned(estimate)
        windows = await self.check(estimate.to_call)
        if problems := [
            problem for plan in self.plans for problem in too_large(plan, windows.get(plan.model))
        ]:
            raise InputError(*problems)
        await self._open()
        self._accounts = [self.account(self._iterations[plan.workspace], plan.model) for plan in self.plans]
        results = await together(map(measure, self.plans, self._accounts))
        denials = [
            account.caller.stopped for account in self._accounts if isinstance(account.caller.stopped, Denied)
        ]
        if denials and not any(trial.answer is not None for result in results for trial in result.trials):
            for iteration in self._iterations.values():
                iteration.discard_if_empty()
            raise InputError(*dict.fromkeys(Problem(str(denial)) for denial in denials))
        return results

    def publish(self, results: Sequence[Results]) -> Outcome:
        benchmarks = [
            aggregate(
                result,
                Workspace(plan.workspace).history(result.metadata.iteration, plan.model.name),
                self.words,
            )
            for plan, result in zip(self.plans, results, strict=True)
        ]
        folders: list[Path] = []
        for workspace, plans in by_workspace(self.plans).items():
            ours = [plan.position for plan in plans]
            folders += self._write_iteration(
                self._iterations[workspace], [results[i] for i in ours], [benchmarks[i] for i in ours]
            )
        iterations = list(self._iterations.values())
        top = iterations[0].folder
        if len(iterations) > 1:
            top = self.plans[0].options.workspace or common_folder(list(self._iterations)) / SWEEP_WORKSPACE
            top.mkdir(exist_ok=True)
            self._write_sweep(top, folders, results, benchmarks)
        return Outcome(
            benchmarks=tuple(benchmarks),
            sweep=sweep(results, benchmarks, self.words) if len(results) > 1 else None,
            spend=self.board.spend,
            broken_calls=self.board.broken_calls,
            report=top / "report.md",
            words=self.words,
        )

    async def _open(self) -> None:
        # In a fixed order, so that two commands never hold a lock each and wait for the other's.
        for folder, plans in sorted(by_workspace(self.plans).items()):
            if folder not in self._iterations:
                self._iterations[folder] = await self.iteration(
                    Workspace(folder), digest_of(plans), fresh=plans[0].options.fresh
                )

    def _write_iteration(
        self, iteration: Iteration, results: Sequence[Results], benchmarks: Sequence[Benchmark]
    ) -> list[Path]:
        slugs = model_slugs([result.metadata.model or "" for result in results])
        folders = [iteration.folder / slug for slug in slugs] if len(slugs) > 1 else [iteration.folder]
        for folder, slug, result, benchmark in zip(folders, slugs, results, benchmarks, strict=True):
            write_results(folder, result, benchmark, slug)
            write(folder / "report.md", markdown.report(benchmark, self.words))
            if folder != iteration.folder:
                write_summary(iteration.folder, benchmark, slug)
        if len(folders) > 1:
            self._write_sweep(iteration.folder, folders, results, benchmarks)
        if not any(map(_should_continue, benchmarks)):
            iteration.finish()
        return folders

    def _write_sweep(
        self, top: Path, folders: Sequence[Path], results: Sequence[Results], benchmarks: Sequence[Benchmark]
    ) -> None:
        summary = sweep(results, benchmarks, self.words)
        parts = [Path(os.path.relpath(folder, top)).as_posix() for folder in folders]
        write_json(
            top / "sweep.json",
            {"format_version": benchmarks[0].format_version, "folders": parts, **dict(summary)},
        )
        write(top / "sweep.csv", spreadsheet(row.model_dump() for row in summary.rows))
        write(top / "report.md", markdown.sweep_report(summary, benchmarks, self.words))


def _should_continue(benchmark: Benchmark) -> bool:
    """Whether the same command, run again, belongs in the same iteration."""
    mendable = any(trial.state in WORTH_ANOTHER_TRY for trial in benchmark.unscored)
    return bool(benchmark.metadata.stopped) or (mendable and not benchmark.complete)


def _counterpart(shard: Path, workspace: Path, root: Path | None) -> Workspace:
    """Where a shard keeps what we keep in `workspace`."""
    places = (
        [shard / workspace.relative_to(root)]
        if root
        else [shard / workspace.name.removesuffix("-workspace"), shard]
    )
    return next((Workspace(place) for place in places if place.is_dir()), Workspace(places[0]))
