"""Answers a case through an agent CLI, which brings its own tools and does a whole turn in one call."""

import uuid
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from skillbench.core.transcript import Transcript
from skillbench.sandbox.mock_commands import TRACE_VARIABLE, staged_commands
from skillbench.sandbox.outputs import OUTPUTS, named_output_folders
from skillbench.sandbox.scratch import staged, temporary_folder
from skillbench.sandbox.software import find_software
from skillbench.sandbox.toolbox import Toolbox
from skillbench.solvers.base import Solver
from skillbench.solvers.checkpoints import save_checkpoint, store_copy, stored_checkpoints, transcript_of
from skillbench.solvers.replies import MAX_ATTEMPTS
from skillbench.solvers.task import Job, environment_for
from skillbench_prompts import render
from skillbench_providers.agents.session import earlier_parts
from skillbench_providers.client import ModelClient, ends_alike
from skillbench_providers.types import Reply, Request, WorkingDirectory

FAILURES = ("empty", "failed")
"""The states of a run that is made again."""


class AgentSolver(Solver):
    async def solve(self, job: Job, client: ModelClient) -> Transcript:
        if remembered := self.recall(job, client):
            return remembered
        first_receipt = len(client.receipts)
        for _ in range(MAX_ATTEMPTS):
            client.discard_receipts(first_receipt)
            transcript = await _run_agent(_adapted(job), client)
            if transcript.state not in FAILURES:
                break
        return transcript

    def recall(self, job: Job, client: ModelClient) -> Transcript | None:
        limit = job.request.max_tokens
        for old_limit, checkpoint in stored_checkpoints(_adapted(job), client):
            if reply := client.reuse(checkpoint.calls[-1]):
                transcript = transcript_of(job.task, reply, checkpoint)
                if ends_alike(reply, old_limit, limit) and transcript.state not in FAILURES:
                    return transcript
                client.receipts.pop()
        return None


def _adapted(job: Job) -> Job:
    """Return the job as an agent CLI does it, which is told what to use in place of output folders."""
    task = job.task
    request = job.request
    if task.tools.has_tools and (folders := named_output_folders(task.instructions)):
        advice = render("output_folders", folders=folders, outputs=OUTPUTS)
        request = request.model_copy(update={"system": f"{request.system}\n\n{advice}".lstrip()})
    return replace(job, request=request)


async def _run_agent(job: Job, client: ModelClient) -> Transcript:
    """Answer the user's last message with one run of the CLI."""
    task = job.task
    session = earlier_parts(job.request)
    with ExitStack() as cleanup:
        folder = cleanup.enter_context(temporary_folder(session[-1].folder if session else None))
        job.lay_out(folder)
        skills = {name: cleanup.enter_context(staged(files)) for name, files in task.arm.installed.items()}
        workdir = WorkingDirectory(
            folder=folder,
            skills={name: path for name, path in skills.items() if path},
            tools=task.tools.level,
            network=task.tools.network,
            hidden=task.hidden,
            max_turns=task.tools.max_turns,
            commands=cleanup.enter_context(staged_commands(task.case.mocks.commands)),
            trace_variable=TRACE_VARIABLE,
            software=find_software(task.software, task.hidden),
            use_tool=_toolbox(job, client, folder).use,
        )
        # The reply is of no use without its files, so only its checkpoint may ever lead back to it.
        unique_draw = uuid.uuid4().hex
        reply = await client.call(job.request.model_copy(update={"workdir": workdir}), unique_draw)
        name = await store_copy(folder, task.store)
    return transcript_of(task, reply, save_checkpoint(job, client, reply.steps, name))


def _toolbox(job: Job, client: ModelClient, folder: Path) -> Toolbox:
    """Return the tools that we carry out for the CLI. They know the calls of its earlier turns."""
    environment = environment_for(job, client, folder, skill=None)

    async def ask_model(request: Request) -> Reply:
        assert environment.ask_model
        return await environment.ask_model(request.model_copy(update={"urgent": True, "nested": True}))

    replies = [message for message in job.request.messages if isinstance(message, Reply)]
    job.state.steps = [step for reply in replies for step in reply.steps]
    for toolset in job.task.toolsets:  # A run that is stopped halfway would be paid for in vain.
        toolset.check_state(job.state)
    return Toolbox(job.task.toolsets, replace(environment, ask_model=ask_model))
