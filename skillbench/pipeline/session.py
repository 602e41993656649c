"""One command's dealings with models and workspaces, from the first check to the last closed file."""

import asyncio
import sys
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping
from contextlib import AsyncExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from skillbench.core.concurrency import gather
from skillbench.core.errors import InputError, MissingGraderKey, Problem
from skillbench.core.estimate import Estimate
from skillbench.core.observer import Observer
from skillbench.core.options import CallOptions
from skillbench.workspace.iterations import Iteration, Workspace
from skillbench_providers.catalog import VENDORS, Model
from skillbench_providers.client import Caller
from skillbench_providers.errors import Denied
from skillbench_providers.journal import Journal
from skillbench_providers.pool import ConnectionPool

CALLS_IN_A_SWEEP = 256


class Progress:
    """Counts each piece of work once, however many passes go over it."""

    def __init__(self, observer: Observer) -> None:
        self._observer = observer
        self._expected: set[Hashable] = set()
        self._done: set[Hashable] = set()

    def expect(self, work: Iterable[Hashable]) -> None:
        self._expected.update(work)
        self._observer.progressed(len(self._done), len(self._expected))

    def finish(self, work: Hashable) -> None:
        self._done.add(work)
        self.expect([work])

    @contextmanager
    def track(self, work: Hashable) -> Iterator[None]:
        self.expect([work])
        yield
        self.finish(work)


@dataclass(frozen=True)
class Account:
    """What one plan's calls go through."""

    caller: Caller
    progress: Progress
    room: asyncio.Semaphore
    """For trials under way on this model, each of which takes memory."""
    iteration: Iteration


class Session(AsyncExitStack):
    def __init__(self, options: CallOptions, *, graders: Collection[Model] = (), batch: bool = False) -> None:
        super().__init__()
        self._options, self._graders, self._batch = options, graders, batch
        self._rooms: dict[Model, asyncio.Semaphore] = {}
        self.observer = options.observer
        self.progress = Progress(options.observer)
        self._journals: dict[Path, Journal] = {}
        self.board = ConnectionPool(
            max_cost=options.max_cost,
            concurrency=options.concurrency,
            batch=batch,
            essential=graders,
            announce=options.observer.announced,
            on_bill=options.observer.billed,
        )

    async def __aenter__(self) -> Self:
        self.push_async_callback(self.board.aclose)
        return self

    async def clear(self, estimate: Estimate, models: Collection[Model]) -> Mapping[Model, int | None]:
        """Show a plan, and check the models that it will call. Returns their context windows."""
        self._require(estimate.to_call, models)
        self.observer.planned(estimate)
        return await self._probe(estimate.to_call)

    async def check(self, *models: Model) -> None:
        """For work that has no plan to show."""
        self._require(models, models)
        for model in dict.fromkeys(models):
            self.observer.announced(f"{model.name}: {model.payer}")
        await self._probe(set(models))

    def _require(self, called: Collection[Model], priced: Collection[Model]) -> None:
        problems = [self._no_key(model, called) for model in called if model.lacks_key]
        if self._options.max_cost is not None:
            problems += [problem for model in priced for problem in _uncappable(model)]
        if problems:
            raise InputError(*dict.fromkeys(problems))

    async def _probe(self, models: Collection[Model]) -> Mapping[Model, int | None]:
        """Ask each provider, free of charge, whether calls would work."""
        windows = await gather(map(self._window, models))
        if problems := [window for window in windows if isinstance(window, Problem)]:
            raise InputError(*problems)
        return {
            model: window
            for model, window in zip(models, windows, strict=True)
            if not isinstance(window, Problem)
        }

    def journal(self, workspace: Workspace) -> Journal:
        if workspace.folder not in self._journals:
            self._journals[workspace.folder] = self.enter_context(closing(workspace.open_journal()))
        return self._journals[workspace.folder]

    async def iteration(
        self, workspace: Workspace, plan: str, models: Collection[Model], *, fresh: bool
    ) -> Iteration:
        journal = self.journal(workspace)
        for name in sorted(model.name for model in models):
            await self.enter_async_context(workspace.locked(name, self.observer.announced))
        if fresh and (unfinished := workspace.unfinished(plan)):
            self.observer.announced(f"Going on with {unfinished.folder}. To draw anew instead, delete it.")
        return workspace.iteration(plan, journal, fresh)

    async def study(self, workspace: Workspace, name: str, plan: str, *, fresh: bool) -> Iteration:
        journal = self.journal(workspace)
        await self.enter_async_context(workspace.locked(name, self.observer.announced))
        return workspace.study(name, plan, journal, fresh)

    def account(self, iteration: Iteration, model: Model, contestants: int = 1) -> Account:
        width = self._options.concurrency or min(
            model.vendor.max_concurrency, CALLS_IN_A_SWEEP // contestants + 1
        )
        # Half as many again, for the trials that have their answer and are being graded.
        room = self._rooms.setdefault(
            model, asyncio.Semaphore(sys.maxsize if self._batch else width * 3 // 2 + 16)
        )
        journal = self.journal(iteration.workspace)
        caller = Caller(self.board, journal, iteration.account(model.name), iteration.marker.epoch)
        return Account(caller, self.progress, room, iteration)

    async def errand(self, model: Model, near: Path) -> Caller:
        """For a few calls about stored results. They are remembered only in a workspace that is ours."""
        await self.check(model)
        workspaces = [Workspace(folder) for folder in (near.resolve(), *near.resolve().parents[:2])]
        ours = next((workspace for workspace in workspaces if workspace.journal_path.exists()), None)
        return self.errand_in(ours)

    def errand_in(self, workspace: Workspace | None) -> Caller:
        journal = self.journal(workspace) if workspace else self.enter_context(closing(Journal(None)))
        return Caller(self.board, journal, "errand", journal.epoch)

    async def _window(self, model: Model) -> int | Problem | None:
        try:
            return await self.board.connection(model).check(grader=model in self._graders)
        except Denied as error:
            return Problem(f"{model.name} cannot be called: {error}")

    def _no_key(self, model: Model, models: Collection[Model]) -> Problem:
        variable = model.vendor.keys[0]
        if model in self._graders and (other := _usable_grader(models)):
            message = f"There is no key for the grader, {model.name}."
            return MissingGraderKey(message, f"Set {variable}, or add: --grader {other}", grader=other)
        return Problem(f"There is no key for {model.name}.", f"Set {variable}.")


def _uncappable(model: Model) -> Iterator[Problem]:
    if model.vendor.agent:
        yield Problem(f"--max-cost cannot be kept, since {model.name} makes its own calls.", "Leave it out.")
    elif not model.prices.known:
        mend = f'Check its spelling, or add [prices."{model.provider}/{model.id}"] to skillbench.toml.'
        yield Problem(f"--max-cost cannot be kept, since {model.name} has no known price.", mend)


def _usable_grader(models: Collection[Model]) -> str | None:
    keyed = [
        f"{name}/{vendor.small_model}"
        for name, vendor in VENDORS.items()
        if vendor.small_model and vendor.key_variable
    ]
    return next(iter(keyed + [model.name for model in models if not model.lacks_key]), None)
