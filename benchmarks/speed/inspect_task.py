"""The workload as an Inspect AI task, with our grader's rules. It runs in Inspect's own environment."""

import json
from pathlib import Path

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageSystem, ChatMessageUser, GenerateConfig, ResponseSchema, get_model
from inspect_ai.scorer import Score, grouped, mean, scorer
from inspect_ai.util import json_schema
from pydantic import BaseModel


class Verdict(BaseModel):
    id: str
    basis: str
    evidence: str
    passed: bool


class Verdicts(BaseModel):
    verdicts: list[Verdict]


@scorer(metrics=[grouped(mean(), "arm")])
def graded():
    rules = ChatMessageSystem(content=Path("rules.md").read_text(encoding="utf-8"))
    config = GenerateConfig(
        response_schema=ResponseSchema(name="verdicts", json_schema=json_schema(Verdicts))
    )

    async def score(state, target):
        assertions = "\n".join(f"{number}. {text}" for number, text in enumerate(target, 1))
        prompt = (
            f"The task:\n{state.user_prompt.text}\n\n"
            f"The answer:\n<answer-1>\n{state.output.completion}\n</answer-1>\n\n"
            f"The assertions:\n{assertions}"
        )
        reply = await get_model(role="grader").generate(
            [rules, ChatMessageUser(content=prompt)], config=config
        )
        verdicts = Verdicts.model_validate_json(reply.completion).verdicts
        return Score(value=sum(verdict.passed for verdict in verdicts) / len(verdicts))

    return score


@task
def skill():
    text = Path("skill/SKILL.md").read_text(encoding="utf-8")
    arms = {"with_skill": [ChatMessageSystem(content=text)], "without_skill": []}
    samples = [
        Sample(
            [*system, ChatMessageUser(content=case["prompt"])],
            target=case["assertions"],
            metadata={"arm": arm},
        )
        for case in json.loads(Path("skill/evals/evals.json").read_bytes())["evals"]
        for arm, system in arms.items()
    ]
    return Task(dataset=samples, scorer=graded())
