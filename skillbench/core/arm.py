"""The one thing that differs between the sides of a benchmark."""

from dataclasses import dataclass, field

from skillbench.core.results import ArmRecord
from skillbench.core.skill import Skill
from skillbench.core.tools import NO_TOOLS, ToolConfig
from skillbench_prompts import render
from skillbench_providers.pricing import likely_tokens

MAX_INLINED_TOKENS = 40_000


@dataclass(frozen=True)
class Arm:
    """A label and an optional skill."""

    label: str
    skill: Skill | None = None
    _system_prompts: dict[ToolConfig, str] = field(
        default_factory=dict, init=False, repr=False, compare=False
    )

    @property
    def needed_skill(self) -> Skill:
        """The skill, for callers to which an arm without one makes no sense."""
        assert self.skill, f"{self.label} has no skill"
        return self.skill

    @property
    def files(self) -> dict[str, bytes]:
        """Everything that a trial can read under /skill, by relative path."""
        return self.skill.files if self.skill else {}

    @property
    def is_too_large_to_inline(self) -> bool:
        references = self.skill.references.values() if self.skill else ()
        return sum(map(likely_tokens, references)) > MAX_INLINED_TOKENS

    def system_prompt(self, tools: ToolConfig = NO_TOOLS) -> str:
        """Return the prompt that gives the model the skill. It is empty for an arm without one."""
        if not self.skill:
            return ""
        if tools not in self._system_prompts:  # Thousands of requests then share one string.
            inlined = {} if tools.has_tools and self.is_too_large_to_inline else self.skill.references
            others = [path for path in (*self.skill.references, *self.skill.resources) if path not in inlined]
            self._system_prompts[tools] = render(
                "skill",
                skill=self.skill,
                references=inlined,
                on_disk=others if tools.has_tools else [],
                on_demand=tools.on_demand,
                agent=tools.agent,
            )
        return self._system_prompts[tools]

    @property
    def record(self) -> ArmRecord:
        """The arm as results store it."""
        if not self.skill:
            return ArmRecord(label=self.label)
        tokens = likely_tokens(self.system_prompt())
        return ArmRecord(label=self.label, skill_hash=self.skill.digest, skill_tokens=tokens)
