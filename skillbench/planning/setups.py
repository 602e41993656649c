"""Stores and finds the folders that the set-ups of cases make."""

from pathlib import Path

from skillbench.core.case import Case
from skillbench.planning.plan import Plan
from skillbench.sandbox.scratch import lay_out, temporary_folder
from skillbench.sandbox.setup import run_setup
from skillbench.solvers.checkpoints import store_copy
from skillbench.workspace.iterations import Workspace
from skillbench_providers.client import Account


async def store_setup(case: Case, plan: Plan) -> str:
    """Run a case's set-up, store its folder, and return the name of that. Raise `SetupFailed` if it fails."""
    assert plan.sandbox, "a case with a set-up is skipped where there is no sandbox"
    with temporary_folder() as folder:
        lay_out(folder, case.file_contents)
        await run_setup(case.setup, folder, plan.sandbox, network=plan.options.network)
        return await store_copy(folder, Workspace(plan.workspace).trials)


def prepared_folders(plan: Plan, account: Account) -> dict[str, Path]:
    """Find the folders that the set-ups of earlier commands made."""
    store = Workspace(plan.workspace).trials
    names = {case.slug: account.note(plan.setup_key(case)) for case in plan.cases if case.setup}
    return {slug: store / name for slug, name in names.items() if name and (store / name).is_dir()}
