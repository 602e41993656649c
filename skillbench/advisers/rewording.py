"""Flags assertions that test a label or a name-drop, and rewords them."""

from collections.abc import Sequence
from typing import Literal

from skillbench.commands.diagnosis import Diagnosis
from skillbench.core.results import Results
from skillbench.scorers.structured import THINKING_TOKENS, ReplySchema, ask, list_schema, object_schema
from skillbench_prompts import render
from skillbench_providers.client import ModelClient
from skillbench_providers.types import Request

FLAG = object_schema(
    number={"type": "integer"},
    fault={"type": "string", "enum": ["label", "name-drop"]},
    rewording={"type": "string"},
)


class _Flag(ReplySchema):
    number: int
    fault: Literal["label", "name-drop"]
    rewording: str


class _Flags(ReplySchema):
    flags: list[_Flag]


async def reword(found: Sequence[Diagnosis], results: Results, tab: ModelClient) -> list[Diagnosis]:
    """The model sees no answer and no grade, so that it cannot reword towards a result."""
    typed = {(t.case, grade.id) for t in results.trials for grade in t.grades if grade.basis == "check"}
    numbered = dict(enumerate(found, 1))
    judged = {number: d for number, d in numbered.items() if (d.eval_name, d.id) not in typed}

    def read(text: str) -> list[_Flag]:
        flags = [flag for flag in _Flags.model_validate_json(text).flags if flag.rewording.strip()]
        if any(flag.number not in judged for flag in flags):
            raise ValueError("an assertion that does not exist")
        return flags

    for flag in await ask(tab, _request(judged, results), read) if judged else ():
        advice = {"fault": flag.fault, "rewording": flag.rewording.strip(), "prune": False}
        numbered[flag.number] = numbered[flag.number].model_copy(update=advice)
    return list(numbered.values())


def _request(judged: dict[int, Diagnosis], results: Results) -> Request:
    cases = [
        (case.prompt, {number: d.text for number, d in judged.items() if d.eval_name == case.eval_name})
        for case in results.cases
    ]
    schema = object_schema(flags=list_schema(FLAG))
    return Request.of(
        prompt=render("reword", cases=cases), json_schema=schema, max_tokens=2 * THINKING_TOKENS
    )
