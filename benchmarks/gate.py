"""Checks the error rates of the gate and `compare` on simulated suites. Run: python -m benchmarks.gate"""

import sys

import numpy as np

from benchmarks.intervals import MAX_FALSE_ALARMS, Suite
from skillbench.commands.compare import decision as variants
from skillbench.stats import gate
from tests.simulated import results

MIN_POWER = 0.8
RUNS = 3
ARMS = ("with_skill", "old_skill")
STANDARD = Suite(24, 0.92, 0.92, assertions=5, correlation=0, spread=0)
"""A harmless edit on the standard workload, with a standard deviation of 0.12 between answers."""


def draw(suite, rates, runs, random, labels):
    """Draw the scores of each arm, given its true rate in each case."""
    arms = zip(labels, rates, strict=True)
    return {label: list(suite.scores(random, arm, runs).values()) for label, arm in arms}


def sample(suite, rates, runs, random, labels=ARMS):
    """Draw scores, and return them as `Results`."""
    return results(draw(suite, rates, runs, random, labels))


def screen(suite, rates, random):
    """Return the results at which the screening stops, when three runs of the baseline are remembered."""
    ours, theirs = draw(suite, rates, RUNS, random, ARMS).values()
    for runs in gate.GATE_RUNS:
        seen = results({ARMS[0]: [scores[:runs] for scores in ours], ARMS[1]: theirs})
        if runs == gate.GATE_RUNS[-1] or not gate.is_in_doubt(seen, gate.Rules()):
            break
    return seen


def failing(suites, random):
    """Return the positions of the skills that fail the gate, when one command runs them all."""
    rules = gate.Rules()
    truths = [suite.true_rates(random) for suite in suites]
    firsts = [screen(suite, rates, random) for suite, rates in zip(suites, truths, strict=True)]
    suspects = [number for number, first in enumerate(firsts) if gate.suspicions(first, rules)]
    again = {n: sample(suites[n], truths[n], gate.confirming_runs(RUNS), random) for n in suspects}
    return [n for n in suspects if gate.decide(firsts[n], rules, again[n], len(suspects)).status == "failed"]


def false_alarms(cases, rate, skills, tries, random):
    """Return how often any of some unchanged skills fails the gate."""
    return np.mean([bool(failing([Suite(cases, rate, rate)] * skills, random)) for _ in range(tries)])


def power(skills, tries, random):
    """Return how often the gate catches one skill that drops from 90% to 70%, among unchanged ones."""
    suites = [Suite(10, 0.7, 0.9, spread=0), *[Suite(10, 0.7, 0.7)] * (skills - 1)]
    return np.mean([0 in failing(suites, random) for _ in range(tries)])


def runs_taken(suite, tries, random):
    """Return the number of runs at which each of some screenings stops."""
    screenings = (screen(suite, suite.true_rates(random), random) for _ in range(tries))
    return np.array([each.metadata.runs_per_configuration for each in screenings])


def false_winners(cases, count, tries, random):
    """Return how often `compare` names a winner among `count` variants that are equally good."""
    suite = Suite(cases, 0.6, 0.6)
    labels = "abcde"[:count]
    samples = (
        sample(suite, [suite.true_rates(random)[0]] * count, RUNS, random, labels) for _ in range(tries)
    )
    return np.mean([variants.decide(each).winner is not None for each in samples])


def main(tries=1_000):
    random = np.random.default_rng(0)
    alarms = []
    caught = []
    print("A skill against itself\ncases | trips the gate: alone, among 30 | wins: of 2 variants, of 4")
    for cases in (3, 10, 24):
        row = [
            max(false_alarms(cases, rate, 1, tries, random) for rate in (0.5, 0.9)),
            false_alarms(cases, 0.6, 30, tries, random),
            *(false_winners(cases, count, tries, random) for count in (2, 4)),
        ]
        alarms += row
        print(f"{cases:5} | {row[0]:21.1%} {row[1]:9.1%} | {row[2]:19.1%} {row[3]:5.1%}")
    for skills in (1, 30):
        caught.append(power(skills, tries, random))
        print(f"A drop from 90% to 70% in one skill of {skills} is caught {caught[-1]:.1%} of the time")
    runs = runs_taken(STANDARD, tries, random)
    print(f"A harmless edit takes one run {np.mean(runs == 1):.0%} of the time, {runs.mean():.2f} on average")
    return 0 if max(alarms) <= MAX_FALSE_ALARMS and min(caught) >= MIN_POWER else 1


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
