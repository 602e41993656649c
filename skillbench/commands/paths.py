"""Paths, as callers give them."""

import os
from collections.abc import Sequence
from pathlib import Path

from skillbench.errors import InputError, Problem

PathLike = str | os.PathLike[str]
Paths = PathLike | Sequence[PathLike]


def as_paths(paths: Paths) -> list[Path]:
    given = [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(path) for path in paths]
    if not given:
        raise InputError(Problem("No path is given.", "Name a folder."))
    return given
