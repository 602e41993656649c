"""The adapter for a Hugging Face model in this process, which needs no key and no server.

This module keeps the model off the event loop. Only `local_model` and `local_batch` import torch.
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
    """Runs local models, in batches. These take turns, so an endless answer only slows the others down."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._models: dict[str, LocalModel] = {}
        self._steps: dict[LocalModel, asyncio.Future[None]] = {}
        self._worker = _Worker()

    async def check(self, model: str) -> Limits:
        context = await self._worker.run(lambda: self._load(model).context)
        return Limits(context, lacks_efforts=frozenset(EFFORTS))

    async def complete(self, request: Request) -> Reply:
        if request.attachments or request.tools:
            raise Rejected("A local model takes text only: no images, PDFs or tools.")
        if request.effort:
            raise Denied("A local model has no reasoning effort to set. Leave the effort out.")
        model = await self._worker.run(lambda: self._load(request.model))
        answer = await self._worker.run(lambda: model.begin(request))
        try:
            while not answer.is_finished:
                await self._step(model)
            return model.reply(answer)
        finally:
            answer.is_abandoned = True

    async def aclose(self) -> None:
        for model in list(self._models.values()):
            model.interrupt()
        await self._worker.stop()
        self._models.clear()
        self._steps.clear()

    async def _step(self, model: "LocalModel") -> None:
        """Wait for the step that is under way, or start one. All the model's requests share it."""
        if model not in self._steps or self._steps[model].done():
            self._steps[model] = self._worker.run(model.step)
        await asyncio.shield(self._steps[model])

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

    def run(self, function: Callable[[], T]) -> asyncio.Future[T]:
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
        return asyncio.wrap_future(future)

    async def stop(self) -> None:
        self._stopped = True
        self._jobs.put(None)
        # Python can abort if it exits while a thread is inside torch, so give the job a moment to end.
        await asyncio.to_thread(self._thread.join, 0.5)

    def _work(self) -> None:
        while job := self._jobs.get():
            job()
