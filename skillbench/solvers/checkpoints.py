"""Keeps the folder and the steps of a trial, so that a later command can reuse it or go on with it."""

import asyncio
import uuid
from collections.abc import Iterator, Sequence
from pathlib import Path

from skillbench.core.transcript import Output, Transcript, spoken_text
from skillbench.sandbox.scratch import copy_folder, produced, removed
from skillbench.solvers.replies import ending_of
from skillbench.solvers.task import Job, Task
from skillbench_providers.client import ModelClient
from skillbench_providers.keys import call_key
from skillbench_providers.types import Frozen, Reply, Step


class Checkpoint(Frozen):
    """How far a trial has come. The journal holds this as a note, and the workspace holds the folder."""

    calls: tuple[str, ...]
    """The keys of its calls so far."""
    steps: tuple[Step, ...]
    folder: str
    """The name of a folder in the task's store."""

    def path(self, task: Task) -> Path:
        return task.store / self.folder

    def has_changed_files(self, task: Task) -> bool:
        folder = self.path(task)
        return bool(produced(folder, task.inputs) or removed(folder, task.inputs))


def stored_checkpoints(job: Job, client: ModelClient) -> Iterator[tuple[int, Checkpoint]]:
    """Find the job's checkpoint under each limit on tokens that it was run with."""
    if job.state.starts_over:
        return
    for limit, key in client.keys(job.request, job.draw).items():
        if note := client.account.note(key):
            checkpoint = Checkpoint.model_validate_json(note)
            if checkpoint.path(job.task).is_dir():
                yield limit, checkpoint


def save_checkpoint(job: Job, client: ModelClient, steps: Sequence[Step], folder: str) -> Checkpoint:
    calls = tuple(receipt.key for receipt in client.receipts)
    checkpoint = Checkpoint(calls=calls, steps=tuple(steps), folder=folder)
    client.account.keep(call_key(client.model, job.request, job.draw), checkpoint.model_dump_json())
    return checkpoint


async def store_copy(folder: Path, store: Path) -> str:
    """Copy a working folder into a workspace's store of trials, and return its name there."""
    name = uuid.uuid4().hex
    await asyncio.to_thread(copy_folder, folder, store / name)
    return name


def transcript_of(task: Task, reply: Reply, checkpoint: Checkpoint | None = None) -> Transcript:
    """Make the transcript of a trial that ended on this reply."""
    if not checkpoint:
        state, error = ending_of(reply)
        return Transcript(state=state, error=error, answer=reply.text, messages=(reply,))
    folder = checkpoint.path(task)
    outputs = tuple(Output(path, source) for path, source in produced(folder, task.inputs).items())
    deleted = tuple(removed(folder, task.inputs))
    state, error = ending_of(reply)
    answer = spoken_text(checkpoint.steps, reply.text)
    if state == "empty" and (answer or outputs or deleted):
        state = "done"
    return Transcript(
        state=state,
        error=error,
        answer=answer,
        steps=checkpoint.steps,
        outputs=outputs,
        removed=deleted,
        folder=folder,
        messages=(reply,),
        opened_skill=_opened_skill(task, reply, checkpoint.steps),
    )


def _opened_skill(task: Task, reply: Reply, steps: Sequence[Step]) -> bool | None:
    if not task.tools.on_demand or not task.arm.skill:
        return None
    return any(
        skill.name in reply.opened or any(f"{home}/SKILL.md" in str(step.arguments) for step in steps)
        for home, skill in task.arm.skill.parts.items()
    )
