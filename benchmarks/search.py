"""Simulates how often a search keeps a candidate that is no better, and how often it finds a real gain.

Run: python -m benchmarks.search
"""

import asyncio
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from benchmarks.intervals import Suite, beta
from skillbench.commands.optimize.accept import Acceptance
from skillbench.commands.optimize.loop import Candidate, Search, Stop
from skillbench.commands.optimize.split import Split
from skillbench.core.skill import Skill
from skillbench.stats.lift import lift
from tests.simulated import results

RUNS = 3


@dataclass(frozen=True)
class Scenario:
    """The suite and the settings of one simulated search."""

    suite: Suite
    rounds: int
    candidates: int
    min_cases_gained: int


SCENARIOS = {
    "body, 6 cases": Scenario(Suite(6, 0.4, 0.4), 20, 1, 1),
    "body, 12 cases": Scenario(Suite(12, 0.4, 0.4), 20, 1, 1),
    "description, 20 queries": Scenario(Suite(20, 0.4, 0.4, assertions=1), 5, 4, 2),
}


def search(scenario, gains, random):
    """Run a search whose first `gains` kept candidates each close 30% of the gap to a full score."""
    rates = beta(random, np.full(scenario.suite.cases, scenario.suite.subject), scenario.suite.spread)
    remembered = {}

    async def measure(arms, runs, sample, only):
        for arm in arms:
            truth = rates + (1 - rates) * 0.3 * min(arm.skill.text.count("+"), gains)
            remembered.setdefault(
                (arm.skill.text, sample), list(scenario.suite.scores(random, truth, runs).values())
            )
        return results({arm.label: remembered[arm.skill.text, sample] for arm in arms}).only(only)

    async def propose(skill, seen, rejected, number):
        names = [f"+{number}.{place}" for place in range(scenario.candidates)]
        return [Candidate(replace(skill, text=skill.text + name), "", name) for name in names]

    split = Split.of(results({"any": [[0]] * scenario.suite.cases}).cases)
    accept = Acceptance(split.choosing, min_cases_gained=scenario.min_cases_gained)
    original = Skill(Path(), "skill", "", "", {}, {})
    found = Search(
        original, split, RUNS, propose, measure, accept, Stop(scenario.rounds, 0.95, 3), lambda *_: None
    )
    asyncio.run(found.run())
    return found


def survival(name, tries, random):
    """Return how often the original skill is kept when no candidate is better."""
    return np.mean([search(SCENARIOS[name], 0, random).final is None for _ in range(tries)])


def main(tries=300):
    random = np.random.default_rng(0)
    sound = True
    print("                        | original survives | with three gains to find: some kept, confirmed")
    for name, scenario in SCENARIOS.items():
        survives = survival(name, tries, random)
        finals = [search(scenario, 3, random).final for _ in range(tries)]
        kept = np.mean([final is not None for final in finals])
        confirmed = np.mean([final is not None and lift(final).verdict == "helps" for final in finals])
        sound &= survives >= 0.95
        print(f"{name:23} | {survives:17.1%} | {kept:35.1%} {confirmed:10.1%}")
    return 0 if sound else 1


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
