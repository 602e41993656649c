import os
import re
import signal

import pytest

from skillbench_providers import batch, retry
from tests.standin import StandIn
from tests.world import World

FOREIGN = re.compile(
    r"ANTHROPIC_|OPENAI_|GOOGLE_|GEMINI_|OLLAMA_|LITELLM_|SKILLBENCH_|CLAUDE|CODEX_|GITHUB_|.*_API_KEY|.*_PROXY",
    re.IGNORECASE,
)


@pytest.fixture(autouse=True, scope="session")
def interruptible():
    """A background job starts with SIGINT ignored. Its children would inherit that, but not a handler."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch):
    """No test can reach a real key or endpoint."""
    for name in filter(FOREIGN.match, list(os.environ)):
        monkeypatch.delenv(name)


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(retry, "FIRST_WAIT_SECONDS", 0.002)
    monkeypatch.setattr(batch, "GATHER_SECONDS", 0.05)


@pytest.fixture
def server(clean_environment, monkeypatch):
    with StandIn() as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def world(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return World(server, tmp_path)
