"""`init`: have a model draft what a skill's evals lack."""

from pathlib import Path
from typing import TypeVar

from pydantic import Field
from pydantic_core import to_json

from skillbench.commands.calling import blocking, only, taking
from skillbench.commands.stored import needing_a_reply
from skillbench.errors import InputError, Problem
from skillbench.inputs.case import Case
from skillbench.inputs.evals import find_evals, find_trigger_files, read_suite
from skillbench.inputs.revising import add_assertions
from skillbench.inputs.skill_folder import read_skill
from skillbench.judge.asking import THINKING_TOKENS, Form, ask, list_schema, object_schema
from skillbench.options import InitOptions, listed
from skillbench.pipeline.publishing import Conclusion
from skillbench.pipeline.session import Session
from skillbench.plans.planning import workspace_beside
from skillbench.reports.blocks import Bullets, Section
from skillbench.runner.arm import Arm
from skillbench.settings import Settings
from skillbench.workspace.files import write
from skillbench.workspace.iterations import Workspace
from skillbench_prompts import render
from skillbench_providers.caller import Tab
from skillbench_providers.types import JsonObject, Request

CASES, QUERIES_A_SIDE = 10, 10
TEXTS = list_schema({"type": "string"})

F = TypeVar("F", bound=Form)


class Drafts(Conclusion):
    written: tuple[Path, ...]
    proposed_assertions: dict[str, list[str]]


class _Assertions(Form):
    assertions: list[str] = Field(min_length=1)


class _Case(Form):
    name: str
    prompt: str = Field(min_length=1)
    assertions: list[str] = Field(min_length=1)


class _Evals(Form):
    evals: list[_Case] = Field(min_length=1)


class _Tasks(Form):
    tasks: list[_Assertions]


class _Queries(Form):
    should_trigger: list[str] = Field(min_length=1)
    should_not_trigger: list[str] = Field(min_length=1)


@taking(InitOptions)
async def ainit(paths: list[Path], settings: Settings[InitOptions]) -> Drafts:
    """Write evals and a trigger set where there are none, and propose assertions for cases that have none."""
    options, path = settings.options, only(paths)
    skill = read_skill(path)
    suite = read_suite(skill) if find_evals(skill.folder) else None
    bare = [case for case in suite.cases if all(a.implied for a in case.assertions)] if suite else []
    has_queries = bool(find_trigger_files(skill.folder) or (suite and suite.queries))
    if suite and has_queries and not bare:
        raise InputError(
            Problem(
                "It has evals, assertions and trigger queries already.", "There is nothing to draft.", path
            )
        )
    model, text = (
        settings.model(listed(options.model or options.grader)[0]),
        Arm("skill", skill).system_prompt(),
    )
    mark = {
        "skill_name": skill.name,
        "notes": f"A draft, written by {model.name}. Review it before you rely on it.",
    }
    written, proposed = list[Path](), dict[str, list[str]]()
    async with Session(options, graders=[model]) as session:
        await session.check(model)
        # The journal makes --apply write just what was shown without it.
        tab = session.errand_in(Workspace(options.workspace or workspace_beside(path))).tab(model, "propose")
        with needing_a_reply():
            if not suite:
                written.append(_create(skill.folder / "evals/evals.json", mark | await _evals(text, tab)))
            if not has_queries:
                written.append(
                    _create(skill.folder / "evals/trigger-evals.json", mark | await _queries(text, tab))
                )
            proposed = await _assertions(text, bare, tab) if bare else {}
    if suite and proposed and options.apply:
        file, content = add_assertions(skill, suite, proposed)
        write(file, content)
        written.append(file)
    advice = "Read and correct them: a model that has seen the skill tends to write tests that it passes."
    sections = [
        *(Section(f"Proposed for case {case}", [Bullets(texts)]) for case, texts in proposed.items()),
        Section(
            f"Drafts by {model.name}",
            [
                Bullets([f"Wrote {file}" for file in written]),
                advice,
                "Add --apply to write the proposed assertions." * bool(proposed and not options.apply),
            ],
        ),
    ]
    return Drafts(
        written=tuple(written), proposed_assertions=proposed, spend=session.board.spend, sections=sections
    )


init = blocking(ainit)


def _request(template: str, schema: JsonObject, **values: object) -> Request:
    return Request(prompt=render(template, **values), json_schema=schema, max_tokens=3 * THINKING_TOKENS)


async def _evals(skill: str, tab: Tab) -> JsonObject:
    case = object_schema(name={"type": "string"}, prompt={"type": "string"}, assertions=TEXTS)
    request = _request("draft_evals", object_schema(evals=list_schema(case, CASES)), skill=skill, count=CASES)
    drafted = await ask(tab, request, _Evals.model_validate_json)
    return {"evals": [{"id": number, **dict(case)} for number, case in enumerate(drafted.evals, 1)]}


async def _queries(skill: str, tab: Tab) -> JsonObject:
    schema = object_schema(should_trigger=TEXTS, should_not_trigger=TEXTS)
    drafted = await ask(
        tab,
        _request("draft_queries", schema, skill=skill, count=QUERIES_A_SIDE),
        _Queries.model_validate_json,
    )
    sides = {True: drafted.should_trigger, False: drafted.should_not_trigger}
    return {
        "queries": [
            {"query": query, "should_trigger": side} for side, queries in sides.items() for query in queries
        ]
    }


async def _assertions(skill: str, cases: list[Case], tab: Tab) -> dict[str, list[str]]:
    def read(text: str) -> dict[str, list[str]]:
        tasks = _Tasks.model_validate_json(text).tasks
        return {
            case.slug: [a.strip() for a in task.assertions] for case, task in zip(cases, tasks, strict=True)
        }

    schema = object_schema(tasks=list_schema(object_schema(assertions=TEXTS), len(cases)))
    return await ask(tab, _request("draft_assertions", schema, skill=skill, cases=cases), read)


def _create(file: Path, content: JsonObject) -> Path:
    file.parent.mkdir(exist_ok=True)
    with file.open("xb") as new:  # Never over a file that exists.
        new.write(to_json(content, indent=2) + b"\n")
    return file
