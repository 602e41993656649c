"""Finds the commit that a skill's repository has checked out, and whether its tree is dirty."""

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path


def checked_out(skill: Path, workspaces: Sequence[Path]) -> tuple[str | None, bool | None]:
    """Return the commit and whether the tree is dirty, or None for both if the skill is in no repository.

    The tree is dirty if a tracked file differs anywhere, or if the skill has a file that is not tracked.
    Results do not count, since writing them would make every tree dirty.
    """
    try:
        root, commit = _git(skill, "rev-parse", "--show-toplevel", "HEAD").splitlines()
        status = ("status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=dirty")
        safe_options = _without_programs(skill)
        changes = _git(skill, *safe_options, *status, "--untracked-files=no")
        changes += _git(skill, *safe_options, *status, "--untracked-files=all", "--", ".")
    except (OSError, subprocess.CalledProcessError):
        return None, None
    changed = (Path(root, entry[3:]).resolve() for entry in changes.split("\0") if entry)
    results = [workspace.resolve() for workspace in workspaces]
    return commit, any(not any(map(path.is_relative_to, results)) for path in changed)


def _without_programs(folder: Path) -> list[str]:
    """Return the options that keep `git status` from running any program that the repository names."""
    names = _git(folder, "config", "--list", "--name-only", "-z").split("\0")
    settings = ["core.fsmonitor", *(name for name in names if name.startswith("filter."))]
    return [f"--config-env={name}=SKILLBENCH_EMPTY" for name in settings]


def _git(folder: Path, *arguments: str) -> str:
    environment = os.environ | {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "SKILLBENCH_EMPTY": ""}
    command = ["git", "-C", str(folder), *arguments]
    done = subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, check=True)
    return os.fsdecode(done.stdout)
