"""The one thing that differs between the two sides of a benchmark."""

import re
from dataclasses import dataclass, field

from skillbench.core.results import ArmRecord
from skillbench.core.skill import Skill
from skillbench.core.tools import ToolConfig
from skillbench.loading.names import slugify
from skillbench_prompts import render
from skillbench_providers.pricing import likely_tokens

MAX_INLINED_TOKENS = 40_000
PLAIN = ToolConfig()


@dataclass(frozen=True)
class Arm:
    label: str
    skill: Skill | None = None
    _prompts: dict[ToolConfig, str] = field(default_factory=dict, init=False, repr=False, compare=False)

    @property
    def needed_skill(self) -> Skill:
        """Where an arm without one makes no sense."""
        assert self.skill, f"{self.label} has no skill"
        return self.skill

    @property
    def is_too_large_to_inline(self) -> bool:
        references = self.skill.references.values() if self.skill else ()
        return sum(map(likely_tokens, references)) > MAX_INLINED_TOKENS

    def system_prompt(self, kit: ToolConfig = PLAIN) -> str:
        """One string for all the cases with a kit, since thousands of requests may hold it."""
        if self.skill and kit not in self._prompts:
            can_read = kit.tools != "none"
            inlined = {} if can_read and self.is_too_large_to_inline else self.skill.references
            rest = [path for path in (*self.skill.references, *self.skill.resources) if path not in inlined]
            self._prompts[kit] = render(
                "skill",
                skill=self.skill,
                references=inlined,
                on_disk=rest if can_read else [],
                on_demand=kit.on_demand,
                agent=kit.agent,
            )
        return self._prompts.get(kit, "")

    @property
    def record(self) -> ArmRecord:
        if not self.skill:
            return ArmRecord(label=self.label)
        return ArmRecord(
            label=self.label, skill_hash=self.skill.digest, skill_tokens=likely_tokens(self.system_prompt())
        )


def label_for(name: str) -> str:
    """Fit to name a folder, and never ending as other tools' `<model>-with` does."""
    return re.sub(r"-(with|without)$", r"_\1", slugify(name)) or "variant"
