"""Every known cause of a failure is provoked for real, and must then be told in the report's language."""

import asyncio
from string import Formatter

import pytest

import skillbench
from skillbench.locales import get_locale
from skillbench.reports.causes import PATTERNS
from tests.standin import Fault, Say
from tests.world import MODEL, topic


def replying(reply, *roles):
    """Return a function that runs a benchmark in which these roles always give this reply."""

    def provoke(world):
        for role in roles:
            world.roles[role] = lambda call: reply
        world.run(runs=2)

    return provoke


def failing_one_model(fault):
    """Return a function that runs a sweep in which one model fails. Alone, it would leave no report."""

    def provoke(world):
        world.interfere("answer", lambda call, _: fault if call.model == "gpt-6-luna" else None)
        world.run(model=[MODEL, "openai/gpt-6-luna"], runs=2)

    return provoke


def break_the_grader(world):
    world.run(runs=1)
    world.skill(body="Edited.")
    replying(Fault("bad_request"), "verdicts", "grader check")(world)


def reach_the_cap(world):
    world.run(max_cost=0.25)


def lose_one_answer(world):
    world.interfere("answer", lambda call, _: Say(stop="refused") if topic(call) == 1 else None)
    world.run(runs=1)


def interrupt(world):
    async def run_until_the_first_answer():
        loop = asyncio.get_running_loop()
        asked = asyncio.Event()

        def answer(call, usual):
            loop.call_soon_threadsafe(asked.set)
            return usual(call)

        world.interfere("answer", answer)
        command = asyncio.create_task(skillbench.arun(world.skill(), model=MODEL, concurrency=1))
        await asked.wait()
        command.cancel()
        await asyncio.wait([command])

    asyncio.run(run_until_the_first_answer())


CAUSES = [
    ("causes.cap", reach_the_cap),
    ("causes.interrupted", interrupt),
    ("causes.failing", replying(Fault("server_error"), "answer")),
    ("causes.grader_failing", replying("Not JSON.", "grader check")),
    ("causes.rejecting", failing_one_model(Fault("bad_request"))),
    ("causes.rejecting", break_the_grader),
    ("causes.blocked", replying(Say(stop="refused"), "verdicts")),
    ("causes.unreadable", replying("Not JSON.", "summary")),
    ("causes.denied", failing_one_model(Fault("no_money"))),
    ("comparison.no_answer", lose_one_answer),
]


@pytest.mark.parametrize(("key", "provoke"), CAUSES)
def test_a_real_failure_is_told_in_the_language_of_the_report(world, key, provoke):
    provoke(world)
    notes = " ".join(skillbench.report("demo", lang="pt-BR").benchmarks[-1].notes)
    section, name = key.split(".")
    for words, *_ in Formatter().parse(get_locale("pt-BR").sections[section][name]):
        assert words in notes


def test_every_pattern_is_provoked():
    assert PATTERNS.keys() <= {key for key, _ in CAUSES}
