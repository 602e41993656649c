"""Carries out the plans of one command: price them, check the models, measure, and write it all down."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from pydantic import Field, InstanceOf

from skillbench.core.concurrency import gather
from skillbench.core.errors import InputError, Problem
from skillbench.core.results import Results
from skillbench.forecast.forecast import forecast
from skillbench.pipeline.bench import measure
from skillbench.pipeline.gating import gate
from skillbench.pipeline.publishing import publish
from skillbench.pipeline.session import Account, Session
from skillbench.planning.plan import Plan, by_workspace, digest_of
from skillbench.planning.planner import refuse_too_large
from skillbench.planning.tool_selection import sort_and_equip
from skillbench.reports.report import Report
from skillbench.stats.benchmark import Benchmark
from skillbench.stats.gate import Rules
from skillbench.stats.sweep import Sweep
from skillbench.workspace.history import with_caveats
from skillbench.workspace.iterations import Iteration, Workspace
from skillbench_providers.errors import Denied
from skillbench_providers.spend import Spend
from skillbench_providers.types import Frozen


class Outcome(Frozen):
    benchmarks: tuple[Benchmark, ...]
    """One for each skill and model."""
    sweep: Sweep | None
    """When there are several."""
    spend: Spend
    """What this command alone was billed."""
    broken_calls: int
    """Attempts that broke off midway. The provider may have billed them, and did not say."""
    folder: Path | None
    """Where the reports were written. None when no skill had changed."""
    report: InstanceOf[Report] = Field(exclude=True)

    @property
    def complete(self) -> bool:
        return self.report.complete

    @property
    def gate_failed(self) -> bool:
        return any(benchmark.gate_failed for benchmark in self.benchmarks)


class Experiment(Session):
    def __init__(self, plans: Sequence[Plan]) -> None:
        graders = {model for plan in plans for model in (plan.grader, plan.judge) if model}
        super().__init__(plans[0].options, graders=graders, batch=plans[0].options.batch)
        self.plans, self.locale = plans, plans[0].locale
        self.accounts: list[Account] = []
        self._iterations: dict[Path, Iteration] = {}

    async def adopt(self, shards: Sequence[Path]) -> None:
        """Take over the calls that shards made, with their bills."""
        sources = [found for shard in shards for found in self._iterations_in(shard)]
        await self._open()
        for source, plans in sources:
            iteration = self._iterations[plans[0].workspace]
            accounts = {source.account(plan.model.name): iteration.account(plan.model.name) for plan in plans}
            journal = self.journal(iteration.workspace)
            journal.adopt(
                source.workspace.journal_path, source.marker.epoch, iteration.marker.epoch, accounts
            )
            if source.workspace.trials.is_dir():
                shutil.copytree(
                    source.workspace.trials, iteration.workspace.trials, symlinks=True, dirs_exist_ok=True
                )

    def _iterations_in(self, shard: Path) -> list[tuple[Iteration, list[Plan]]]:
        found = [
            (source, plans)
            for folder, plans in by_workspace(self.plans).items()
            for source in _counterpart(shard, folder, plans[0].options.workspace).iterations()[-1:]
            if source.workspace.journal_path.exists()
        ]
        if not found:
            mend = "Give the shard's --workspace, hidden files included."
            raise InputError(Problem("It holds no journal for these skills.", mend, shard))
        return found

    async def measure(self, rules: Rules | None = None) -> list[Results]:
        """With rules, the results are gated."""
        estimate = forecast(self.plans)
        windows = await self.clear(estimate, [model for plan in self.plans for model in plan.models])
        refuse_too_large(estimate.plans, windows)
        if self._batch and self._options.max_cost:
            self.observer.announced(
                "A cap reserves the most that each call could cost, so a tight one makes several batches in "
                "turn. A lower --max-tokens makes fewer."
            )
        await self._open()
        contestants = len({plan.model for plan in self.plans})
        accounts = self.accounts = [
            self.account(self._iterations[plan.workspace], plan.model, contestants) for plan in self.plans
        ]
        plans = await gather(map(sort_and_equip, self.plans, (account.caller for account in accounts)))
        if any(
            plan.records != foreseen.records for plan, foreseen in zip(plans, estimate.plans, strict=True)
        ):
            self.observer.planned(forecast(self.plans))
        results = await gather(map(measure, plans, accounts))
        results = [with_caveats(a.iteration.folder, each) for a, each in zip(accounts, results, strict=True)]
        denials = [
            account.caller.stopped for account in accounts if isinstance(account.caller.stopped, Denied)
        ]
        if denials and not any(trial.answer is not None for result in results for trial in result.trials):
            for iteration in self._iterations.values():
                iteration.discard_if_empty()
            raise InputError(*dict.fromkeys(Problem(str(denial)) for denial in denials))
        return await gate(list(zip(plans, accounts, results, strict=True)), rules) if rules else results

    def publish(self, results: Sequence[Results]) -> Outcome:
        iterations = [self._iterations[plan.workspace] for plan in self.plans]
        report, top = publish(iterations, results, self.locale, self.plans[0].options.workspace)
        open_ones = {
            iteration
            for iteration, result, entry in zip(iterations, results, report.entries, strict=True)
            if not entry.benchmark.complete and result.can_go_on
        }
        # Under --fresh, the command that goes on with one skill must not draw the others anew.
        if not (open_ones and self.plans[0].options.fresh):
            for iteration in set(iterations) - open_ones:
                iteration.finish()
        return Outcome(
            benchmarks=report.benchmarks,
            sweep=report.sweep,
            spend=self.board.spend,
            broken_calls=self.board.broken_calls,
            folder=top,
            report=report,
        )

    async def _open(self) -> None:
        # In a fixed order, so that two commands never hold a lock each and wait for the other's.
        for folder, plans in sorted(by_workspace(self.plans).items()):
            if folder not in self._iterations:
                self._iterations[folder] = await self.iteration(
                    Workspace(folder),
                    digest_of(plans),
                    [plan.model for plan in plans],
                    fresh=plans[0].options.fresh,
                )


def _counterpart(shard: Path, workspace: Path, root: Path | None) -> Workspace:
    """Where a shard keeps what we keep in `workspace`."""
    places = (
        [shard / workspace.relative_to(root)]
        if root
        else [shard / workspace.name.removesuffix("-workspace"), shard]
    )
    return next((Workspace(place) for place in places if place.is_dir()), Workspace(places[0]))
