"""Has a model draft cases, assertions and trigger queries from the text of a skill."""

from collections.abc import Sequence

from pydantic import Field

from skillbench.core.case import Case
from skillbench.scorers.structured import THINKING_TOKENS, Question, ReplySchema, exactly
from skillbench_prompts import render
from skillbench_providers.client import ModelClient
from skillbench_providers.types import JsonObject, Request

CASES = 10
QUERIES_PER_SIDE = 10


class _Case(ReplySchema):
    name: str
    prompt: str = Field(min_length=1)
    assertions: list[str] = Field(min_length=1)


class _Evals(ReplySchema):
    evals: list[_Case] = Field(min_length=1)


class _Assertions(ReplySchema):
    assertions: list[str] = Field(min_length=1)


class _Tasks(ReplySchema):
    tasks: list[_Assertions]


class _Queries(ReplySchema):
    should_trigger: list[str] = Field(min_length=1)
    should_not_trigger: list[str] = Field(min_length=1)


async def draft_evals(skill: str, client: ModelClient) -> JsonObject:
    """Return the content of an evals file, with cases that test the skill's text."""
    request = drafting_request(
        "draft_evals", _Evals.json_schema(evals=exactly(CASES)), skill=skill, count=CASES
    )
    drafted = await Question(request, _Evals.model_validate_json).ask(client)
    return {"evals": [{"id": number, **dict(case)} for number, case in enumerate(drafted.evals, 1)]}


async def draft_queries(skill: str, client: ModelClient) -> JsonObject:
    """Return the content of a file of trigger queries, without any that the model put on both sides."""
    request = drafting_request("draft_queries", _Queries.json_schema(), skill=skill, count=QUERIES_PER_SIDE)
    drafted = await Question(request, _Queries.model_validate_json).ask(client)
    on_both_sides = set(drafted.should_trigger) & set(drafted.should_not_trigger)
    sides = {True: drafted.should_trigger, False: drafted.should_not_trigger}
    queries = [
        {"query": query, "should_trigger": side}
        for side in sides
        for query in sides[side]
        if query not in on_both_sides
    ]
    return {"queries": queries}


async def draft_assertions(skill: str, cases: Sequence[Case], client: ModelClient) -> dict[str, list[str]]:
    """Return assertions for each case, by its slug."""

    def read(text: str) -> dict[str, list[str]]:
        tasks = _Tasks.model_validate_json(text).tasks
        if len(tasks) != len(cases):
            raise ValueError(f"assertions for {len(tasks)} of {len(cases)} cases")
        return {
            case.slug: [each.strip() for each in task.assertions]
            for case, task in zip(cases, tasks, strict=True)
        }

    schema = _Tasks.json_schema(tasks=exactly(len(cases)))
    request = drafting_request("draft_assertions", schema, skill=skill, cases=cases)
    return await Question(request, read).ask(client)


def drafting_request(template: str, schema: JsonObject, **values: object) -> Request:
    """Return a request for a draft, which must follow the schema."""
    return Request.of(render(template, **values), json_schema=schema, max_tokens=3 * THINKING_TOKENS)
