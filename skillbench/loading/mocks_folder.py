"""Reads a folder of mocks, in the layout of `claude plugin eval`."""

from pathlib import Path

from skillbench.core.mocks import NO_MOCKS, Mocks
from skillbench.loading.findings import Findings


def load_mocks(folder: Path, findings: Findings) -> Mocks:
    """Read the mocks in a folder, which need not exist."""
    return NO_MOCKS
