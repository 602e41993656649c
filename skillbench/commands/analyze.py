"""`report --analyze`: a model reads the unblinded results and the skill, and proposes improvements."""

import re
from dataclasses import replace
from pathlib import Path

from skillbench.analysis.benchmark import Advice, CaseSummary, Improvement
from skillbench.commands.calling import blocking, taking
from skillbench.commands.report import report
from skillbench.commands.stored import needing_a_reply, skill_beside
from skillbench.inputs.skill_folder import read_skill
from skillbench.judge.asking import THINKING_TOKENS, Form, ask, list_schema, object_schema
from skillbench.options import StoredOptions
from skillbench.pipeline.session import Session
from skillbench.reports import sentences
from skillbench.reports.report import Entry, Report
from skillbench.runner.arm import Arm
from skillbench.settings import Settings
from skillbench.together import together
from skillbench.words import ENGLISH
from skillbench_prompts import render
from skillbench_providers.caller import Tab
from skillbench_providers.types import Request

MOST_CASES = 12


class _Reply(Form):
    why: str
    improvements: list[Improvement]


@taking(StoredOptions)
async def aanalyze(folders: list[Path], settings: Settings[StoredOptions]) -> Report:
    """Like `report`, with `advice` on each benchmark from the grader's model. No figure comes from it."""
    options, model = settings.options, settings.model(settings.options.grader)
    reports = [report(folder, lang=options.lang) for folder in folders]
    entries = [entry for each in reports for entry in each.entries]
    skills = [_skill_text(entry, options.skill) for entry in entries]
    async with Session(options, graders=[model]) as session:
        tab = (await session.errand(model, entries[0].folder)).tab(model, "review")
        with needing_a_reply():
            advised = await together(
                _advised(*each, tab, settings.words.language) for each in zip(entries, skills, strict=True)
            )
    spend = session.board.spend
    options.observer.announced(
        settings.words(
            "terminal.spent",
            usd=settings.words.usd(spend.billed_usd),
            stages=sentences.stages(spend, settings.words),
        )
    )
    return Report(advised, settings.words)


analyze = blocking(aanalyze)


def _skill_text(entry: Entry, skill: Path | None) -> str:
    """As it was measured, where the folder kept that."""
    measured = entry.results.system_prompts.get(entry.results.subject, "")
    if "</skill>" in measured and not skill:
        return measured
    return Arm("skill", read_skill(skill or skill_beside(entry.folder))).system_prompt()


async def _advised(entry: Entry, skill: str, tab: Tab, language: str) -> Entry:
    benchmark, results = entry.benchmark, entry.results
    prompts = {case.eval_name: case.prompt for case in results.cases}
    judged = {each.case: each.orders[0] for each in results.comparisons if each.orders}
    failing = {
        f"{case.eval_name}/{a.id}": a
        for case in benchmark.cases
        for a in case.assertions
        if a.arms[benchmark.subject].failed
    }
    files = ["SKILL.md", *re.findall(r'^<reference path="(.*)">$', skill, re.MULTILINE)]

    def shown(case: CaseSummary) -> dict[str, object]:
        name, order = case.eval_name, judged.get(case.eval_name)
        worst = {
            arm: min(results.of(arm, name), key=lambda t: (t.pass_rate is None, t.pass_rate or 0))
            for arm in results.arms
        }
        return {
            "name": name,
            "prompt": prompts[name],
            "answers": {arm: trial.answer or "" for arm, trial in worst.items()},
            "judged": order and f"(A was {order.first}) {order.reasoning}",
            "failing": {key: assertion for key, assertion in failing.items() if key.startswith(f"{name}/")},
        }

    def read(text: str) -> Advice:
        reply = _Reply.model_validate_json(text)
        if any(
            each.file not in files or not each.assertions or set(each.assertions) - failing.keys()
            for each in reply.improvements
        ):
            raise ValueError("an improvement not tied to a file and to failing assertions")
        return Advice(model=tab.model.name, why=reply.why, improvements=tuple(reply.improvements))

    weakest = sorted(benchmark.cases, key=lambda case: case.scores[benchmark.subject] or 0)[:MOST_CASES]
    finding = f"{sentences.headline(benchmark, ENGLISH)} {sentences.comparison(benchmark, ENGLISH)}"
    names = {"type": "string"} | ({"enum": list(failing)} if 0 < len(failing) <= 200 else {})
    improvement = object_schema(
        file={"type": "string", "enum": files}, change={"type": "string"}, assertions=list_schema(names)
    )
    request = Request(
        prompt=render(
            "analyze", skill=skill, finding=finding, cases=list(map(shown, weakest)), language=language
        ),
        json_schema=object_schema(
            why={"type": "string"}, improvements=list_schema(improvement, None if failing else 0)
        ),
        max_tokens=2 * THINKING_TOKENS,
    )
    return replace(entry, benchmark=benchmark.model_copy(update={"advice": await ask(tab, request, read)}))
