"""The three batch APIs behave as one."""

import pytest

from skillbench_providers.errors import Denied, Rejected, Unavailable
from tests.providers.subjects import SCHEMA, SKILL, only
from tests.standin import Fault, Say

pytestmark = only("anthropic", "openai", "google")


async def submit(subject, *keys, **fields):
    return await subject.adapter.submit({key: subject.request(prompt=key, **fields) for key in keys})


async def test_replies_come_back_under_their_keys_once_the_batch_has_ended(subject, server):
    server.brain, server.batches_ready = lambda call: f"To {call.prompt}", False
    batch = await submit(subject, "a" * 64, "b")
    assert await subject.adapter.collect(batch) is None
    server.batches_ready = True
    replies = await subject.adapter.collect(batch)
    assert {key: reply.text for key, reply in replies.items()} == {"a" * 64: f"To {'a' * 64}", "b": "To b"}


async def test_a_batched_call_is_the_same_call_at_half_the_price(subject, server):
    server.brain = lambda call: Say("{}", output_tokens=300, reasoning_tokens=100)
    fields = {"system": "Be brief.", "json_schema": SCHEMA, "effort": "low"}
    direct = await subject.ask(prompt="a", **fields)
    assert await subject.adapter.collect(await submit(subject, "a", **fields)) == {"a": direct}
    first, second = server.ledger
    assert (second.call.schema, second.call.effort) == (first.call.schema, "low")
    assert second.usd == pytest.approx(first.usd / 2)


async def test_a_batch_reads_a_warm_cache(subject):
    await subject.ask(system=SKILL, cache="long")
    replies = await subject.adapter.collect(await submit(subject, "a", system=SKILL, cache="long"))
    assert replies["a"].usage.cache_read_tokens == 5000


async def test_an_item_fails_or_expires_alone(subject, server):
    faults = {"b": "bad_request", "c": "server_error", "d": "no_money", "e": "expired"}
    server.brain = lambda call: Fault(faults[call.prompt]) if call.prompt in faults else "Fine"
    outcomes = dict(await subject.adapter.collect(await submit(subject, *"abcde")))
    assert outcomes.pop("a").text == "Fine"
    assert {key: type(error) for key, error in outcomes.items()} == {
        "b": Rejected,
        "c": Unavailable,
        "d": Denied,
    }
    assert not outcomes["c"].maybe_billed


async def test_a_batch_that_expires_whole_has_no_replies(subject, server):
    server.brain = lambda call: Fault("expired")
    assert await subject.adapter.collect(await submit(subject, "a", "b")) == {}


async def test_a_batch_that_the_provider_has_forgotten_is_rejected(subject, server):
    batch = await submit(subject, "a")
    server.batches.clear()
    with pytest.raises(Rejected):
        await subject.adapter.collect(batch)


async def test_a_wrong_key_cannot_submit(subject, server):
    server.valid_keys = set()
    with pytest.raises(Denied):
        await submit(subject, "a")


async def test_a_blocked_or_empty_item_is_a_reply(subject, server):
    server.brain = lambda call: Say(stop="refused") if call.prompt == "a" else ""
    replies = await subject.adapter.collect(await submit(subject, "a", "b"))
    assert [(replies[key].stop, bool(replies[key].block_reason)) for key in "ab"] == [
        ("refused", True),
        ("done", False),
    ]
