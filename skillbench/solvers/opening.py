"""Builds the request that opens a conversation."""

from skillbench.solvers.task import Task
from skillbench_prompts import render
from skillbench_providers.types import Request

MAX_INLINED_BYTES = 64_000


def opening_request(task: Task) -> Request:
    """Build the first request of a task. Between arms, only the skill in it differs."""
    case = task.case
    inlined = [file for file in case.files if file.text is not None]
    if task.tools.has_tools and sum(len(file.data) for file in inlined) > MAX_INLINED_BYTES:
        inlined = []
    prompt = render(
        "task",
        prompt=task.case.task,
        inlined=inlined,
        files=case.files,
        tools=task.tools.has_tools,
        has_setup=bool(case.setup),
        is_attended=task.is_attended,
    )
    return Request.of(
        prompt,
        case.attachments,
        system=task.arm.system_prompt(task.tools, case),
        tools=tuple(tool for toolset in task.toolsets for tool in toolset.tools),
        max_tokens=task.max_tokens,
    )
