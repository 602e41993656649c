"""Other tests trust the stand-in's bill and limits, so those are checked here, over plain HTTP."""

import asyncio

import httpx
import pytest

from tests.standin import Say, StandIn


def message(model="claude-sonnet-4-6", cached_tokens=12_304):
    system = {"type": "text", "text": "word" * cached_tokens, "cache_control": {"type": "ephemeral"}}
    prompt = {"role": "user", "content": "Twelve chars"}
    return {"model": model, "max_tokens": 1000, "system": [system], "messages": [prompt]}


async def post(server, *bodies):
    headers = {"x-api-key": server.env["ANTHROPIC_API_KEY"]}
    async with httpx.AsyncClient(base_url=server.url, headers=headers, trust_env=False) as client:
        return await asyncio.gather(*(client.post("/v1/messages", json=body) for body in bodies))


async def test_a_prefix_is_billed_as_a_write_and_then_as_a_read():
    with StandIn(lambda call: Say("Hi", output_tokens=550)) as server:
        await post(server, message())
        await post(server, message())
    assert [entry.usd for entry in server.ledger] == pytest.approx([0.054399, 0.0119502])
    assert server.calls[0].system is server.calls[1].system


async def test_calls_that_arrive_before_any_reply_begins_all_pay_for_the_write():
    everyone = asyncio.Barrier(3)

    async def wait_for_the_others(call):
        await everyone.wait()
        return "Hi"

    with StandIn(wait_for_the_others) as server:
        await post(server, *[message()] * 3)
    assert [entry.cache_write_tokens for entry in server.ledger] == [12_304] * 3
    assert server.peak_in_flight == 3


async def test_a_prefix_under_the_models_minimum_is_not_cached():
    with StandIn() as server:
        await post(server, message("claude-haiku-4-5-20251001", cached_tokens=4095))
    assert server.ledger[0].cache_write_tokens == 0


async def test_each_model_has_a_rate_limit_of_its_own():
    with StandIn() as server:
        server.requests_per_second = 0.001
        replies = [(await post(server, message(model)))[0] for model in ("a", "a", "b")]
    assert [reply.status_code for reply in replies] == [200, 429, 200]
    assert (replies[1].headers["retry-after"], server.throttled, len(server.ledger)) == ("1", 1, 2)


async def test_a_reply_is_cut_at_the_token_limit():
    with StandIn(lambda call: "word" * 2000) as server:
        (reply,) = await post(server, message())
    assert (reply.json()["stop_reason"], reply.json()["content"][0]["text"]) == ("max_tokens", "word" * 1000)


async def test_a_parameter_that_the_real_api_refuses_is_refused():
    with StandIn() as server:
        (reply,) = await post(server, message() | {"temperature": 0})
    assert (reply.status_code, server.calls) == (400, [])


async def test_a_broken_brain_fails_the_test():
    with pytest.raises(ZeroDivisionError), StandIn(lambda call: 1 / 0) as server:
        await post(server, message())
