"""Checks the intervals' coverage on simulated suites. Run: python -m benchmarks.intervals

Each case has its own true pass rate in each arm. An answer's assertions are correlated, as a weak answer
tends to fail several at once. In the harshest suites, an answer passes or fails all of them together.
"""

import itertools
import sys
from dataclasses import dataclass

import numpy as np

from skillbench.stats.interim import AUTO_ALPHA, AUTO_RUNS, is_open
from skillbench.stats.intervals import beyond_these_cases, on_these_cases
from skillbench.stats.lift import Lift

MIN_COVERAGE = 0.93
MAX_FALSE_ALARMS = 0.05
CASES = (3, 6, 10, 24)
RUNS = ((1, 1), (2, 2), (3, 3), (1, 3), (6, 2))
"""The runs of the arm under test, and those of its baseline."""
ASSERTIONS = ((4, 0.3), (8, 0.8), (8, 1))
"""How many a case has, and their correlation."""
RATES = ((0.5, 0.5), (0.9, 0.9), (0.99, 0.99), (0.8, 0.5), (0.98, 0.85), (0.95, 0.5), (0.99, 0.05))


@dataclass(frozen=True)
class Suite:
    """A simulated suite. `subject` and `baseline` are the true mean pass rates of its arms."""

    cases: int
    subject: float
    baseline: float
    assertions: int = 4
    correlation: float = 0.3
    spread: float = 0.2
    """How much cases differ: the correlation between two answers to one case."""

    def true_rates(self, random):
        """Draw each case's true pass rate in both arms. Arms with the same mean get the same rates."""
        ours = beta(random, np.full(self.cases, self.subject), self.spread)
        theirs = beta(random, np.full(self.cases, self.baseline), self.spread)
        return (ours, ours) if self.subject == self.baseline else (ours, theirs)

    def scores(self, random, rates, runs):
        """Draw the scores of one arm's answers, by case."""
        quality = beta(random, np.repeat(rates[:, None], runs, axis=1), self.correlation)
        return dict(enumerate((random.binomial(self.assertions, quality) / self.assertions).tolist()))


def beta(random, mean, correlation):
    """Draw rates around a mean, spread so that two verdicts at one rate have this correlation."""
    if not correlation:
        return mean
    if correlation == 1:
        return random.binomial(1, mean)
    mean = np.clip(mean, 1e-9, 1 - 1e-9)
    strength = 1 / correlation - 1
    return random.beta(mean * strength, (1 - mean) * strength)


def coverage(suite, runs, tries, random):
    """Return how often each interval holds the true lift. Between equal arms, a miss is a false alarm."""
    here = 0
    beyond = 0
    for _ in range(tries):
        rates = suite.true_rates(random)
        arms = [suite.scores(random, arm, count) for arm, count in zip(rates, runs, strict=True)]
        near = on_these_cases(*arms)
        far = beyond_these_cases(*arms)
        assert near.high > near.low
        assert far.high > far.low
        here += near.low <= np.mean(rates[0] - rates[1]) <= near.high
        beyond += far.low <= suite.subject - suite.baseline <= far.high
    return here / tries, beyond / tries


def first_runs(scores, runs):
    return {case: each[:runs] for case, each in scores.items()}


def auto_runs(suite, tries, random):
    """Return how often `--runs auto` ends on a verdict, and after how many runs on average."""
    verdicts = 0
    spent = 0
    for _ in range(tries):
        arms = [suite.scores(random, arm, AUTO_RUNS[-1]) for arm in suite.true_rates(random)]
        for runs in AUTO_RUNS:
            seen = on_these_cases(first_runs(arms[0], runs), first_runs(arms[1], runs), AUTO_ALPHA)
            if not is_open(Lift(low=seen.low, high=seen.high, verdict=seen.verdict), runs):
                break
        verdicts += seen.verdict != "inconclusive"
        spent += runs
    return verdicts / tries, spent / tries


def slack(tries):
    """Return the simulation's own margin of error: three standard errors of a rate near 5%."""
    return 3 * (0.05 * 0.95 / tries) ** 0.5


def main(tries=2_000):
    random = np.random.default_rng(0)
    sound = True
    print("cases  runs | worst coverage: on these, beyond | worst false alarms: on these, beyond")
    for cases, runs in itertools.product(CASES, RUNS):
        suites = [Suite(cases, *rates, *assertions) for rates in RATES for assertions in ASSERTIONS]
        found = {suite: coverage(suite, runs, tries, random) for suite in suites}
        worst = np.min(list(found.values()), axis=0)
        alarms = 1 - np.min(
            [held for suite, held in found.items() if suite.subject == suite.baseline], axis=0
        )
        sound &= worst.min() >= MIN_COVERAGE and alarms.max() <= MAX_FALSE_ALARMS + slack(tries)
        size = f"{cases:5} {runs[0]:3}:{runs[1]}"
        print(f"{size} | {worst[0]:24.1%} {worst[1]:7.1%} | {alarms[0]:28.1%} {alarms[1]:7.1%}")
    print("\n--runs auto\ncases | worst false alarms | 95% against 50%: found, mean runs")
    for cases in CASES:
        equal = [Suite(cases, rate, rate, *assertions) for rate in (0.5, 0.9) for assertions in ASSERTIONS]
        alarms = max(auto_runs(suite, tries, random)[0] for suite in equal)
        found, runs = auto_runs(Suite(cases, 0.95, 0.5), tries, random)
        sound &= alarms <= MAX_FALSE_ALARMS
        print(f"{cases:5} | {alarms:18.1%} | {found:22.1%} {runs:10.1f}")
    return 0 if sound else 1


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
