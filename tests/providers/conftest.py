import importlib
import importlib.util
import socket

import pytest

from skillbench_providers.types import Endpoint
from tests.providers.subjects import ADAPTERS, Subject


@pytest.fixture
async def connect(server):
    """Builds an adapter that reaches the stand-in, and closes it after the test."""
    subjects = []

    def connect(name, **endpoint):
        if name == "litellm" and not importlib.util.find_spec("litellm"):
            pytest.skip("litellm is not installed")
        class_name, model = ADAPTERS[name]
        build = getattr(importlib.import_module(f"skillbench_providers.adapters.{name}"), class_name)
        subjects.append(Subject(name, build(Endpoint(**endpoint)), model))
        return subjects[-1]

    yield connect
    for subject in subjects:
        await subject.adapter.aclose()


@pytest.fixture
def subject(request, connect):
    return connect(request.param)


@pytest.fixture
def closed_url():
    """A port that is ours, and on which nothing listens."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}"
