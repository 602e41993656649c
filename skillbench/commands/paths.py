"""Paths, as callers give them."""

import os
from collections.abc import Sequence
from pathlib import Path

from skillbench.core.errors import InputError, Problem

PathLike = str | os.PathLike[str]
Paths = PathLike | Sequence[PathLike]


def as_paths(paths: Paths) -> list[Path]:
    return list(map(Path, spellings(paths)))


def spellings(paths: Paths) -> list[str]:
    given = [os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    if not given:
        raise InputError(Problem("No path is given.", "Name a folder."))
    return given
