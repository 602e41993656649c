"""Finds files by name. A reading lists each folder once, however many formats look into it."""

import fnmatch
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from skillbench.loading.reading import once


def paths_named(folder: Path, homes: Iterable[str], patterns: Iterable[str]) -> list[Path]:
    """Return what matches some patterns in some subfolders, in the order of both. `.` is the folder."""
    patterns = list(patterns)
    found = []
    for home in homes:
        if names := _names_in(f"{folder}/{home}"):
            found += [folder / home / name for each in patterns for name in fnmatch.filter(names, each)]
    return found


def _names_in(folder: str) -> list[str]:
    def names() -> list[str]:
        with suppress(OSError):
            return sorted(os.listdir(folder))  # noqa: PTH208 (making a Path costs more than the listing)
        return []

    return once(("names", folder), names)
