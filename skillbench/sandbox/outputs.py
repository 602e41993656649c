"""Keeps the files that a model saves in another product's folder for results, such as /tmp/outputs."""

import filecmp
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from skillbench.sandbox.scratch import TMP_FILES, temporary_folder
from skillbench.sandbox.tree import erase, walk

OUTPUTS = "outputs"
"""The subfolder of a trial's folder that receives whatever is saved in any of the `OUTPUT_FOLDERS`."""
OUTPUT_FOLDERS = (
    *("/outputs", "/output", "/tmp/outputs", "/tmp/output", "/mnt/user-data/outputs", "/mnt/outputs"),
    *("/mnt/data", "/workspace/outputs", "/app/outputs", "/home/user/outputs", "/home/claude/outputs"),
)
MENTION = re.compile(rf"(?<![\w./~}}<>-])({'|'.join(OUTPUT_FOLDERS)})(?![\w-]|\.\w)")
TMP_MENTION = re.compile(r"/tmp\b(?!/outputs?\b)")


def named_output_folders(text: str) -> list[str]:
    """List the output folders that a text mentions."""
    return sorted(set(MENTION.findall(text)))


def in_trial_folder(path: str) -> str:
    """Turn a path or a glob in an output folder into one relative to the trial's. Others stay the same."""
    for folder in OUTPUT_FOLDERS:
        if PurePosixPath(path).is_relative_to(folder):
            return str(OUTPUTS / PurePosixPath(path).relative_to(folder))
    return path


@contextmanager
def output_folder(folder: Path) -> Iterator[Path]:
    """Yield the folder to mount at each of the `OUTPUT_FOLDERS` during one command.

    Until something has been saved, this is a temporary folder. So a trial finds no `outputs` in its own
    folder unless it made one.
    """
    if _is_real_folder(folder / OUTPUTS):
        yield folder / OUTPUTS
        return
    with temporary_folder() as empty:
        yield empty


def keep_outputs(outputs: Path, folder: Path) -> None:
    """Move what a command saved in the empty folder that `output_folder` gave into the trial's folder."""
    if any(outputs.iterdir()):
        _merge(outputs, folder / OUTPUTS)


def results_in_tmp(folder: Path, text: str) -> list[str]:
    """Name the files in /tmp that a text points to, unless the outputs already hold them as they are."""
    if not (_is_real_folder(folder / TMP_FILES) and TMP_MENTION.search(text)):
        return []
    names = [entry.name for entry in walk(folder / TMP_FILES) if entry.is_file and "/" not in entry.name]
    named = [name for name in names if re.search(rf"(?<![\w.-]){re.escape(name)}(?![\w-]|\.\w)", text)]
    _, changed, new = filecmp.cmpfiles(folder / TMP_FILES, folder / OUTPUTS, named, shallow=False)
    return changed + new


def copy_to_outputs(folder: Path, names: Iterable[str]) -> None:
    """Copy some of the files that a trial saved in /tmp into its outputs."""
    with temporary_folder() as copies:
        for name in names:
            shutil.copy(folder / TMP_FILES / name, copies)
        keep_outputs(copies, folder)


def _merge(source: Path, target: Path) -> None:
    """Move a file or a folder over another. No link is followed, since it would point elsewhere here."""
    if _is_real_folder(source) and _is_real_folder(target):
        for child in list(source.iterdir()):
            _merge(child, target / child.name)
        return
    if _is_real_folder(target):
        erase(target)
    target.unlink(missing_ok=True)
    shutil.move(source, target)


def _is_real_folder(path: Path) -> bool:
    return not path.is_symlink() and path.is_dir()
