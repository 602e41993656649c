"""Cases from bare tasks, for a skill that has no evals."""

import os
import re
from pathlib import Path

from skillbench.core.case import Case
from skillbench.core.errors import InputError, Problem
from skillbench.loading import limits
from skillbench.loading.documents import read_bytes, require_text
from skillbench.loading.names import Namer, slugify

SUFFIXES = (".md", ".txt")
LOOKS_LIKE_A_PATH = re.compile(r"\S+\.(md|txt)|\.{0,2}[\w-]+[/\\]\S*|\.{1,2}[/\\]\S*")


def task_path(task: str | os.PathLike[str]) -> Path | None:
    return Path(task) if os.path.exists(task) else None  # noqa: PTH110 (Path.exists raises on a long text)


def read_tasks(task: str | os.PathLike[str]) -> tuple[Case, ...]:
    """From the task's own text, a file, or a folder of files."""
    if not (path := task_path(task)):
        if not isinstance(task, str) or not task.strip() or LOOKS_LIKE_A_PATH.fullmatch(task):
            raise InputError(
                Problem(f"There is no file or folder {str(task)!r}.", "Check the path.", place="--task")
            )
        return (Case(1, "task", task.strip()),)
    files = [path]
    if path.is_dir():
        files = sorted(
            f for f in path.iterdir() if f.suffix.lower() in SUFFIXES and f.stem.lower() != "readme"
        )
    prompts = {file: require_text(read_bytes(file, limits.EVALS_BYTES), file).strip() for file in files}
    if empty := [file for file, prompt in prompts.items() if not prompt] or ([] if files else [path]):
        raise InputError(Problem("There is no task here.", "Write one in a .md or .txt file.", empty[0]))
    slugs = Namer()
    return tuple(
        Case(number, slugs.make(slugify(file.stem) or str(number)), prompt)
        for number, (file, prompt) in enumerate(prompts.items(), 1)
    )
