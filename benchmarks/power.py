"""Measures how often a true lift is found on real noise. Run: python -m benchmarks.power NOISE.json [TRIES]

The file holds real verdicts on many answers to each of 20 cases or more, with 1 for a pass:

    {"cases": [{"without_skill": [{"verdicts": "1101"}, {"verdicts": "1001"}]}]}

Both arms are drawn from those answers. To plant a lift, each failed assertion of one arm becomes a pass with
the chance that gives that lift.
"""

import json
import sys
from pathlib import Path

import numpy as np

from benchmarks.intervals import MAX_FALSE_ALARMS, MIN_COVERAGE, slack
from skillbench.stats.intervals import on_these_cases

SIZES = ((3, 3), (6, 1), (6, 3), (10, 1), (10, 3), (20, 1), (20, 3))
LIFTS = (0, 0.05, 0.1, 0.2)
MIN_POWER = {(6, 3, 0.1): 0.52, (3, 3, 0.2): 0.75, (10, 1, 0.2): 0.70, (20, 1, 0.1): 0.52}
"""The targets, by cases, runs and lift."""


def read_noise(path):
    """Return an array for each case, with a row for each answer and a column for each assertion."""
    cases = json.loads(Path(path).read_bytes())["cases"]
    return [
        np.array([[mark == "1" for mark in answer["verdicts"]] for answer in case["without_skill"]])
        for case in cases
    ]


def draw(cases, runs, lift, random):
    """Return the scores of one arm, whose true mean is `lift` above that of the cases' answers."""
    chance = lift / np.mean([1 - answers.mean() for answers in cases])
    scores = {}
    for number, answers in enumerate(cases):
        verdicts = answers[random.integers(len(answers), size=runs)]
        scores[number] = (verdicts | (random.random(verdicts.shape) < chance)).mean(axis=1).tolist()
    return scores


def measure(noise, cases, runs, lift, tries, random):
    """Return how often there is a verdict, and how often the interval holds the true lift."""
    verdicts = 0
    covered = 0
    for _ in range(tries):
        chosen = [noise[number] for number in random.choice(len(noise), cases, replace=False)]
        found = on_these_cases(draw(chosen, runs, lift, random), draw(chosen, runs, 0, random))
        verdicts += found.verdict == "helps" or (found.verdict == "hurts" and not lift)
        covered += found.low <= lift <= found.high
    return verdicts / tries, covered / tries


def main(path, tries=2_000):
    noise = read_noise(path)
    random = np.random.default_rng(0)
    sound = True
    print("cases  runs | false alarms | found at +5, +10, +20 | worst coverage")
    for cases, runs in SIZES:
        found = {lift: measure(noise, cases, runs, lift, tries, random) for lift in LIFTS}
        alarms, *power = (verdicts for verdicts, _ in found.values())
        coverage = min(covered for _, covered in found.values())
        sound &= alarms <= MAX_FALSE_ALARMS + slack(tries) and coverage >= MIN_COVERAGE
        sound &= all(found[lift][0] >= MIN_POWER.get((cases, runs, lift), 0) for lift in LIFTS)
        shares = " ".join(f"{share:6.0%}" for share in power)
        print(f"{cases:5} {runs:5} | {alarms:12.1%} | {shares:>21} | {coverage:14.1%}")
    return 0 if sound else 1


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    sys.exit(main(sys.argv[1], *map(int, sys.argv[2:])))
