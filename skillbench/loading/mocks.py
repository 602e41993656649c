"""Reads the mock tools and mock commands of a suite and of its cases."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from skillbench.core.skill import Skill
from skillbench.loading.findings import Findings
from skillbench.loading.formats.base import CaseEntry
from skillbench.loading.mocks_folder import load_mocks


def attach_mocks(
    entries: Sequence[CaseEntry], evals: Path, skill: Skill, findings: Findings
) -> list[CaseEntry]:
    """Give each case the suite's mocks, overridden by its own."""
    shared = load_mocks((evals if evals.is_dir() else evals.parent) / "mocks", findings)
    return [
        replace(each, case=replace(each.case, mocks=shared.overridden_by(each.case.mocks)))
        for each in entries
    ]
