"""Drafts of cases, assertions and trigger queries, from a skill's text."""

from pydantic import Field

from skillbench.core.case import Case
from skillbench.scorers.structured import THINKING_TOKENS, ReplySchema, ask, list_schema, object_schema
from skillbench_prompts import render
from skillbench_providers.client import ModelClient
from skillbench_providers.types import JsonObject, Request

CASES, QUERIES_A_SIDE = 10, 10
TEXTS = list_schema({"type": "string"})


class _Assertions(ReplySchema):
    assertions: list[str] = Field(min_length=1)


class _Case(ReplySchema):
    name: str
    prompt: str = Field(min_length=1)
    assertions: list[str] = Field(min_length=1)


class _Evals(ReplySchema):
    evals: list[_Case] = Field(min_length=1)


class _Tasks(ReplySchema):
    tasks: list[_Assertions]


class _Queries(ReplySchema):
    should_trigger: list[str] = Field(min_length=1)
    should_not_trigger: list[str] = Field(min_length=1)


async def draft_evals(skill: str, tab: ModelClient) -> JsonObject:
    case = object_schema(name={"type": "string"}, prompt={"type": "string"}, assertions=TEXTS)
    request = _request("draft_evals", object_schema(evals=list_schema(case, CASES)), skill=skill, count=CASES)
    drafted = await ask(tab, request, _Evals.model_validate_json)
    return {"evals": [{"id": number, **dict(case)} for number, case in enumerate(drafted.evals, 1)]}


async def draft_queries(skill: str, tab: ModelClient) -> JsonObject:
    schema = object_schema(should_trigger=TEXTS, should_not_trigger=TEXTS)
    drafted = await ask(
        tab,
        _request("draft_queries", schema, skill=skill, count=QUERIES_A_SIDE),
        _Queries.model_validate_json,
    )
    sides = {True: drafted.should_trigger, False: drafted.should_not_trigger}
    return {
        "queries": [
            {"query": query, "should_trigger": side}
            for side, queries in sides.items()
            for query in queries
            if query not in sides[not side]
        ]
    }


async def draft_assertions(skill: str, cases: list[Case], tab: ModelClient) -> dict[str, list[str]]:
    def read(text: str) -> dict[str, list[str]]:
        tasks = _Tasks.model_validate_json(text).tasks
        if len(tasks) != len(cases):
            raise ValueError(f"assertions for {len(tasks)} of {len(cases)} cases")
        return {
            case.slug: [a.strip() for a in task.assertions] for case, task in zip(cases, tasks, strict=True)
        }

    schema = object_schema(tasks=list_schema(object_schema(assertions=TEXTS), len(cases)))
    return await ask(tab, _request("draft_assertions", schema, skill=skill, cases=cases), read)


def _request(template: str, schema: JsonObject, **values: object) -> Request:
    return Request.of(prompt=render(template, **values), json_schema=schema, max_tokens=3 * THINKING_TOKENS)
