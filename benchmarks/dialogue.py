"""Shows that a ten-turn trial does not pay for its history ten times. Run: python -m benchmarks.dialogue

The real SDKs call the stand-in, whose model of each vendor's prompt cache makes the bill. The figures are for
the input of the model under test, since no cache lowers the price of output.
"""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import skillbench
from tests.standin import Entry, StandIn
from tests.standin.billing import CHARACTERS_PER_TOKEN, PRICES
from tests.world import World, role

MODELS = ("anthropic/claude-sonnet-4-6", "openai/gpt-6.1-terra", "google/gemini-3.8-flash")
TURNS = 10
SKILL_TOKENS = 4_000
REPLY_TOKENS = 1_000
MAX_SHARE = 0.5
"""The most that a trial's input may cost, as a share of its price without a cache."""


def filler(tokens: int) -> str:
    return "tea".ljust(CHARACTERS_PER_TOKEN) * tokens


def billed_replies(model: str, tools: str) -> list[Entry]:
    """Run one case of ten turns in both arms, and return the stand-in's ledger of the model's replies."""
    case = {
        "prompt": "Tell me about topic 1.",
        "turns": [f"Go on to part {number}." for number in range(2, TURNS + 1)],
        "assertions": [{"type": "contains", "value": "fact-1-2"}],
    }
    with StandIn() as server, TemporaryDirectory() as folder:
        os.environ.update(server.env)
        world = World(server, Path(folder))
        world.interfere("answer", lambda call, usual: f"{usual(call)} {filler(REPLY_TOKENS)}")
        skill = world.skill(body=filler(SKILL_TOKENS), evals=[case])
        skillbench.run(skill, model=model, runs=1, tools=tools, compare=False)
        return [entry for entry in server.ledger if role(entry.call) == "answer"]


def input_costs(replies: list[Entry]) -> tuple[float, float]:
    """Return the dollars that the input was billed, and those that it would cost without a cache."""
    price = PRICES[replies[0].call.model]
    billed = sum(reply.usd - reply.output_tokens * price.output / 1e6 for reply in replies)
    uncached = sum(reply.input_tokens for reply in replies) * price.input / 1e6
    return billed, uncached


def main() -> int:
    shares = []
    print(f"{'Model':<30}{'Tools':<7}{'Arm':<15}{'Billed':>8}{'Uncached':>10}{'Share':>7}")
    for model in MODELS:
        for tools in ("none", "files"):
            replies = billed_replies(model, tools)
            for arm, has_skill in (("with skill", True), ("without skill", False)):
                trial = [reply for reply in replies if bool(reply.call.system) == has_skill]
                assert len(trial) == TURNS
                billed, uncached = input_costs(trial)
                shares.append(billed / uncached)
                print(f"{model:<30}{tools:<7}{arm:<15}{billed:>8.4f}{uncached:>10.4f}{shares[-1]:>7.0%}")
    return 1 if max(shares) > MAX_SHARE else 0


if __name__ == "__main__":
    sys.exit(main())
