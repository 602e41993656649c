"""Runs a search, and hands over its result."""

from pathlib import Path

from skillbench.loading.editing.skill_text import diff
from skillbench.optimize import reporting
from skillbench.optimize.loop import Round, Search
from skillbench.optimize.records import Records
from skillbench.optimize.split import Split
from skillbench.pipeline.publishing import CommandResult, write_conclusion
from skillbench.pipeline.session import Session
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
    search: Search, records: Records, study: Iteration, session: Session, *, apply: bool
) -> Optimized:
    await search.run()
    records.state(search)
    gain = lift(search.final) if search.final else None
    complete = search.ending != "stopped" and not (gain and gain.verdict == "incomplete")
    # The held-out cases choose nothing, but a result that they show to be harmful is not handed over.
    best = search.original if gain and gain.verdict == "hurts" else search.best
    changed = best is not search.original
    copy = records.copy(best, study.folder / "result" / search.original.folder.name)
    applied = apply and changed and complete and records.apply(best)
    if complete or not search.can_go_on:
        study.finish()
    result, change = search.original.folder if applied else copy, diff(search.original.text, best.text)
    fate = "applied" if applied else "copy" if not apply else "edited_meanwhile" if complete else "unfinished"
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
        spend=session.board.spend,
        sections=reporting.of_search(search, gain, change, result, fate, records.locale),
    )
    return write_conclusion(optimized, study.folder, "report", records.locale)
