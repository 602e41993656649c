"""A case, as the model sees it: no assertions, no expected output."""

from skillbench.inputs.case import Case
from skillbench.runner.arm import Arm
from skillbench_prompts import render
from skillbench_providers.types import Request


def request_for(case: Case, arm: Arm, max_tokens: int) -> Request:
    return Request(
        system=arm.system_prompt,
        prompt=render(
            "task", prompt=case.prompt, inlined=[file for file in case.files if file.text is not None]
        ),
        attachments=tuple(file.attachment for file in case.files if file.attachment),
        max_tokens=max_tokens,
    )
