"""What the steps of one command share: its options, its connections, its journals and its progress."""

import asyncio
import sys
from collections.abc import AsyncIterator, Hashable, Sequence
from contextlib import AsyncExitStack
from itertools import chain
from pathlib import Path
from typing import Generic, TypeVar

from skillbench.core.options import CallOptions, EstimateOptions, ModelOptions
from skillbench.core.results import Results, Unmeasured
from skillbench.loading.settings import Settings
from skillbench.planning.plan import Plan, by_workspace, work_of
from skillbench.runtime.journals import OpenJournals
from skillbench.solvers.task import Job
from skillbench.workspace.iterations import Iteration, Workspace
from skillbench.workspace.locks import WorkspaceLocks
from skillbench_providers.catalog import Model
from skillbench_providers.client import Account, ModelClient
from skillbench_providers.journal import Epochs
from skillbench_providers.pool import ConnectionPool
from skillbench_providers.priority import Priority
from skillbench_providers.spend import Spend

MAX_CALLS_IN_A_SWEEP = 256
STAGE_ORDER = ("grade", "rate", "compare")
"""When money or a rate limit is short, these go before new answers, so that what is begun is finished."""

Options = TypeVar("Options", bound=CallOptions, covariant=True)


class RunContext(Generic[Options]):
    def __init__(self, settings: Settings[Options]) -> None:
        options = settings.options
        self.settings = settings
        self.options = options
        self.locale = settings.locale
        self.observer = options.observer
        self.graders: set[Model] = set()
        """The models without which nothing can be scored. When one is denied, every model stops."""
        self.rechecked_graders: set[Model] = set()
        """The graders that have rejected a request, and were then tried on the simplest one."""
        self.pool = ConnectionPool(
            max_cost=options.max_cost,
            concurrency=options.concurrency,
            batch=self.uses_batches,
            essential=self.graders,
            announce=options.observer.announced,
            on_bill=options.observer.billed,
        )
        self.iterations: dict[Path, Iteration] = {}
        """The iteration that is open in each workspace."""
        self.unmeasured: Sequence[Unmeasured] = ()
        """The skills that the command was pointed at and has no plan for."""
        self.cleanup = AsyncExitStack()
        """Holds whatever must be closed when the command ends."""
        self.journals = OpenJournals()
        self._locks = WorkspaceLocks(options.observer.announced)
        self._accounts: dict[tuple[Path, Model], Account] = {}
        self._trial_slots: dict[Model, asyncio.Semaphore] = {}
        self._expected: set[Hashable] = set()
        self._done: set[Hashable] = set()

    async def aclose(self) -> None:
        try:
            await self.pool.aclose()
            await self.cleanup.aclose()
        finally:
            self.journals.close()
            self._locks.release()

    @property
    def uses_batches(self) -> bool:
        if isinstance(self.options, EstimateOptions):  # Someone is waiting for the pilot.
            return False
        return isinstance(self.options, ModelOptions) and self.options.batch

    @property
    def spend(self) -> Spend:
        """What this command alone has been billed."""
        return self.pool.spend

    def model(self, name: str) -> Model:
        return self.settings.model(name)

    async def open(self, plans: Sequence[Plan]) -> None:
        """Continue or begin an iteration in each workspace of the plans."""
        # The order is fixed, so that two commands never hold one lock each and wait for the other's.
        for folder, group in sorted(by_workspace(plans).items()):
            if folder not in self.iterations and group[0].writes_results:
                await self._open(Workspace(folder), group)

    async def _open(self, workspace: Workspace, plans: Sequence[Plan]) -> None:
        work = work_of(plans)
        workspace.create()
        for name in sorted({work.study or plan.model.name for plan in plans}):
            await self._locks.claim(workspace, name)
        journal = self.journals.of(workspace)
        if work.fresh and (unfinished := workspace.unfinished(work, journal)):
            self.observer.announced(f"Going on with {unfinished.folder}. To draw anew instead, delete it.")
        iteration = workspace.open(work, journal)
        self.iterations[workspace.folder] = iteration
        limits = workspace.add_token_limits(journal, work.max_tokens)
        for plan in plans:
            account = Account(journal, iteration.account_name(plan.model), iteration.marker.epochs, limits)
            self._accounts[workspace.folder, plan.model] = account

    def account(self, plan: Plan) -> Account:
        """Return the account that a plan's calls are billed to."""
        key = plan.workspace, plan.model
        if key not in self._accounts:
            self._accounts[key] = self._account_without_iteration(Workspace(plan.workspace))
        return self._accounts[key]

    def client(self, plan: Plan, model: Model, stage: str, place: Priority = ()) -> ModelClient:
        """Make a client for one piece of a plan's work. Work with no `place` goes before all other."""
        rank = STAGE_ORDER.index(stage) if stage in STAGE_ORDER else len(STAGE_ORDER)
        priority = (rank, *place) if place else ()
        return ModelClient(
            model, stage, self.account(plan), self.pool, priority, plan.versions.get(model.name)
        )

    def advice_client(self, model: Model, stage: str, workspace: Workspace) -> ModelClient:
        """Make a client for calls that belong to no plan, such as those that draft or explain."""
        return ModelClient(model, stage, self._account_without_iteration(workspace), self.pool)

    def _account_without_iteration(self, workspace: Workspace) -> Account:
        journal = self.journals.of(workspace)
        return Account(journal, "errand", Epochs(0, journal.epoch))

    def newest_versions(self, plan: Plan, results: Results) -> dict[str, str]:
        """Return the newest version of each model that has replied in more than one."""
        journal = self.account(plan).journal
        served = {plan.grader.name: set(results.metadata.served_graders)}
        if plan.solver.calls_model:
            served.setdefault(plan.model.name, set()).update(results.metadata.served_models)
        return {
            model: journal.newest_of(model, versions)
            for model, versions in served.items()
            if len(versions) > 1
        }

    async def admit(self, plan: Plan, runs: int) -> AsyncIterator[Job]:
        """Yield a plan's jobs in order, each when there is room for another trial in memory."""
        jobs = sorted(chain.from_iterable(plan.jobs(runs)), key=lambda job: job.place)
        self._expected.update(map(_identity, jobs))
        self.observer.progressed(len(self._done), len(self._expected))
        for job in jobs:
            await self._slots(plan.model).acquire()
            yield job

    def finish(self, plan: Plan, job: Job) -> None:
        """Free a job's room. It counts once in the progress, however many passes go over it."""
        self._slots(plan.model).release()
        self._done.add(_identity(job))
        self.observer.progressed(len(self._done), len(self._expected))

    def _slots(self, model: Model) -> asyncio.Semaphore:
        if model not in self._trial_slots:
            models = {each for _, each in self._accounts}
            share = MAX_CALLS_IN_A_SWEEP // max(1, len(models)) + 1
            calls = self.options.concurrency or min(model.vendor.max_concurrency, share)
            # Allow 1.5 times as many trials as calls, since some are waiting for the grader.
            trials = sys.maxsize if self.uses_batches else calls * 3 // 2 + 16
            self._trial_slots[model] = asyncio.Semaphore(trials)
        return self._trial_slots[model]


def _identity(job: Job) -> Hashable:
    skill = job.task.arm.skill
    return job.place, job.draw, skill and skill.digest
