"""Takes over the calls that the shards of a run made, with their bills."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from skillbench.core.errors import InputError, Problem
from skillbench.planning.plan import Plan, by_workspace
from skillbench.runtime.context import RunContext
from skillbench.workspace.iterations import Iteration, Workspace


async def merge_shards(shards: Sequence[Path], plans: Sequence[Plan], context: RunContext[Any]) -> None:
    sources = [found for shard in shards for found in _iterations_in(shard, plans)]
    await context.open(plans)
    for source, group in sources:
        target = context.iterations[group[0].workspace]
        accounts = {source.account_name(plan.model): target.account_name(plan.model) for plan in group}
        journal = context.journals.of(target.workspace)
        target.workspace.adopt(source, journal, target.marker.epochs, accounts)
        for plan in group:
            context.account(plan).token_limits = target.workspace.token_limits(journal)
        if source.workspace.trials.is_dir():
            shutil.copytree(
                source.workspace.trials, target.workspace.trials, symlinks=True, dirs_exist_ok=True
            )


def iterations_to_merge(shards: Sequence[Path], plans: Sequence[Plan]) -> dict[Path, list[Iteration]]:
    """List the iterations that a merge would take over, for each workspace of the plans."""
    found: dict[Path, list[Iteration]] = {}
    for shard in shards:
        for source, group in _iterations_in(shard, plans):
            found.setdefault(group[0].workspace, []).append(source)
    return found


def _iterations_in(shard: Path, plans: Sequence[Plan]) -> list[tuple[Iteration, list[Plan]]]:
    """Pair the shard's latest iteration for each skill with that skill's plans."""
    found = []
    for folder, group in by_workspace(plans).items():
        workspace = _counterpart(shard, folder, group[0].options.workspace)
        if workspace.journal_path.exists() and (iterations := workspace.iterations()):
            found.append((iterations[-1], group))
    if not found:
        mend = "Give the shard's --workspace, hidden files included."
        raise InputError(Problem("It holds no journal for these skills.", mend, shard))
    return found


def _counterpart(shard: Path, workspace: Path, root: Path | None) -> Workspace:
    """Find where a shard keeps what this command keeps in `workspace`."""
    if root:
        return Workspace(shard / workspace.relative_to(root))
    by_skill = shard / workspace.name.removesuffix("-workspace")
    return Workspace(by_skill if by_skill.is_dir() else shard)
