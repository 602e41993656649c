import gc
import os
import re
import signal

import certifi
import pytest

from skillbench_providers import batch, retry
from tests.in_process import skip_http
from tests.standin import StandIn
from tests.world import World

FOREIGN = re.compile(
    r"ANTHROPIC_|OPENAI_|GOOGLE_|GEMINI_|OLLAMA_|LITELLM_|SKILLBENCH_|CLAUDE|CODEX_|GITHUB_|.*_API_KEY|.*_PROXY",
    re.IGNORECASE,
)


def pytest_configure():
    # The SDKs define so many objects that, at its usual pace, the collector takes a fifth of the time.
    gc.set_threshold(100_000)


@pytest.fixture(autouse=True, scope="session")
def one_certificate(tmp_path_factory):
    """Each new client of an SDK reads every trusted certificate, which takes longer than most tests."""
    bundle = tmp_path_factory.mktemp("tls") / "bundle.pem"
    first, end, _ = certifi.contents().partition("-----END CERTIFICATE-----\n")
    bundle.write_text(first + end, encoding="ascii")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SSL_CERT_FILE", str(bundle))
        yield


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
def world(server, tmp_path, monkeypatch, request):
    """Claude's live calls reach the stand-in without HTTP, unless the test is marked `wire`."""
    monkeypatch.chdir(tmp_path)
    if not request.node.get_closest_marker("wire"):
        skip_http(server, monkeypatch)
    return World(server, tmp_path)
