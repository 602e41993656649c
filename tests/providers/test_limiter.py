"""Calls go as fast as a provider takes them. The clock is fake."""

import asyncio
import selectors
from collections import Counter
from contextlib import aclosing

import pytest

import skillbench
from skillbench_providers.catalog import Catalog
from tests.standin import Fault, Say
from tests.world import GRADER_ID, MODEL


class Clock(selectors.DefaultSelector):
    """Stands still while a call is on the wire, and otherwise jumps to the next timer."""

    now = 0.0
    on_the_wire = 0

    def select(self, timeout=None):
        if timeout and not self.on_the_wire:
            self.now, timeout = self.now + timeout, 0
        return super().select(timeout)

    def loop(self):
        loop = asyncio.SelectorEventLoop(self)
        loop.time = lambda: self.now
        return loop


class Clocked:
    """The Anthropic adapter, on the fake clock."""

    def __init__(self, world):
        self.world, self.clock = world, Clock()
        self.sent = []
        """When each request for an answer left."""
        world.server.clock = lambda: self.clock.now

    async def complete(self, request):
        if not request.json_schema:
            self.sent.append(self.clock.now)
        self.clock.on_the_wire += 1
        try:
            return await self.adapter.complete(request)
        finally:
            self.clock.on_the_wire -= 1

    def run(self, cases, **options):
        """Six answers for each case."""
        options |= {"model": "clocked/claude-sonnet-4-6", "grader": f"clocked/{GRADER_ID}", "compare": False}

        async def run():
            async with aclosing(Catalog().find(MODEL).connect()) as self.adapter:
                skill = self.world.skill(cases=cases)
                return await skillbench.arun(skill, providers={"clocked": self}, **options)

        with asyncio.Runner(loop_factory=self.clock.loop) as runner:
            (benchmark,) = runner.run(run()).benchmarks
        return benchmark

    @property
    def bursts(self):
        """How many requests left at each moment."""
        return list(Counter(self.sent).values())


@pytest.fixture
def clocked(world):
    return Clocked(world)


def test_with_no_limit_everything_goes_at_once(clocked):
    assert clocked.run(cases=20).complete
    assert clocked.bursts == [120]


@pytest.mark.parametrize("rate", [0.5, 2, 8])
def test_a_rate_is_learnt_from_refusals_and_nothing_is_lost(world, clocked, rate):
    world.server.requests_per_second = rate
    benchmark = clocked.run(cases=10)
    assert (benchmark.unscored, benchmark.lift.estimate) == ((), 0.5)
    assert clocked.sent[-1] < 1.15 * 60 / rate
    assert max(clocked.bursts[1:]) <= rate + 2


def test_the_pace_recovers_when_the_limit_is_lifted(world, clocked):
    def lift_the_limit(call, usual):
        if clocked.clock.now > 3:
            world.server.requests_per_second = None

    world.server.requests_per_second = 2
    world.interfere("answer", lift_the_limit)
    assert clocked.run(cases=25).unscored == ()
    assert clocked.bursts[1] == 2
    assert clocked.sent[-1] < 13  # At the learnt rate it would take 75 seconds.


@pytest.mark.wire
def test_retry_after_holds_back_every_call(world, clocked):
    faults = [Fault("throttled", retry_after=30)]
    world.interfere("answer", lambda call, usual: faults.pop() if faults else None)
    assert clocked.run(cases=2, concurrency=1).unscored == ()
    assert clocked.sent[:2] == pytest.approx([0, 30])


@pytest.mark.wire
def test_headers_that_show_an_allowance_used_up_slow_the_calls_before_any_refusal(world, clocked):
    world.server.reply_headers = {"x-ratelimit-remaining-tokens": "0", "x-ratelimit-reset-tokens": "3s"}
    clocked.run(cases=1, concurrency=1)
    assert [time - clocked.sent[0] for time in clocked.sent] == pytest.approx([0, 3, 6, 9, 12, 15])


@pytest.mark.wire
def test_headers_that_show_room_slow_nothing(world, clocked):
    world.server.reply_headers = {"x-ratelimit-remaining-tokens": "9000", "x-ratelimit-reset-tokens": "3s"}
    clocked.run(cases=1, concurrency=1)
    assert clocked.bursts == [6]


def test_an_outage_is_not_taken_for_a_rate_limit(world, clocked):
    faults = [Fault("overloaded", retry_after=2)] * 59
    world.interfere("answer", lambda call, usual: faults.pop() if faults else None)
    assert clocked.run(cases=10).unscored == ()
    assert clocked.bursts == [60, 59]


@pytest.mark.parametrize("answered", [0, 10])
@pytest.mark.parametrize("retry_after", [None, 1])
def test_endless_refusals_end_the_run_in_minutes(world, clocked, monkeypatch, answered, retry_after):
    monkeypatch.setattr("skillbench_providers.retry.FIRST_WAIT_SECONDS", 0.25)
    refusal = Fault("throttled", retry_after=retry_after)
    world.interfere("answer", lambda call, usual: refusal if len(clocked.sent) > answered else None)
    benchmark = clocked.run(cases=20, concurrency=1)
    assert benchmark.lift.verdict == "incomplete"
    assert "keeps failing" in benchmark.metadata.stopped
    assert len(benchmark.runs) == answered
    assert clocked.sent[-1] < 180


@pytest.mark.parametrize(("window_seconds", "allowed"), [(60, 10), (6, 1)])
def test_ten_requests_a_minute_are_enough_though_the_server_gives_no_hint(
    world, clocked, window_seconds, allowed
):
    accepted = Counter()

    def throttle(call, usual):
        window = clocked.clock.now // window_seconds
        accepted[window] += 1
        return Fault("throttled") if accepted[window] > allowed else None

    for role in ("answer", "verdicts"):
        world.interfere(role, throttle)
    benchmark = clocked.run(cases=8)
    assert (benchmark.unscored, benchmark.lift.estimate) == ((), 0.5)
    assert clocked.clock.now < 1.3 * 96 * 6


def test_a_grader_that_shares_a_limit_waits_while_the_answers_use_it_up(world, clocked):
    def one_every_ten_seconds(call, usual):
        window = clocked.clock.now // 10
        if window in answered:
            return Fault("throttled", retry_after=10)
        answered.add(window)
        return None

    answered = set()
    world.interfere("answer", one_every_ten_seconds)
    world.interfere("verdicts", lambda call, usual: Fault("throttled") if 0 < len(answered) < 30 else None)
    benchmark = clocked.run(cases=5)
    assert (benchmark.unscored, benchmark.lift.estimate) == ((), 0.5)


def test_a_wait_of_hours_is_not_sat_through(world, clocked):
    world.roles["answer"] = lambda call: Fault("throttled", retry_after=7_200)
    assert "keeps failing" in clocked.run(cases=5, concurrency=2).metadata.stopped
    assert clocked.clock.now < 60


@pytest.mark.parametrize(("model", "max_concurrency"), [("ollama/llama", 1), ("openai/some-llama", 4)])
def test_a_local_server_is_not_flooded(world, model, max_concurrency):
    for which in ("answer", "verdicts"):
        world.interfere(which, lambda call, usual: Say(usual(call), seconds=0.01))
    assert world.run(model=model, grader=model, compare=False).complete
    assert world.server.peak_in_flight <= max_concurrency
