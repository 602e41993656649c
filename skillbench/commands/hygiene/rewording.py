"""Has a model flag the assertions that test a label or a name-drop, and reword them."""

from collections.abc import Mapping, Sequence
from typing import Literal

from skillbench.commands.hygiene.diagnosis import Diagnosis
from skillbench.core.results import Results
from skillbench.scorers.structured import THINKING_TOKENS, Question, ReplySchema
from skillbench_prompts import render
from skillbench_providers.client import ModelClient
from skillbench_providers.types import Request


class _Flag(ReplySchema):
    number: int
    fault: Literal["label", "name-drop"]
    rewording: str


class _Flags(ReplySchema):
    flags: list[_Flag]


async def reword(diagnoses: Sequence[Diagnosis], results: Results, client: ModelClient) -> list[Diagnosis]:
    """Add rewordings to the diagnoses. The model sees no answer or grade, so it cannot aim at a result."""
    typed = {
        (trial.case, grade.id) for trial in results.trials for grade in trial.grades if grade.basis == "check"
    }
    numbered = dict(enumerate(diagnoses, 1))
    in_prose = {number: each for number, each in numbered.items() if (each.eval_name, each.id) not in typed}
    if in_prose:
        for flag in await _question(in_prose, results).ask(client):
            advice = {"fault": flag.fault, "rewording": flag.rewording.strip(), "prune": False}
            numbered[flag.number] = numbered[flag.number].model_copy(update=advice)
    return list(numbered.values())


def _question(numbered: Mapping[int, Diagnosis], results: Results) -> Question[list[_Flag]]:
    def read(text: str) -> list[_Flag]:
        flags = [flag for flag in _Flags.model_validate_json(text).flags if flag.rewording.strip()]
        if any(flag.number not in numbered for flag in flags):
            raise ValueError("an assertion that does not exist")
        return flags

    def assertions_of(case: str) -> dict[int, str]:
        return {number: each.text for number, each in numbered.items() if each.eval_name == case}

    cases = [(case.prompt, assertions_of(case.eval_name)) for case in results.cases]
    request = Request.of(
        render("reword", cases=cases), json_schema=_Flags.json_schema(), max_tokens=2 * THINKING_TOKENS
    )
    return Question(request, read)
