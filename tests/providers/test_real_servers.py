"""A benchmark, a dialogue and a tool call on a real Ollama and a real llama.cpp server.

These tests are skipped unless you name a server. Use a model that can call tools. A small one will do, since
they check how requests and replies travel, and not how good the answers are.

    ollama serve &
    ollama pull granite4:350m
    REAL_OLLAMA_MODEL=granite4:350m pytest tests/providers/test_real_servers.py

    llama-server --model MODEL.gguf --jinja --ctx-size 8192 --port 8080 &
    REAL_LLAMA_CPP_URL=http://127.0.0.1:8080/v1 pytest tests/providers/test_real_servers.py

Ollama must be at its default address. Both programs are on conda-forge, as `ollama` and `llama.cpp`.
"""

import json
import os
from contextlib import aclosing

import pytest

import skillbench
from skillbench_providers.catalog import Catalog, compatible
from skillbench_providers.types import Request

SKILL = """---
name: lockers
description: Use for questions about the office lockers.
---

Answer in one short sentence. The lockers are on the ninth floor.
"""
QUESTION = "On which floor are the lockers? Answer in one short sentence."
NAMES_THE_FLOOR = {"type": "regex", "pattern": "(?i)ninth|9"}


@pytest.fixture(params=["REAL_OLLAMA_MODEL", "REAL_LLAMA_CPP_URL"])
def model(request, tmp_path):
    if not (value := os.environ.get(request.param)):
        pytest.skip(f"{request.param} is not set")
    if request.param == "REAL_OLLAMA_MODEL":
        return f"ollama/{value}"
    (tmp_path / "skillbench.toml").write_text(f'[endpoints.llama]\nbase_url = "{value}"\n')
    return "llama/model"


@pytest.fixture
def skill(tmp_path):
    (tmp_path / "lockers/evals").mkdir(parents=True)
    (tmp_path / "lockers/SKILL.md").write_text(SKILL)
    return tmp_path / "lockers"


@pytest.fixture
def run(model, skill):
    def run(case, **options):
        (skill / "evals/evals.json").write_text(json.dumps({"evals": [{"id": 1, "tools": False, **case}]}))
        return skillbench.run(skill, model=model, grader=model, max_tokens=300, **options)

    return run


def stored(outcome, name):
    """Read the files of this name that the skill's arm left."""
    return [json.loads(path.read_text()) for path in outcome.folder.glob(f"**/with_skill/**/{name}")]


def test_a_benchmark_is_answered_graded_and_compared_and_then_remembered(run):
    case = {
        "prompt": QUESTION,
        "assertions": [NAMES_THE_FLOOR, "Says that the lockers are on the ninth floor"],
    }
    outcome = run(case, runs=2)
    assert {"generate", "grade", "compare"} <= set(outcome.spend.by_stage)
    assert any(grading["expectations"][0]["passed"] for grading in stored(outcome, "grading.json"))
    for timing in stored(outcome, "timing.json"):
        assert timing["input_tokens"] > timing["output_tokens"] > 0
        assert "@" in timing["served_model"]

    assert "generate" not in run(case, runs=2).spend.by_stage


def test_a_dialogue_carries_its_earlier_turns(run):
    case = {
        "prompt": "My locker's number is 4172. Reply with OK.",
        "turns": [
            {"prompt": "What is my locker's number?", "assertions": [{"type": "contains", "value": "4172"}]}
        ],
    }
    outcome = run(case, runs=2, compare=False)
    assert any(grading["expectations"][0]["passed"] for grading in stored(outcome, "grading.json"))


def test_a_simulated_user_is_asked_after_a_reply(run):
    case = {"prompt": QUESTION, "user": "You need nothing but the floor.", "assertions": [NAMES_THE_FLOOR]}
    outcome = run(case, runs=1, compare=False)
    assert "user" in outcome.spend.by_stage


def test_a_tool_is_called_and_its_result_reaches_the_answer(run, skill):
    (mocks := skill / "evals/mocks/office").mkdir(parents=True)
    (mocks / "get_code.md").write_text(
        "---\ndescription: Get the code of a locker.\n---\nThe code of locker {{input.locker}} is 8356."
    )
    call = {"type": "tool_called", "tool": "mcp__office__get_code", "arguments": {"locker": "Birch"}}
    checks = [call, {"type": "contains", "value": "8356"}]
    case = {"prompt": "Get the code of the locker named Birch.", "tools": True, "assertions": checks}
    outcome = run(case, runs=2, compare=False, max_turns=4)
    assert any(grading["summary"]["pass_rate"] == 1 for grading in stored(outcome, "grading.json"))


async def test_the_first_reply_keeps_to_the_bounds_of_its_schema(model):
    found = Catalog({"llama": compatible(os.environ.get("REAL_LLAMA_CPP_URL", ""))}).find(model)
    fruits = {"type": "array", "items": {"type": "string"}, "minItems": 2, "maxItems": 2}
    schema = {"type": "object", "properties": {"fruits": fruits}, "required": ["fruits"]}
    request = Request.of("List six fruits in JSON.", model=found.id, json_schema=schema, max_tokens=100)
    async with aclosing(found.connect()) as provider:
        await provider.check(found.id)
        reply = await provider.complete(request)
    assert len(json.loads(reply.text)["fruits"]) == 2
