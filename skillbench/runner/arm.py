"""The one thing that differs between the two sides of a benchmark."""

from dataclasses import dataclass
from functools import cached_property

from skillbench.inputs.skill import Skill
from skillbench.results import ArmRecord
from skillbench_prompts import render
from skillbench_providers.pricing import likely_tokens


@dataclass(frozen=True)
class Arm:
    label: str
    skill: Skill | None = None

    @cached_property
    def system_prompt(self) -> str:
        return render("skill", skill=self.skill, references=self.skill.references) if self.skill else ""

    @property
    def record(self) -> ArmRecord:
        if not self.skill:
            return ArmRecord(label=self.label)
        return ArmRecord(
            label=self.label, skill_hash=self.skill.digest, skill_tokens=likely_tokens(self.system_prompt)
        )
