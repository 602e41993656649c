"""Runs a search, and turns it into the result of `optimize`."""

from pathlib import Path

from skillbench.commands.optimize import report
from skillbench.commands.optimize.loop import Round, Search
from skillbench.commands.optimize.split import Split
from skillbench.commands.optimize.writer import SearchWriter
from skillbench.core.options import SearchOptions
from skillbench.loading.editing.skill_text import diff
from skillbench.runtime.context import RunContext
from skillbench.runtime.outcome import CommandResult
from skillbench.runtime.writing import write_document
from skillbench.stats.lift import Lift, lift
from skillbench.workspace.iterations import Iteration


class Optimized(CommandResult):
    """What `optimize_body` and `optimize_description` return."""

    changed: bool
    """Whether a candidate beat the original."""
    skill: Path
    applied: bool
    diff: str
    gain: Lift | None
    """The lift over the original, on new answers to the held-out cases."""
    split: Split
    ending: str
    rounds: tuple[Round, ...]


async def run_search(
    search: Search, writer: SearchWriter, study: Iteration, context: RunContext[SearchOptions]
) -> Optimized:
    """Run a search, save a copy of the best skill, and apply it if the user asked for that."""
    await search.run()
    writer.save_state(search)
    gain = lift(search.final) if search.final else None
    complete = search.ending != "stopped" and not (gain and gain.verdict == "incomplete")
    # The held-out cases do not pick the winner, but the original is kept if they show that the winner hurts.
    best = search.original if gain and gain.verdict == "hurts" else search.best
    changed = best is not search.original
    copy = writer.copy(best, study.folder / "result" / search.original.folder.name)
    applied = context.options.apply and changed and complete and writer.apply(best)
    if complete or not search.can_go_on:
        study.finish()

    if applied:
        delivery = "applied"
    elif not context.options.apply:
        delivery = "copy"
    elif complete:
        delivery = "edited_meanwhile"
    else:
        delivery = "unfinished"
    result = search.original.folder if applied else copy
    change = diff(search.original, best)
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
        sections=report.of_search(search, gain, change, result, delivery, context.locale),
    )
    return write_document(optimized, study.folder, "report")
