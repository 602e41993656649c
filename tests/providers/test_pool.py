"""The pool stops when it is told to, says what it waits for, and stays within the machine's limits."""

import asyncio
import os
from contextlib import aclosing, closing

import pytest

from skillbench_providers.batch import BatchHandle
from skillbench_providers.catalog import Catalog
from skillbench_providers.errors import Stopped, TimedOut
from skillbench_providers.journal import Journal
from skillbench_providers.pool import ConnectionPool
from skillbench_providers.types import Request
from tests.standin import Fault, Say

CLAUDE = "anthropic/claude-sonnet-4-6"
INTERRUPTED = Stopped("Interrupted")


@pytest.fixture
def start(server):
    """Starts a call through a pool, and returns its task."""
    with closing(Journal(None)) as journal:

        def start(pool, key="a", name=CLAUDE):
            model = Catalog().find(name)
            request = Request.of(prompt=key, max_tokens=99, model=model.id)
            return asyncio.create_task(pool.call(model, request, "answer", (), BatchHandle(journal, key, 0)))

        yield start


async def assert_stopped(call):
    with pytest.raises(Stopped, match="Interrupted"):
        await asyncio.wait_for(call, timeout=30)


async def test_after_a_stop_the_call_in_flight_finishes_and_no_other_starts(server, start):
    async with aclosing(ConnectionPool(concurrency=1)) as pool:
        server.brain = lambda call: Say("Hi", until=lambda: waiting.done())
        sent = start(pool, "a")
        waiting = start(pool, "b")
        await server.wait_until(lambda: server.calls)
        pool.stop(INTERRUPTED)
        assert pool.paid_calls_in_flight == 1
        await assert_stopped(waiting)
        await assert_stopped(start(pool, name="gpt-6-luna"))
        assert (await sent).reply.text == "Hi"
        assert (pool.paid_calls_in_flight, len(server.calls)) == (0, 1)


async def test_a_stop_ends_the_wait_before_a_retry(server, start):
    server.brain = lambda call: Fault("overloaded", retry_after=200)
    async with aclosing(ConnectionPool()) as pool:
        call = start(pool)
        await server.wait_until(lambda: server.calls and not pool.paid_calls_in_flight)
        pool.stop(INTERRUPTED)
        await assert_stopped(call)
    assert len(server.calls) == 1


async def test_a_batch_that_is_still_being_gathered_is_not_sent_after_a_stop(server, start):
    async with aclosing(ConnectionPool(batch=True)) as pool:
        call = start(pool)
        await asyncio.sleep(0)
        pool.stop(INTERRUPTED)
        await assert_stopped(call)
    assert server.batches == []


async def test_a_batch_is_in_flight_until_it_is_confirmed_and_is_collected_later(server, start):
    server.confirms_batches = False
    async with aclosing(ConnectionPool(batch=True)) as pool:
        call = start(pool)
        await server.wait_until(lambda: server.batches)
        pool.stop(INTERRUPTED)
        assert pool.paid_calls_in_flight == 1
        server.confirms_batches = True
        await assert_stopped(call)
        assert pool.paid_calls_in_flight == 0
    async with aclosing(ConnectionPool()) as pool:
        assert (await start(pool)).reply.text == "OK"
    assert len(server.calls) == 1


async def test_a_batch_whose_submission_was_cut_off_is_found_by_the_next_command(server, start):
    server.confirms_batches = False
    async with aclosing(ConnectionPool(batch=True)) as pool:
        start(pool)
        await server.wait_until(lambda: server.batches)
    async with aclosing(ConnectionPool()) as pool:
        assert (await start(pool)).reply.text == "OK"
    assert len(server.calls) == 1


async def test_a_stop_ends_the_wait_for_a_batch(server, start):
    server.batches_ready = False
    announced = []
    async with aclosing(ConnectionPool(batch=True, announce=announced.append)) as pool:
        call = start(pool)
        await server.wait_until(lambda: announced)
        pool.stop(INTERRUPTED)
        await assert_stopped(call)


async def test_a_long_silence_is_announced(server, start, monkeypatch):
    monkeypatch.setattr("skillbench_providers.connection.SILENCE_NOTICE_SECONDS", 0.01)
    announced = []
    server.brain = lambda call: Say("Hi", until=lambda: announced)
    async with aclosing(ConnectionPool(announce=announced.append)) as pool:
        await start(pool)
    assert announced[0].startswith(f"Still waiting for {CLAUDE}")


async def test_a_call_that_times_out_is_tried_only_once_more(server, start, monkeypatch):
    monkeypatch.setattr("skillbench_providers.connection.MIN_TIMEOUT_SECONDS", 0.05)
    monkeypatch.setattr("skillbench_providers.connection.MIN_TOKENS_PER_SECOND", 10_000)
    server.brain = lambda call: Say("Hi", seconds=600)
    async with aclosing(ConnectionPool()) as pool:
        with pytest.raises(TimedOut):
            await start(pool)
        assert pool.broken_calls == 2


async def test_all_the_models_together_use_half_of_the_open_files(server, start, monkeypatch):
    usual = os.sysconf
    monkeypatch.setattr(os, "sysconf", lambda name: 16 if name == "SC_OPEN_MAX" else usual(name))
    server.brain = lambda call: Say("Hi", until=lambda: server.peak_in_flight >= 8)
    async with aclosing(ConnectionPool(concurrency=100)) as pool:
        await asyncio.gather(*(start(pool, name=name) for name in [CLAUDE, "claude-opus-4-6"] * 20))
    assert server.peak_in_flight == 8


async def test_calls_that_overflow_a_shared_context_go_one_at_a_time(server, start, monkeypatch):
    monkeypatch.setattr("skillbench_providers.connection.DEFAULT_PAUSE_SECONDS", 0.01)
    monkeypatch.setattr("skillbench_providers.limiter.WINDOW_SECONDS", 0.01)
    async with aclosing(ConnectionPool()) as pool:
        full = Fault("server_error", message="Context size has been exceeded.")
        server.brain = lambda call: full if pool.paid_calls_in_flight > 1 else Say("Hi", seconds=0.02)
        await asyncio.gather(*(start(pool, name="openai/some-llama") for _ in range(12)))
    assert len(server.calls) <= 12 + 4
