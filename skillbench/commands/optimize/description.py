"""Proposes several new descriptions for a skill."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from skillbench.commands.optimize.copying import copies
from skillbench.commands.optimize.loop import Candidate, Round
from skillbench.core.results import Results
from skillbench.core.skill import Skill
from skillbench.loading.editing.skill_text import with_description
from skillbench.loading.frontmatter import MAX_CHARACTERS
from skillbench.scorers.structured import (
    THINKING_TOKENS,
    Question,
    ReplySchema,
    exactly,
)
from skillbench.stats.triggers import summarise
from skillbench_prompts import render
from skillbench_providers.client import ModelClient
from skillbench_providers.types import Request

MAX_DESCRIPTION_CHARACTERS = MAX_CHARACTERS["description"]


class _Idea(ReplySchema):
    hypothesis: str
    description: str


class _Ideas(ReplySchema):
    descriptions: list[_Idea]


@dataclass(frozen=True)
class DescriptionProposer:
    """Has a model write `count` descriptions, after showing it the queries that went wrong."""

    client: ModelClient
    tests: Sequence[str]
    """Every trigger query, none of which a description may copy."""
    count: int

    async def __call__(
        self, skill: Skill, seen: Results, rejected: Sequence[Round], number: int
    ) -> list[Candidate]:
        outcomes = summarise(seen, seen.subject).queries
        sometimes_wrong = [each for each in outcomes if each.trigger_rate not in (None, each.should_trigger)]
        prompt = render(
            "propose_description",
            skill=skill,
            missed=[each.query for each in sometimes_wrong if each.should_trigger],
            needless=[each.query for each in sometimes_wrong if not each.should_trigger],
            rejected=[each for each in rejected if each.change],
            count=self.count,
            limit=MAX_DESCRIPTION_CHARACTERS,
        )
        schema = _Ideas.json_schema(
            descriptions=exactly(self.count), description={"maxLength": MAX_DESCRIPTION_CHARACTERS}
        )
        request = Request.of(prompt, json_schema=schema, max_tokens=2 * THINKING_TOKENS, urgent=True)
        ideas = await Question(request, _Ideas.model_validate_json, f"round {number}").ask(self.client)
        return [self._candidate(skill, each) for each in ideas.descriptions[: self.count]]

    def _candidate(self, skill: Skill, idea: _Idea) -> Candidate:
        description = " ".join(idea.description.split())
        objection = None
        if len(description) > MAX_DESCRIPTION_CHARACTERS:
            objection = "too_large"
        elif not description or not description.isprintable():
            objection = "unreadable"
        elif copies(description, skill.description, self.tests):
            objection = "copied"
        elif description == skill.description:
            objection = "repeated"
        changed = replace(skill, description=description, text=with_description(skill.text, description))
        return Candidate(changed, idea.hypothesis, description, objection=objection)
