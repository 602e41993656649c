"""What can never work is refused before it costs anything, or given up soon."""

import asyncio
import itertools
from contextlib import closing, suppress

import pytest

from skillbench.core.errors import InputError
from skillbench_providers.catalog import Catalog, Vendor
from skillbench_providers.client import Caller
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


def test_a_grader_that_rejects_everything_stops_the_run(world):
    usual = world.server.brain
    world.server.brain = lambda call: Fault("bad_request") if call.schema else usual(call)
    assert not world.run(runs=20, concurrency=1).complete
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


async def outcomes(journal, prompts):
    model = Catalog({"own": Vendor(Picky())}).find("own/picky")
    tab = Caller(ConnectionPool(), journal, "account", 0).tab(model, "answer")
    calls = [tab.call(Request.of(prompt=prompt, max_tokens=9), str(n)) for n, prompt in enumerate(prompts)]
    return set(map(type, await asyncio.gather(*calls, return_exceptions=True)))


async def test_rejected_cases_among_good_ones_stop_nothing_even_on_resuming():
    with closing(Journal(None)) as journal:
        assert Denied in await outcomes(journal, ["bad"] * 10)
        for _ in range(2):
            assert await outcomes(journal, ["bad"] * 10 + ["good"]) == {Rejected, Reply}


async def test_a_call_of_low_rank_does_not_put_off_giving_up():
    model = Catalog({"own": Vendor(Picky())}).find("own/picky")
    request, draws = Request.of(prompt="bad", max_tokens=9), itertools.count()

    async def keep_asking(tab):
        while (draw := next(draws)) < 200:
            with suppress(Rejected):
                await tab.call(request, str(draw))

    with closing(Journal(None)) as journal:
        caller = Caller(ConnectionPool(concurrency=1), journal, "account", 0)
        tabs = [caller.tab(model, "grade", (rank,)) for rank in (0, 0, 0, 0, 1)]
        await asyncio.gather(*map(keep_asking, tabs), return_exceptions=True)
    assert isinstance(caller.stopped, Denied)
    assert next(draws) < 30
