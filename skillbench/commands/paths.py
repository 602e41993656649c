"""Reads the path argument of a public function, which may be one path or several."""

import os
from collections.abc import Sequence
from pathlib import Path

from skillbench.core.errors import InputError, Problem

PathLike = str | os.PathLike[str]
Paths = PathLike | Sequence[PathLike]


def as_paths(paths: Paths) -> list[Path]:
    """Return one path or several as a list of `Path`."""
    return list(map(Path, as_strings(paths)))


def as_strings(paths: Paths) -> list[str]:
    """Return the paths exactly as they were written, or raise `InputError` if there are none."""
    given = [os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    if not given:
        raise InputError(Problem("No path is given.", "Name a folder."))
    return given
