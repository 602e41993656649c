"""Finds the mocks of a suite and of its cases."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from skillbench.core.mocks import NO_MOCKS, Mocks
from skillbench.core.skill import Skill
from skillbench.loading.findings import Findings
from skillbench.loading.formats.base import CaseEntry
from skillbench.loading.mocks_folder import load_mocks
from skillbench.loading.project import portable_name, real

MOCKS = "mocks"


def mocks_folder(evals: Path, skill: Skill) -> Path:
    """Return where a suite's mocks lie: beside its evals, but never among the skill's own files."""
    home = evals if evals.is_dir() else evals.parent
    return home / "evals" / MOCKS if real(home) == skill.folder else home / MOCKS


def attach_mocks(
    entries: Sequence[CaseEntry], evals: Path, skill: Skill, findings: Findings
) -> list[CaseEntry]:
    """Give each case the suite's mocks, overridden by those in a folder that has the case's name or id."""
    folder = mocks_folder(evals, skill)
    shared = _load_unseen(folder, skill, findings)
    own_folders = {portable_name(Path(path.parent.name)): path for path in folder.parent.glob(f"*/{MOCKS}")}
    attached = []
    for entry in entries:
        case = entry.case
        mocks = shared
        for name in dict.fromkeys([str(case.id), case.slug]):
            if name in own_folders:
                mocks = mocks.overridden_by(_load_unseen(own_folders[name], skill, findings))
        attached.append(replace(entry, case=replace(case, mocks=mocks.overridden_by(case.mocks))))
    # A format that brings each case's mocks may name the folders in its own way.
    if all(entry.case.mocks == NO_MOCKS for entry in entries):
        used = {name for entry in entries for name in (str(entry.case.id), entry.case.slug)}
        for name in sorted(own_folders.keys() - used):
            if load_mocks(own_folders[name], Findings()) != NO_MOCKS:
                here = replace(findings, file=own_folders[name], place="")
                here.warn(
                    f"No case has the id or name {name!r}, so these mocks are not used.", "Rename the folder."
                )
    return attached


def _load_unseen(folder: Path, skill: Skill, findings: Findings) -> Mocks:
    """Load mocks, unless the skill's arm could read them as part of the skill."""
    mocks = load_mocks(folder, findings)
    is_sent = any((skill.folder / name).is_relative_to(real(folder)) for name in skill.files)
    if is_sent and mocks != NO_MOCKS:
        here = replace(findings, file=folder, place="")
        here.error("These mocks would be sent as part of the skill.", "Move them and the evals to evals/.")
    return mocks
