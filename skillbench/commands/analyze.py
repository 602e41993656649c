"""`report --analyze`: a model reads the unblinded results and the skill, and proposes improvements."""

from dataclasses import replace
from pathlib import Path

from skillbench.advisers.explaining import explain
from skillbench.commands.calling import blocking, taking
from skillbench.commands.report import report
from skillbench.commands.stored import needing_a_reply, skill_beside
from skillbench.inputs.skill_folder import read_skill
from skillbench.options import StoredOptions
from skillbench.pipeline.session import Session
from skillbench.reports import sentences
from skillbench.reports.report import Entry, Report
from skillbench.runner.arm import Arm
from skillbench.settings import Settings
from skillbench.together import together


@taking(StoredOptions)
async def aanalyze(folders: list[Path], settings: Settings[StoredOptions]) -> Report:
    """Like `report`, with `advice` on each benchmark from the grader's model. No figure comes from it."""
    options, model = settings.options, settings.model(settings.options.grader)
    reports = [report(folder, lang=options.lang) for folder in folders]
    entries = [entry for each in reports for entry in each.entries]
    skills = [_skill_text(entry, options.skill) for entry in entries]
    words = settings.words
    async with Session(options, graders=[model]) as session:
        tab = (await session.errand(model, entries[0].folder)).tab(model, "review")

        async def advised(entry: Entry, skill: str) -> Entry:
            advice = await explain(entry, skill, tab, words.language)
            return replace(entry, benchmark=entry.benchmark.model_copy(update={"advice": advice}))

        with needing_a_reply():
            entries = await together(map(advised, entries, skills))
    options.observer.announced(sentences.spent(session.board.spend, words))
    return Report(entries, words)


analyze = blocking(aanalyze)


def _skill_text(entry: Entry, skill: Path | None) -> str:
    """As it was measured, where the folder kept that."""
    measured = entry.results.system_prompts.get(entry.results.subject, "")
    if "</skill>" in measured and not skill:
        return measured
    return Arm("skill", read_skill(skill or skill_beside(entry.folder))).system_prompt()
