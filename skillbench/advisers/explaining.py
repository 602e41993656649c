"""Says why the better arm was better, and what to improve, from the unblinded results and the skill."""

import re
from collections.abc import Sequence
from dataclasses import replace

from skillbench.locales import ENGLISH
from skillbench.pipeline.exhibits import exhibit_of
from skillbench.reports import sentences
from skillbench.reports.report import ReportEntry
from skillbench.scorers.structured import THINKING_TOKENS, ReplySchema, ask, list_schema, object_schema
from skillbench.stats.benchmark import Advice, AssertionSummary, Benchmark, CaseSummary, Improvement
from skillbench_prompts import render
from skillbench_providers.catalog import Model
from skillbench_providers.client import ModelClient
from skillbench_providers.types import JsonObject, Request

MAX_CASES = 12


class _Reply(ReplySchema):
    why: str
    improvements: list[Improvement]


async def explain(entry: ReportEntry, skill: str, tab: ModelClient, language: str) -> Advice:
    """`skill` is the system prompt of the arm under test."""
    benchmark = entry.benchmark
    weakest = sorted(benchmark.cases, key=lambda case: case.scores[benchmark.subject] or 0)[:MAX_CASES]
    failing = [name for case in weakest for name in _failing(case, benchmark)]
    files = ["SKILL.md", *re.findall(r'^<reference path="(.*)">$', skill, re.MULTILINE)]

    def read(text: str) -> Advice:
        reply = _Reply.model_validate_json(text)
        for each in reply.improvements:
            if each.file not in files or not each.assertions or not set(each.assertions) <= set(failing):
                raise ValueError("an improvement not tied to a file and to failing assertions")
        return Advice(model=tab.model.name, why=reply.why, improvements=tuple(reply.improvements))

    finding = f"{sentences.headline(benchmark, ENGLISH)} {sentences.comparison(benchmark, ENGLISH)}"
    cases = [_evidence(case, entry, tab.model) for case in weakest]
    old = entry.results.system_prompts.get(benchmark.baseline)
    prompt = render("analyze", skill=skill, old=old, finding=finding, cases=cases, language=language)
    return await ask(
        tab,
        Request.of(prompt=prompt, json_schema=_schema(files, failing), max_tokens=2 * THINKING_TOKENS),
        read,
    )


def _failing(case: CaseSummary, benchmark: Benchmark) -> dict[str, AssertionSummary]:
    return {
        f"{case.eval_name}/{each.id}": each for each in case.assertions if each.arms[benchmark.subject].failed
    }


def _evidence(case: CaseSummary, entry: ReportEntry, reader: Model) -> dict[str, object]:
    """With the worst answer of each arm."""
    results, name = entry.results, case.eval_name
    worst = (
        min(results.of(arm, name), key=lambda t: (t.pass_rate is None, t.pass_rate or 0))
        for arm in results.arms
    )
    orders = (order for each in results.comparisons if each.case == name for order in each.orders)
    return {
        "name": name,
        "prompt": next(each.prompt for each in results.cases if each.eval_name == name),
        "answers": {
            t.arm: replace(exhibit_of(Request.of(prompt="", max_tokens=0), t, reader), log=t.steps).content
            for t in worst
        },
        "judged": next((f"(A was {order.first}) {order.reasoning}" for order in orders), None),
        "failing": _failing(case, entry.benchmark),
    }


def _schema(files: Sequence[str], failing: Sequence[str]) -> JsonObject:
    improvement = object_schema(
        file={"type": "string", "enum": files},
        change={"type": "string"},
        assertions=list_schema({"type": "string", "enum": failing or [""]}),
    )
    return object_schema(why={"type": "string"}, improvements=list_schema(improvement))
