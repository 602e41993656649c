"""Tries `estimate` on real answers, before and after a pilot.

    python -m benchmarks.estimates ANSWERS.json...

Each file is one suite, in the form that `skillbench import` reads, with a `prompt` for each pair of answers.
The stand-in server replays the answers, so the bill has their real lengths. The skill is small, since a large
one is a cost that is known in advance, and would flatter the estimate.
"""

import json
import os
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import skillbench
from skillbench.core.estimate import Range
from tests.standin import StandIn
from tests.world import World, topic

# The stand-in counts four bytes to a token, as we assume of this model.
OPTIONS = {"model": "gpt-6.1-terra", "grader": "gpt-6.1-terra", "tools": "none", "runs": 3}
SKILL_BODY = "Filler. " * 1_000
PILOT_TOLERANCE = 0.25


@dataclass(frozen=True)
class Prediction:
    """An estimate, and the bill that followed it."""

    usd: Range
    bill: float

    @property
    def ratio(self) -> float:
        return self.usd.expected / self.bill

    @property
    def holds(self) -> bool:
        return self.usd.low <= self.bill <= self.usd.high

    def __str__(self) -> str:
        return f"{self.usd.low / self.bill:5.2f} {self.ratio:5.2f} {self.usd.high / self.bill:5.2f}"


def replay(pairs: list[dict[str, str]]) -> tuple[Prediction, Prediction]:
    """Return the estimates of one suite with no history and after a pilot."""
    evals = [
        {
            "id": number,
            "prompt": f"On topic {number}: {pair['prompt']}",
            "assertions": [f"States fact-{number}-{fact}" for fact in range(1, 6)],
            "user": False,
        }
        for number, pair in enumerate(pairs, 1)
    ]
    with StandIn() as server, TemporaryDirectory() as folder:
        os.environ.update(server.env)
        world = World(server, Path(folder))

        def answer(call, usual):
            arm = "with_skill" if "Filler." in call.system else "without_skill"
            return f"{usual(call)}\n{pairs[topic(call) - 1][f'response_{arm}']}"

        world.interfere("answer", answer)
        skill = world.skill(evals=evals, body=SKILL_BODY)
        cold = skillbench.estimate(skill, **OPTIONS)
        piloted = skillbench.estimate(skill, pilot=True, **OPTIONS)
        outcome = skillbench.run(skill, **OPTIONS)
        return Prediction(cold.usd, server.billed_usd), Prediction(piloted.usd, outcome.spend.billed_usd)


def main(files: list[str]) -> None:
    print("Low, expected and high, as multiples of the bill: with no history | after a pilot")
    results = []
    for file in files:
        pairs = json.loads(Path(file).read_bytes())["outputs"]
        cold, piloted = replay(pairs)
        results.append((cold, piloted))
        print(f"{cold} | {piloted}  {Path(file).stem}, {len(pairs)} cases", flush=True)
    close = sum(abs(piloted.ratio - 1) <= PILOT_TOLERANCE for _, piloted in results)
    print(f"Of {len(results)} suites, the first range holds the bill in {sum(c.holds for c, _ in results)}.")
    print(f"Its high end is at most {max(c.usd.high / c.usd.low for c, _ in results):.1f} times its low end.")
    print(f"After a pilot, the range holds it in {sum(p.holds for _, p in results)}.")
    print(f"The expected cost is then within {PILOT_TOLERANCE:.0%} in {close}.")


if __name__ == "__main__":
    main(sys.argv[1:])
