"""`check` is free, and stops a run only on proof."""

import pytest

from skillbench_providers.errors import Denied
from tests.providers.subjects import every, every_but, only
from tests.standin import Fault

looks_up = every_but("litellm")


@looks_up
async def test_check_is_one_free_request(subject, server):
    await subject.check()
    assert (len(server.requests), server.calls) == (1, [])


@only("anthropic", "google", "ollama")
async def test_check_returns_the_context_window(subject, server):
    server.context_window = 123_456
    assert await subject.check() == 123_456


@pytest.mark.parametrize("name", ["anthropic", "openai", "chat", "google", "ollama"])
async def test_a_wrong_key_is_denied(connect, name):
    with pytest.raises(Denied):
        await connect(name, api_key="wrong").check()


@pytest.mark.parametrize("name", ["anthropic", "openai", "google", "litellm"])
async def test_a_missing_key_is_denied_without_a_request(connect, server, monkeypatch, name):
    for variable in ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY"):
        monkeypatch.delenv(variable)
    subject = connect(name)
    with pytest.raises(Denied, match=r"set \w+_API_KEY"):
        await subject.check()
    assert isinstance(await subject.failure(), Denied)
    assert server.requests == []


@looks_up
async def test_an_unknown_model_is_denied(subject, server):
    server.unknown_models = {subject.model}
    with pytest.raises(Denied, match=subject.model):
        await subject.check()


@only("anthropic")
async def test_a_retired_model_is_denied(subject, server):
    server.retired_models = {subject.model}
    with pytest.raises(Denied, match="retired"):
        await subject.check()


@every
async def test_a_restricted_key_or_an_outage_proves_nothing(subject, server):
    for kind in ("forbidden", "server_error", "throttled"):
        server.look_up_fault = Fault(kind)
        assert await subject.check() is None


@pytest.mark.parametrize("name", ["anthropic", "openai", "chat", "google", "ollama"])
async def test_a_gateway_without_the_route_proves_nothing(connect, server, name):
    assert await connect(name, base_url=f"{server.url}/gateway").check() is None


@pytest.mark.parametrize("name", ["anthropic", "openai", "chat", "google"])
async def test_an_unreachable_host_proves_nothing(connect, closed_url, name):
    assert await connect(name, base_url=closed_url).check() is None


@only("anthropic")
async def test_a_deprecated_model_is_denied_only_to_an_account_that_cannot_use_it(subject, server):
    server.deprecated_models = {subject.model}
    assert await subject.check()
    server.closed_models = {subject.model}
    with pytest.raises(Denied, match="is deprecated"):
        await subject.check()
    assert server.calls == []


@looks_up
async def test_a_model_that_is_not_found_is_said_to_be_misnamed_or_retired(subject, server):
    server.unknown_models = {subject.model}
    assert "deprecated or retired" in str(await subject.failure())
