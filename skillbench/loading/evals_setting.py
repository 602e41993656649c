"""The `evals` setting, a pattern that says where each skill's evals are."""

import re
import tomllib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path, PurePosixPath

from skillbench.core.errors import InputError, Problem
from skillbench.loading import limits
from skillbench.loading.documents import as_text, read_bytes
from skillbench.loading.project import SETTINGS_FILE, local_path

EXAMPLE = 'Write a path from the folder of this file, such as evals = "testing/{skill}/evals".'


def pattern_in(folder: Path) -> str | None:
    """Return the pattern in a folder's settings file, if it has one."""
    file = folder / SETTINGS_FILE
    pattern = None
    with suppress(InputError, OSError, tomllib.TOMLDecodeError, RecursionError):  # `settings` reports these.
        pattern = tomllib.loads(as_text(read_bytes(file, limits.MB)) or "").get("evals")
    if pattern is None or _is_valid(pattern):
        return pattern
    raise InputError(Problem(f"{pattern!r} is not a pattern inside the project.", EXAMPLE, file, "evals"))


def places_for(pattern: str, folder: Path, names: Iterable[str]) -> list[Path]:
    """Return the paths that a pattern stands for, for a skill that has some names."""
    safe = (name for name in names if re.fullmatch(r"\w[^/\\]{0,200}", name))
    return [folder / local_path(pattern.replace("{skill}", name)) for name in safe]


def _is_valid(pattern: object) -> bool:
    if not isinstance(pattern, str) or re.search(r"[{}:*]", pattern.replace("{skill}", "")):
        return False
    path = PurePosixPath(pattern.replace("\\", "/"))
    return bool(path.parts) and not path.is_absolute() and ".." not in path.parts
