"""Answers a case through a model's API: in one call, or in a loop of calls and tools."""

import asyncio
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from skillbench.core.transcript import Transcript, spoken_text
from skillbench.sandbox.outputs import copy_to_outputs, results_in_tmp
from skillbench.sandbox.scratch import copy_folder, listing, staged, temporary_folder
from skillbench.sandbox.toolbox import Toolbox
from skillbench.sandbox.tree import erase
from skillbench.solvers.base import Solver
from skillbench.solvers.checkpoints import (
    Checkpoint,
    save_checkpoint,
    store_copy,
    stored_checkpoints,
    transcript_of,
)
from skillbench.solvers.replies import next_reply, recall_reply, steps_of
from skillbench.solvers.task import Job, Task, environment_for
from skillbench_providers.client import ModelClient
from skillbench_providers.types import Reply, Request, Step, ToolResult, ToolResults


class ConversationSolver(Solver):
    async def solve(self, job: Job, client: ModelClient) -> Transcript:
        if not job.task.tools.has_tools:
            return transcript_of(job.task, await next_reply(client, job.request, job.draw))
        with ExitStack() as cleanup:
            return await _ToolLoop(job, client, cleanup).run()

    def recall(self, job: Job, client: ModelClient) -> Transcript | None:
        task = job.task
        checkpoint, requests = _resume(job, client)
        if task.tools.has_tools and not checkpoint:
            return None
        reply = recall_reply(
            client,
            requests[-1],
            job.draw,
            may_be_silent=lambda _: _has_files(task, checkpoint),
            has_spoken=_has_spoken(checkpoint),
        )
        if not reply or _goes_on(job, requests[-1], reply):
            return None
        return _transcript(job, requests[-1], reply, checkpoint)


@dataclass
class _ToolLoop:
    """One trial with tools. It saves a checkpoint after each round, and starts from the last one.

    Running the earlier rounds again would not do: a command that prints the time would change the
    conversation, and every later turn would be paid for again.
    """

    job: Job
    client: ModelClient
    cleanup: ExitStack
    checkpoint: Checkpoint | None = None
    _own_copy: Path | None = None
    """The stored folder that this loop made, which it may delete once there is a newer one."""

    async def run(self) -> Transcript:
        job = self.job
        self.checkpoint, (*earlier, request) = _resume(job, self.client)
        for remembered in earlier:  # These cost nothing, and put their receipts on the trial.
            await next_reply(self.client, remembered, job.draw)
        while True:
            reply = await next_reply(
                self.client,
                request,
                job.draw,
                may_be_silent=lambda _: _has_files(job.task, self.checkpoint),
                has_spoken=_has_spoken(self.checkpoint),
            )
            if not _goes_on(job, request, reply):
                break
            job.state.steps = _steps_in(request)  # Some may have been taken by an earlier command.
            request = request.followed_by(reply, await self._use_tools(reply))
        if not self.checkpoint:
            await self._save([], changed=False)
        await self._keep_results_in_tmp(reply)
        return _transcript(job, request, reply, self.checkpoint)

    @cached_property
    def _toolbox(self) -> Toolbox:
        """The tools, on a working folder that is made only when it is first needed."""
        task = self.job.task
        folder = self.cleanup.enter_context(temporary_folder())
        if self.checkpoint:
            copy_folder(self.checkpoint.path(task), folder)
        else:
            self.job.lay_out(folder)
        skill = self.cleanup.enter_context(staged(task.skill_files))
        return Toolbox(task.toolsets, environment_for(self.job, self.client, folder, skill))

    async def _use_tools(self, reply: Reply) -> ToolResults:
        folder = self._toolbox.environment.folder
        before = await asyncio.to_thread(listing, folder)
        results = [ToolResult(call=call, text=await self._toolbox.use(call)) for call in reply.tool_calls]
        message = ToolResults(results=tuple(results))
        after = await asyncio.to_thread(listing, folder)
        await self._save(steps_of(reply, message), changed=after != before)
        return message

    async def _keep_results_in_tmp(self, reply: Reply) -> None:
        """Add to the outputs the files in /tmp that the task or the answer names. The rest is scratch."""
        assert self.checkpoint
        task = self.job.task
        text = f"{task.instructions}\n{spoken_text(self.checkpoint.steps, reply.text)}"
        if names := results_in_tmp(self.checkpoint.path(task), text):
            copy_to_outputs(self._toolbox.environment.folder, names)
            await self._save([], changed=True)

    async def _save(self, new_steps: Sequence[Step], *, changed: bool) -> None:
        task = self.job.task
        steps = [*self.checkpoint.steps, *new_steps] if self.checkpoint else new_steps
        stored = self.checkpoint.path(task) if self.checkpoint else self.job.start
        if stored and not changed:
            self.checkpoint = save_checkpoint(self.job, self.client, steps, stored.name)
            return
        name = await store_copy(self._toolbox.environment.folder, task.store)
        self.checkpoint = save_checkpoint(self.job, self.client, steps, name)
        if self._own_copy:
            erase(self._own_copy)
        self._own_copy = self.checkpoint.path(task)


def _steps_in(request: Request) -> list[Step]:
    """List the tool calls of a whole conversation."""
    results = [
        each for message in request.messages if isinstance(message, ToolResults) for each in message.results
    ]
    return [Step(tool=each.call.name, arguments=each.call.arguments, result=each.text) for each in results]


def _has_files(task: Task, checkpoint: Checkpoint | None) -> bool:
    return checkpoint is not None and checkpoint.has_changed_files(task)


def _has_spoken(checkpoint: Checkpoint | None) -> bool:
    return checkpoint is not None and bool(spoken_text(checkpoint.steps))


def _goes_on(job: Job, request: Request, reply: Reply) -> bool:
    """The limit on turns counts from the user's last message."""
    return reply.stop == "tool" and request.turn - job.request.turn + 1 < job.task.tools.max_turns


def _transcript(job: Job, last_request: Request, reply: Reply, checkpoint: Checkpoint | None) -> Transcript:
    tool_rounds = last_request.messages[len(job.request.messages) :]
    return replace(transcript_of(job.task, reply, checkpoint), messages=(*tool_rounds, reply))


def _resume(job: Job, client: ModelClient) -> tuple[Checkpoint | None, list[Request]]:
    """Return the furthest checkpoint that still holds, and every request up to the next one to send."""
    checkpoints = dict(stored_checkpoints(job, client)) if job.task.tools.has_tools else {}
    for checkpoint in sorted(checkpoints.values(), key=lambda each: -len(each.steps)):
        if requests := _replay(job, client, checkpoint.steps):
            return checkpoint, requests
    return None, [job.request]


def _replay(job: Job, client: ModelClient, steps: Sequence[Step]) -> list[Request] | None:
    """Rebuild a conversation from remembered replies. Return None if they did not lead to these steps."""
    requests = [job.request]
    while steps:
        reply = recall_reply(client, requests[-1], job.draw)
        if not reply or not reply.tool_calls:
            return None
        this_round = steps[: len(reply.tool_calls)]
        if [(step.tool, step.arguments) for step in this_round] != [
            (call.name, call.arguments) for call in reply.tool_calls
        ]:
            return None
        results = [
            ToolResult(call=call, text=step.result)
            for call, step in zip(reply.tool_calls, this_round, strict=True)
        ]
        requests.append(requests[-1].followed_by(reply, ToolResults(results=tuple(results))))
        steps = steps[len(this_round) :]
    return requests
