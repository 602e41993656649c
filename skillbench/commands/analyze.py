"""`report --analyze`: a model reads the unblinded results and the skill, and proposes improvements."""

import re
from dataclasses import replace
from pathlib import Path

from skillbench.commands.api import blocking, command
from skillbench.commands.report import report
from skillbench.commands.stored import needing_a_reply, skill_beside, workspace_of
from skillbench.core.arm import Arm
from skillbench.core.concurrency import gather
from skillbench.core.options import StoredOptions
from skillbench.loading.skills import read_skill
from skillbench.locales import ENGLISH
from skillbench.reports import sentences
from skillbench.reports.report import Report, ReportEntry
from skillbench.runtime.access import check_model
from skillbench.runtime.context import RunContext
from skillbench.scorers.exhibit import exhibit_of
from skillbench.scorers.structured import THINKING_TOKENS, Question, ReplySchema, one_of
from skillbench.stats.benchmark import Advice, AssertionSummary, Benchmark, CaseSummary
from skillbench_prompts import render
from skillbench_providers.catalog import Model
from skillbench_providers.types import Request

MAX_CASES = 12


class _Improvement(ReplySchema):
    file: str
    change: str
    assertions: list[str]


class _AssertionChange(ReplySchema):
    assertion: str
    problem: str
    wording: str


class _Analysis(ReplySchema):
    why: str
    improvements: list[_Improvement]
    assertion_changes: list[_AssertionChange] = []


@command(StoredOptions)
async def aanalyze(folders: list[Path], context: RunContext[StoredOptions]) -> Report:
    """Do what `report` does, and add to each benchmark the `advice` of the grader's model."""
    options = context.options
    model = context.model(options.grader)
    entries = [entry for folder in folders for entry in report(folder, lang=options.lang).entries]
    skills = [_skill_text(entry, options.skill) for entry in entries]
    context.graders.add(model)
    await check_model(model, context)
    client = context.advice_client(model, "review", workspace_of(entries[0].folder))

    async def with_advice(entry: ReportEntry, skill: str) -> ReportEntry:
        advice = await _question(entry, skill, model, context.locale.language).ask(
            replace(client, receipts=[])
        )
        return replace(entry, benchmark=entry.benchmark.model_copy(update={"advice": advice}))

    with needing_a_reply():
        entries = await gather(map(with_advice, entries, skills))
    context.observer.announced(sentences.spent(context.spend, context.locale))
    return Report(entries, context.locale)


analyze = blocking(aanalyze)


def _skill_text(entry: ReportEntry, skill: Path | None) -> str:
    """Return the skill as it was measured if the folder kept that, and otherwise as it is now."""
    measured = entry.results.system_prompts.get(entry.results.subject, "")
    if "</skill>" in measured and not skill:
        return measured
    return Arm("skill", read_skill(skill or skill_beside(entry.folder))).system_prompt()


def _question(entry: ReportEntry, skill: str, model: Model, language: str) -> Question[Advice]:
    """Build the request for advice on the weakest cases, and the reader that checks the reply."""
    benchmark = entry.benchmark
    weakest = sorted(benchmark.cases, key=lambda case: case.scores[benchmark.subject] or 0)[:MAX_CASES]
    failing = [name for case in weakest for name in _failing(case, benchmark)]
    every_assertion = [name for case in weakest for name in _assertions(case)]
    files = ["SKILL.md", *re.findall(r'^<reference path="(.*)">$', skill, re.MULTILINE)]

    def read(text: str) -> Advice:
        analysis = _Analysis.model_validate_json(text)
        for each in analysis.improvements:
            if each.file not in files or not each.assertions or not set(each.assertions) <= set(failing):
                raise ValueError("an improvement not tied to a file and to failing assertions")
        if not {each.assertion for each in analysis.assertion_changes} <= set(every_assertion):
            raise ValueError("a change to an assertion that it was not shown")
        return Advice(model=model.name, **analysis.model_dump())

    prompt = render(
        "analyze",
        skill=skill,
        old=entry.results.system_prompts.get(benchmark.baseline),
        finding=f"{sentences.headline(benchmark, ENGLISH)} {sentences.comparison(benchmark, ENGLISH)}",
        cases=[_evidence(case, entry, model) for case in weakest],
        language=language,
    )
    schema = _Analysis.json_schema(
        file=one_of(files),
        assertion=one_of(every_assertion or [""]),
        assertions={"items": {"type": "string", **one_of(failing or [""])}},
    )
    return Question(Request.of(prompt, json_schema=schema, max_tokens=2 * THINKING_TOKENS), read)


def _assertions(case: CaseSummary) -> dict[str, AssertionSummary]:
    """Return the assertions of a case, each under the name `case/id`."""
    return {f"{case.eval_name}/{each.id}": each for each in case.assertions}


def _failing(case: CaseSummary, benchmark: Benchmark) -> dict[str, AssertionSummary]:
    """Return the assertions of a case that failed with the skill."""
    return {name: each for name, each in _assertions(case).items() if each.arms[benchmark.subject].failed}


def _evidence(case: CaseSummary, entry: ReportEntry, reader: Model) -> dict[str, object]:
    """Gather what the model is shown of a case, with the worst answer of each arm."""
    results = entry.results
    name = case.eval_name
    record = next(each for each in results.cases if each.eval_name == name)
    task = Request.of(record.prompt, max_tokens=0)
    failing = _failing(case, entry.benchmark)
    worst = [
        min(results.of(arm, name), key=lambda trial: (trial.pass_rate is None, trial.pass_rate or 0))
        for arm in results.arms
    ]
    orders = (order for each in results.comparisons if each.case == name for order in each.orders)
    return {
        "name": name,
        "prompt": task.prompt,
        "answers": {trial.arm: exhibit_of(task, trial, reader).with_log().content for trial in worst},
        "judged": next((f"(A was {order.first}) {order.reasoning}" for order in orders), None),
        "failing": failing,
        "passing": {name: each for name, each in _assertions(case).items() if name not in failing},
        "references": record.grader_references,
    }
