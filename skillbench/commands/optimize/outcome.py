"""Runs a search, and hands over its result."""

from pathlib import Path

from skillbench.commands.optimize import report
from skillbench.commands.optimize.loop import Round, Search
from skillbench.commands.optimize.records import Records
from skillbench.commands.optimize.split import Split
from skillbench.core.options import SearchOptions
from skillbench.loading.editing.skill_text import diff
from skillbench.runtime.context import RunContext
from skillbench.runtime.outcome import CommandResult
from skillbench.runtime.writing import write_document
from skillbench.stats.lift import Lift, lift
from skillbench.workspace.iterations import Iteration


class Optimized(CommandResult):
    changed: bool
    """Whether a candidate beat the original."""
    skill: Path
    applied: bool
    diff: str
    gain: Lift | None
    """Over the original, on cases and draws that took no part in the search."""
    split: Split
    ending: str
    rounds: tuple[Round, ...]


async def conclude(
    search: Search, records: Records, study: Iteration, context: RunContext[SearchOptions]
) -> Optimized:
    """Run a search, save a copy of the best skill, and apply it if the user asked for that."""
    await search.run()
    records.state(search)
    gain = lift(search.final) if search.final else None
    complete = search.ending != "stopped" and not (gain and gain.verdict == "incomplete")
    # The held-out cases choose nothing, but a result that they show to be harmful is not handed over.
    best = search.original if gain and gain.verdict == "hurts" else search.best
    changed = best is not search.original
    copy = records.copy(best, study.folder / "result" / search.original.folder.name)
    applied = context.options.apply and changed and complete and records.apply(best)
    if complete or not search.can_go_on:
        study.finish()

    if applied:
        fate = "applied"
    elif not context.options.apply:
        fate = "copy"
    else:
        fate = "edited_meanwhile" if complete else "unfinished"
    result = search.original.folder if applied else copy
    change = diff(search.original.text, best.text)
    optimized = Optimized(
        changed=changed,
        skill=result,
        applied=applied,
        diff=change,
        gain=gain,
        split=search.split,
        ending=search.ending,
        rounds=tuple(search.rounds),
        complete=complete,
        spend=context.spend,
        locale=context.locale,
        sections=report.of_search(search, gain, change, result, fate, context.locale),
    )
    return write_document(optimized, study.folder, "report")
