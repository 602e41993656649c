"""Makes cases from bare tasks, for a skill that has no evals."""

import os
import re
from pathlib import Path

from skillbench.core.case import Case
from skillbench.core.encoding import legible
from skillbench.core.errors import InputError, Problem
from skillbench.loading import limits
from skillbench.loading.documents import read_bytes, require_text
from skillbench.loading.names import Namer, slugify
from skillbench.loading.project import portable_name

SUFFIXES = (".md", ".txt")
LOOKS_LIKE_A_PATH = re.compile(r"\S+\.(md|txt)|\.{0,2}[\w-]+[/\\]\S*|\.{1,2}[/\\]\S*")


def task_path(task: str | os.PathLike[str]) -> Path | None:
    """Return the file or folder that `--task` names, or None if it is the task's own text."""
    return Path(task) if os.path.exists(task) else None  # noqa: PTH110 (Path.exists raises on a long text)


def read_tasks(task: str | os.PathLike[str]) -> tuple[Case, ...]:
    """Make one case from a task's text or file, or one from each file in a folder."""
    if not (path := task_path(task)):
        if not isinstance(task, str) or not task.strip() or LOOKS_LIKE_A_PATH.fullmatch(task):
            raise InputError(
                Problem(f"There is no file or folder {str(task)!r}.", "Check the path.", place="--task")
            )
        return (Case(1, "task", legible(task).strip()),)
    files = sorted(filter(_is_task_file, path.iterdir())) if path.is_dir() else [path]
    if not files:
        raise InputError(Problem("There is no task here.", "Write one in a .md or .txt file.", path))
    slugs = Namer()
    cases = []
    for number, file in enumerate(files, 1):
        prompt = require_text(read_bytes(file, limits.EVALS_BYTES), file).strip()
        if not prompt:
            raise InputError(Problem("There is no task here.", "Write one, or remove the file.", file))
        slug = slugs.make(slugify(portable_name(Path(file.stem))) or str(number))
        cases.append(Case(number, slug, prompt))
    return tuple(cases)


def _is_task_file(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES and path.stem.lower() != "readme"
