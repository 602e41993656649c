"""`report --analyze`: a model reads the unblinded results and the skill, and proposes improvements."""

from dataclasses import replace
from pathlib import Path

from skillbench.advisers.explaining import explain
from skillbench.commands.calling import blocking, taking
from skillbench.commands.report import report
from skillbench.commands.stored import needing_a_reply, skill_beside
from skillbench.core.arm import Arm
from skillbench.core.concurrency import gather
from skillbench.core.options import StoredOptions
from skillbench.loading.settings import Settings
from skillbench.loading.skills import read_skill
from skillbench.pipeline.session import Session
from skillbench.reports import sentences
from skillbench.reports.report import Report, ReportEntry


@taking(StoredOptions)
async def aanalyze(folders: list[Path], settings: Settings[StoredOptions]) -> Report:
    """Like `report`, with `advice` on each benchmark from the grader's model. No figure comes from it."""
    options, model = settings.options, settings.model(settings.options.grader)
    reports = [report(folder, lang=options.lang) for folder in folders]
    entries = [entry for each in reports for entry in each.entries]
    skills = [_skill_text(entry, options.skill) for entry in entries]
    locale = settings.locale
    async with Session(options, graders=[model]) as session:
        tab = (await session.errand(model, entries[0].folder)).tab(model, "review")

        async def advised(entry: ReportEntry, skill: str) -> ReportEntry:
            advice = await explain(entry, skill, tab, locale.language)
            return replace(entry, benchmark=entry.benchmark.model_copy(update={"advice": advice}))

        with needing_a_reply():
            entries = await gather(map(advised, entries, skills))
    options.observer.announced(sentences.spent(session.board.spend, locale))
    return Report(entries, locale)


analyze = blocking(aanalyze)


def _skill_text(entry: ReportEntry, skill: Path | None) -> str:
    """As it was measured, where the folder kept that."""
    measured = entry.results.system_prompts.get(entry.results.subject, "")
    if "</skill>" in measured and not skill:
        return measured
    return Arm("skill", read_skill(skill or skill_beside(entry.folder))).system_prompt()
