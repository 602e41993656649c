"""Proposes several new descriptions for a skill."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from skillbench.core.results import Results
from skillbench.core.skill import Skill
from skillbench.loading.editing.skill_text import with_description
from skillbench.loading.frontmatter import MAX_CHARACTERS
from skillbench.optimize.copying import copies
from skillbench.optimize.loop import Candidate, Round
from skillbench.scorers.structured import THINKING_TOKENS, ReplySchema, ask, list_schema, object_schema
from skillbench.stats.triggers import summarise
from skillbench_prompts import render
from skillbench_providers.client import ModelClient
from skillbench_providers.types import Request

LIMIT = MAX_CHARACTERS["description"]


class _Idea(ReplySchema):
    hypothesis: str
    description: str


class _Ideas(ReplySchema):
    descriptions: list[_Idea]


@dataclass(frozen=True)
class DescriptionProposer:
    tab: ModelClient
    tests: Sequence[str]
    count: int

    async def __call__(
        self, skill: Skill, seen: Results, rejected: Sequence[Round], number: int
    ) -> list[Candidate]:
        unsure = [
            q for q in summarise(seen, seen.subject).queries if q.trigger_rate not in (None, q.should_trigger)
        ]
        missed, needless = ([q.query for q in unsure if q.should_trigger == side] for side in (True, False))
        shown = [each for each in rejected if each.change]
        prompt = render(
            "propose_description",
            skill=skill,
            missed=missed,
            needless=needless,
            rejected=shown,
            count=self.count,
            limit=LIMIT,
        )
        idea = object_schema(
            hypothesis={"type": "string"}, description={"type": "string", "maxLength": LIMIT}
        )
        schema = object_schema(descriptions=list_schema(idea, self.count))
        request = Request.of(prompt=prompt, json_schema=schema, max_tokens=2 * THINKING_TOKENS, urgent=True)
        ideas = await ask(self.tab, request, _Ideas.model_validate_json, f"round {number}")
        return [self._candidate(skill, each) for each in ideas.descriptions[: self.count]]

    def _candidate(self, skill: Skill, idea: _Idea) -> Candidate:
        description = " ".join(idea.description.split())
        objection = None
        if not 0 < len(description) <= LIMIT or not description.isprintable():
            objection = "too_large" if len(description) > LIMIT else "unreadable"
        elif copies(description, skill.description, self.tests):
            objection = "copied"
        elif description == skill.description:
            objection = "repeated"
        changed = replace(skill, description=description, text=with_description(skill.text, description))
        return Candidate(changed, idea.hypothesis, description, objection=objection)
