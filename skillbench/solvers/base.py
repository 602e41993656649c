"""A case under an arm, as the model sees it: no assertions, no expected output."""

from dataclasses import dataclass
from functools import cached_property

from skillbench.core.arm import Arm
from skillbench.core.case import Case
from skillbench.core.tools import ToolConfig
from skillbench.sandbox.toolbox import tools_for
from skillbench_prompts import render
from skillbench_providers.keys import digest
from skillbench_providers.types import Request

MAX_INLINED_BYTES = 64_000


@dataclass(frozen=True)
class Task:
    case: Case
    arm: Arm
    kit: ToolConfig
    max_tokens: int

    @cached_property
    def request(self) -> Request:
        case, kit, has_tools = self.case, self.kit, self.kit.tools != "none"
        inlined = [file for file in case.files if file.text is not None]
        if has_tools and sum(len(file.data) for file in inlined) > MAX_INLINED_BYTES:
            inlined = []
        return Request.of(
            system=self.arm.system_prompt(kit),
            prompt=render("task", prompt=case.prompt, inlined=inlined, files=case.files, tools=has_tools),
            attachments=case.attachments,
            tools=tools_for(kit.tools == "shell", kit.network) if has_tools and not kit.agent else (),
            max_tokens=self.max_tokens,
        )

    @cached_property
    def surroundings(self) -> str:
        """A hash of all that a trial can reach and that its request does not hold."""
        if not self.kit.has_folder:
            return ""
        files = [(file.path, digest(file.data)) for file in self.case.files]
        return digest(self.kit, self.arm.skill and self.arm.skill.digest, files)
