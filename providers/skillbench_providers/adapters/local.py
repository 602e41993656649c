"""The adapter for a Hugging Face model in this process, which needs no key and no server.

This module keeps the model off the event loop. Only `local_model` imports torch.
"""

import asyncio
import os
import threading
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from typing import TYPE_CHECKING, TypeVar

from skillbench_providers.catalog import EFFORTS
from skillbench_providers.errors import Denied, Rejected, Stopped
from skillbench_providers.types import Endpoint, Limits, Reply, Request

if TYPE_CHECKING:
    from skillbench_providers.adapters.local_model import LocalModel

T = TypeVar("T")


class Local:
    """Runs local models. Requests take turns, so an endless answer only slows the others down."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._models: dict[str, LocalModel] = {}
        self._worker = _Worker()

    async def check(self, model: str) -> Limits:
        context = await self._worker.run(lambda: self._load(model).context)
        return Limits(context, lacks_efforts=frozenset(EFFORTS))

    async def complete(self, request: Request) -> Reply:
        if request.attachments or request.tools:
            raise Rejected("A local model takes text only: no images, PDFs or tools.")
        if request.effort:
            raise Denied("A local model has no reasoning effort to set. Leave the effort out.")
        steps = await self._worker.run(lambda: self._load(request.model).answer(request))
        while (reply := await self._worker.run(lambda: next(steps))) is None:
            pass
        return reply

    async def aclose(self) -> None:
        for model in list(self._models.values()):
            model.interrupt()
        await self._worker.stop()
        self._models.clear()

    def _load(self, name: str) -> "LocalModel":
        # Read when torch is imported. Its threads otherwise spin as they wait, and crawl on a busy machine.
        os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
        try:
            from skillbench_providers.adapters.local_model import LocalModel
        except ImportError as error:
            advice = 'In skillbench\'s folder, run: pip install ".[local]"'
            raise Denied(f"Local models need the `local` extra ({error}). {advice}") from error
        if name not in self._models:
            self._models[name] = LocalModel(name)
        return self._models[name]


class _Worker:
    """Runs jobs in order on one daemon thread. An executor would make Ctrl-C wait for a download."""

    def __init__(self) -> None:
        self._jobs: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        self._thread = threading.Thread(target=self._work, name="local-model", daemon=True)
        self._thread.start()
        self._stopped = False

    async def run(self, function: Callable[[], T]) -> T:
        if self._stopped:
            raise Stopped("The local model was closed.")
        future: Future[T] = Future()

        def job() -> None:
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(function())
                except Exception as error:
                    future.set_exception(error)

        self._jobs.put(job)
        return await asyncio.wrap_future(future)

    async def stop(self) -> None:
        self._stopped = True
        self._jobs.put(None)
        # Python can abort if it exits while a thread is inside torch, so give the job a moment to end.
        await asyncio.to_thread(self._thread.join, 0.5)

    def _work(self) -> None:
        while job := self._jobs.get():
            job()
