import os
import shutil
import sys

import pytest

from skillbench.sandbox import shell
from skillbench.sandbox.bubblewrap import Bubblewrap


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "trial").mkdir()
    return tmp_path / "trial"


@pytest.fixture
def sandbox(monkeypatch):
    """The real bubblewrap. In CI on Linux it must be there, or these tests would vanish unnoticed."""
    if not (program := shutil.which("bwrap")):
        give_up = pytest.fail if os.environ.get("CI") and sys.platform == "linux" else pytest.skip
        give_up("bubblewrap is not installed")
    monkeypatch.setattr(shell, "POLL_SECONDS", 0.02)
    return Bubblewrap(program)


@pytest.fixture
def run(sandbox, folder):
    async def run(command, skill=None, network=False):
        return await sandbox.run(command, folder, skill=skill, network=network)

    return run
