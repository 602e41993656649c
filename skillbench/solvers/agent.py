"""Answers a case through an agent CLI, which brings its own tools and does a whole trial in one call."""

import uuid

from skillbench.core.transcript import Transcript
from skillbench.sandbox.scratch import staged, temporary_folder
from skillbench.solvers.base import Solver
from skillbench.solvers.checkpoints import save_checkpoint, store_copy, stored_checkpoints, transcript_of
from skillbench.solvers.replies import MAX_ATTEMPTS
from skillbench.solvers.task import Job
from skillbench_providers.client import ModelClient, ends_alike
from skillbench_providers.types import WorkingDirectory

FAILURES = ("empty", "failed")
"""The states of a run that is made again."""


class AgentSolver(Solver):
    async def solve(self, job: Job, client: ModelClient) -> Transcript:
        if remembered := self.recall(job, client):
            return remembered
        for _ in range(MAX_ATTEMPTS):
            transcript = await _run_agent(job, client)
            if transcript.state not in FAILURES:
                break
        return transcript

    def recall(self, job: Job, client: ModelClient) -> Transcript | None:
        limit = job.request.max_tokens
        for old_limit, checkpoint in stored_checkpoints(job, client):
            if reply := client.reuse(checkpoint.calls[-1]):
                transcript = transcript_of(job.task, reply, checkpoint)
                if ends_alike(reply, old_limit, limit) and transcript.state not in FAILURES:
                    return transcript
                client.receipts.pop()
        return None


async def _run_agent(job: Job, client: ModelClient) -> Transcript:
    task = job.task
    skill = task.arm.skill
    with temporary_folder() as folder, staged(task.skill_files) as skill_folder:
        job.lay_out(folder)
        workdir = WorkingDirectory(
            folder=folder,
            skills={skill.name: skill_folder} if skill and skill_folder else {},
            tools=task.tools.level,
            network=task.tools.network,
            hidden=task.hidden,
            max_turns=task.tools.max_turns,
        )
        # The reply is of no use without its files, so only its checkpoint may ever lead back to it.
        unique_draw = uuid.uuid4().hex
        reply = await client.call(job.request.model_copy(update={"workdir": workdir}), unique_draw)
        name = await store_copy(folder, task)
    return transcript_of(task, reply, save_checkpoint(job, client, reply.steps, name))
