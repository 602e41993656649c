"""The one thing that differs between the sides of a benchmark."""

from collections import Counter
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from skillbench.core.case import Case
from skillbench.core.invocation import InvokedCase, with_arguments
from skillbench.core.results import ArmRecord
from skillbench.core.skill import MOUNT, Skill
from skillbench.core.tools import NO_TOOLS, ToolConfig
from skillbench_prompts import render
from skillbench_providers.keys import digest
from skillbench_providers.pricing import likely_tokens

MAX_INLINED_TOKENS = 40_000
MAX_LISTED_FILES = 200
SIBLINGS = "_skills"
"""The folder under /skill that holds the other skills."""


@dataclass(frozen=True)
class Arm:
    """A label and an optional skill."""

    label: str
    skill: Skill | None = None
    siblings: tuple[Skill, ...] = ()
    """The other skills that are offered on demand. All arms of a plan have the same."""
    _system_prompts: dict[Hashable, str] = field(default_factory=dict, init=False, repr=False, compare=False)

    @property
    def needed_skill(self) -> Skill:
        """The skill, for callers to which an arm without one makes no sense."""
        assert self.skill, f"{self.label} has no skill"
        return self.skill

    @cached_property
    def files(self) -> dict[str, bytes]:
        """Everything that a trial can read under /skill, by relative path."""
        return {
            f"{home}/{name}".removeprefix(f"{MOUNT}/"): data
            for skill, home in self._homes
            for name, data in _readable(skill, home).items()
        }

    @cached_property
    def installed(self) -> dict[str, dict[str, bytes]]:
        """The files of each skill that an agent CLI installs, by its name. The arm's own comes first."""
        own = self.skill.parts.values() if self.skill else ()
        return {skill.name: _readable(skill, MOUNT) for skill in (*own, *self.siblings)}

    @cached_property
    def siblings_digest(self) -> str:
        """A hash of the siblings, which is empty if there are none."""
        return digest(*(each.digest for each in self.siblings)) if self.siblings else ""

    @property
    def is_too_large_to_inline(self) -> bool:
        references = self.skill.references.values() if self.skill else ()
        return sum(map(likely_tokens, references)) > MAX_INLINED_TOKENS

    def system_prompt(self, tools: ToolConfig = NO_TOOLS, case: Case | None = None) -> str:
        """Return the prompt that gives the model its skills. It is empty for an arm without any."""
        documents = self._instructions(tools, case)
        key = (tools, *documents.items())
        if key not in self._system_prompts:  # Thousands of requests then share one string.
            self._system_prompts[key] = self._render(tools, documents)
        return self._system_prompts[key]

    @property
    def record(self) -> ArmRecord:
        """The arm as results store it."""
        if not self.skill:
            return ArmRecord(label=self.label)
        tokens = likely_tokens(self.system_prompt())
        return ArmRecord(label=self.label, skill_hash=self.skill.digest, skill_tokens=tokens)

    def _instructions(self, tools: ToolConfig, case: Case | None) -> dict[str, str]:
        """Return each SKILL.md that must be in the prompt. A slash command puts it there even on demand."""
        if self.skill and isinstance(case, InvokedCase):
            return {"SKILL.md": self._instructions_without_arguments} | case.documents(self.skill)
        if self.skill and not tools.on_demand:
            return {"SKILL.md": self._instructions_without_arguments}
        return {}

    @cached_property
    def _instructions_without_arguments(self) -> str:
        return with_arguments(self.needed_skill.document("SKILL.md"), self.needed_skill, None)

    def _render(self, tools: ToolConfig, documents: Mapping[str, str]) -> str:
        # An agent CLI lists the skills itself.
        lists_skills = tools.on_demand and not tools.agent and len(self._homes) > bool(self.skill)
        parts = []
        if self.skill and documents:
            parts.append(self._inlined(self.skill, documents, tools))
        elif self.skill and not lists_skills:
            parts.append(render("skill", skill=self.skill, on_demand=True, agent=tools.agent))
        if lists_skills:
            opened = self.skill.parts if self.skill and documents else {}
            if unopened := [(skill, home) for skill, home in self._homes if home not in opened]:
                parts.append(render("skill_library", skills=unopened))
        return "\n\n".join(parts)

    def _inlined(self, skill: Skill, documents: Mapping[str, str], tools: ToolConfig) -> str:
        """Return SKILL.md with the references that fit, and a list of the other files."""
        names = () if tools.has_tools and self.is_too_large_to_inline else skill.references
        # A plugin's own skills are among its references. On disk they are not prepared for the case.
        references = {name: skill.document(name) for name in names} | dict(documents)
        text = references.pop("SKILL.md")
        on_disk = [path for path in skill.paths if path not in references] if tools.has_tools else []
        prompt = render(
            "skill",
            skill=replace(skill, text=text),
            references=references,
            on_disk=on_disk[:MAX_LISTED_FILES],
            on_demand=False,
        )
        unlisted = render("skill_unlisted", counts=Counter(map(_top_folder, on_disk[MAX_LISTED_FILES:])))
        return f"{prompt}\n{unlisted}".strip()

    @cached_property
    def _homes(self) -> list[tuple[Skill, str]]:
        """Each skill and the folder in which a trial finds it, sorted by name."""
        homes = [(each, f"{MOUNT}/{SIBLINGS}/{each.name}") for each in self.siblings]
        if self.skill:
            homes += [(skill, home) for home, skill in self.skill.parts.items()]
        return sorted(homes, key=lambda pair: pair[0].name)


def _readable(skill: Skill, home: str) -> dict[str, bytes]:
    """Return the files of a skill as a model reads them when it opens the skill by itself."""
    text = with_arguments(skill.document("SKILL.md", home), skill, None)
    return skill.files_at(home) | {"SKILL.md": text.encode()}


def _top_folder(path: str) -> str:
    top, slash, _ = path.partition("/")
    return f"{MOUNT}/{top}" if slash else MOUNT
