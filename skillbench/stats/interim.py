"""`--runs auto`: add runs while the verdict is open, without the repeated looks raising false alarms."""

from skillbench.stats.lift import Lift

AUTO_RUNS = (1, 2, 3, 5, 8)
# Five looks at this level give false alarms under 5% in all (benchmarks/intervals.py).
AUTO_ALPHA = 0.0125
NEGLIGIBLE = 0.05
# In fewer runs than this, one lost trial can be a tenth of an arm.
FORGIVING_RUNS = 3


def is_open(lift: Lift, runs: int) -> bool:
    """More runs could still show an effect worth knowing about."""
    if lift.low is None or lift.high is None:
        return False
    if lift.verdict == "incomplete":
        return runs < FORGIVING_RUNS
    return lift.verdict == "inconclusive" and max(-lift.low, lift.high) > NEGLIGIBLE
