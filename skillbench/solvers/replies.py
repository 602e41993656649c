"""Tells an answer from a reply that is not one, and asks again where that may help."""

import itertools
from collections.abc import Callable

from skillbench.core import keys
from skillbench.core.transcript import State
from skillbench_providers.client import ModelClient
from skillbench_providers.types import Reply, Request, Step, ToolResults

MAX_ATTEMPTS = 3


def ending_of(reply: Reply) -> tuple[State, str | None]:
    """Return the state of a trial that ends on this reply, and the error that explains it."""
    match reply.stop:
        case "refused":
            return "blocked", reply.block_reason
        case "cut":
            return "cut", "out of tokens"
        case "tool":
            return "cut", "out of turns"
        case "garbled":
            return "failed", "the provider kept returning a malformed reply"
    return ("done" if reply.text.strip() else "empty"), None


def _is_failure(reply: Reply, repeat: int, may_be_silent: Callable[[Reply], bool], has_spoken: bool) -> bool:
    """Whether a reply is malformed, or is empty although the trial has nothing else to show.

    What a model said beside its tool calls may be its answer, or only a preamble. So it counts as something
    to show once the model has stayed silent in every attempt. A cut reply is no failure, since asking again
    would favour short answers.
    """
    state, _ = ending_of(reply)
    has_said_all = has_spoken and repeat + 1 >= MAX_ATTEMPTS
    return state == "failed" or (state == "empty" and not (may_be_silent(reply) or has_said_all))


async def next_reply(
    client: ModelClient,
    request: Request,
    draw: str,
    *,
    may_be_silent: Callable[[Reply], bool] = lambda reply: False,
    has_spoken: bool = False,
) -> Reply:
    """Call the model, and again if the reply is empty or malformed.

    Failures that an earlier command paid for use up no attempts, so running again asks again.
    """
    failures = 0
    for repeat in itertools.count():
        reply = await client.call(request, keys.repeated_draw(draw, repeat))
        if not _is_failure(reply, repeat, may_be_silent, has_spoken):
            break
        failures += client.last_call_was_bought
        if failures == MAX_ATTEMPTS:
            break
        client.discard_receipts(-1)
    return reply


def recall_reply(
    client: ModelClient,
    request: Request,
    draw: str,
    *,
    may_be_silent: Callable[[Reply], bool] = lambda reply: False,
    has_spoken: bool = False,
) -> Reply | None:
    """Return what `next_reply` would, if that is remembered."""
    for repeat in itertools.count():
        reply = client.recall(request, keys.repeated_draw(draw, repeat))
        if not reply or not _is_failure(reply, repeat, may_be_silent, has_spoken):
            break
    return reply


def steps_of(reply: Reply, results: ToolResults) -> list[Step]:
    """Record one round of tool calls. What the model wrote goes with the first of them."""
    return [
        Step(
            said="" if number else reply.text,
            tool=each.call.name,
            arguments=each.call.arguments,
            result=each.text,
        )
        for number, each in enumerate(results.results)
    ]
