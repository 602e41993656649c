"""What can never work is refused before it costs anything, or given up soon."""

import asyncio
import itertools
from contextlib import closing, suppress

import pytest

from skillbench.core.errors import InputError
from skillbench_providers.batch import BatchHandle
from skillbench_providers.catalog import Catalog, Vendor
from skillbench_providers.errors import Denied, Rejected
from skillbench_providers.journal import Journal
from skillbench_providers.pool import ConnectionPool
from skillbench_providers.types import Reply, Request
from tests.standin import Fault

NO = {"supported": False}


@pytest.mark.parametrize(
    ("grader", "capabilities"),
    [
        ("claude-haiku-4-5-20251001@low", {}),
        ("claude-sonnet-4-6@minimal", {}),
        ("claude-sonnet-4-6@max", {"effort": {"supported": True, "max": NO}}),
        ("claude-sonnet-4-6@none", {"thinking": {"types": {"disabled": NO}}}),
        ("claude-sonnet-4-6", {"structured_outputs": NO}),
        ("gemini-3.8-flash@max", {}),
    ],
)
def test_a_grader_that_cannot_work_is_refused_before_any_call(world, grader, capabilities):
    world.server.capabilities = capabilities
    with pytest.raises(InputError, match="cannot be called"):
        world.run(grader=grader)
    assert world.server.calls == []


def test_a_capability_that_is_not_told_proves_nothing(world):
    world.server.capabilities = {"effort": None}
    assert world.run(grader="claude-sonnet-4-6@xhigh").complete


@pytest.mark.parametrize("model", ["claude-sonnet-4-6", "gemini-3.8-flash"])
def test_a_model_is_asked_for_no_more_than_it_can_write_under_the_same_key(world, model):
    world.server.output_limit = 4096
    assert world.benchmark(model=model).lift.estimate == 0.5
    assert {call.max_tokens for call in world.calls("answer")} == {4096}
    world.server.output_limit = None
    assert world.run(model=model).spend.billed_usd == 0


def test_a_grader_that_rejects_every_real_grading_stops_the_run(world):
    world.roles["verdicts"] = lambda call: Fault("bad_request")
    assert not world.run(runs=20, concurrency=1, tools="none", compare=False).complete
    assert len(world.calls("answer")) < 160


class Picky:
    """Rejects at once, and is slower to reply."""

    async def complete(self, request):
        if request.prompt == "bad":
            await asyncio.sleep(0)
            raise Rejected("No")
        for _ in range(100):
            await asyncio.sleep(0)
        return Reply(text="Yes")


PICKY = Catalog({"own": Vendor(Picky())}).find("own/picky")


async def ask(pool, journal, prompt, priority=()):
    request = Request.of(prompt=prompt, max_tokens=9)
    return await pool.call(PICKY, request, "answer", priority, BatchHandle(journal, prompt, 0))


async def outcomes(journal, prompts):
    pool = ConnectionPool()
    results = await asyncio.gather(*(ask(pool, journal, each) for each in prompts), return_exceptions=True)
    return {type(getattr(result, "reply", result)) for result in results}


async def test_rejected_cases_among_good_ones_stop_nothing_even_on_resuming(monkeypatch):
    with closing(Journal(None)) as journal:
        assert Denied in await outcomes(journal, ["bad"] * 10)
        assert await outcomes(journal, ["bad"] * 10 + ["good"]) == {Rejected, Reply}
        # A resumed run finds the good case in the journal, and asks only for the others.
        monkeypatch.setattr(journal, "knows", lambda *_: True)
        assert await outcomes(journal, ["bad"] * 10) == {Rejected}


async def test_a_call_of_low_priority_does_not_put_off_giving_up():
    pool = ConnectionPool(concurrency=1)
    draws = itertools.count()

    async def keep_asking(priority):
        while next(draws) < 200:
            with suppress(Rejected):
                await ask(pool, journal, "bad", (priority,))

    with closing(Journal(None)) as journal:
        await asyncio.gather(*map(keep_asking, (0, 0, 0, 0, 1)), return_exceptions=True)
    assert isinstance(pool.connection(PICKY).stopped, Denied)
    assert next(draws) < 30
