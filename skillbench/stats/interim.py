"""The interim analyses of `--runs auto`, which adds runs for as long as the verdict is open."""

from skillbench.stats.lift import Lift

AUTO_RUNS = (1, 2, 3, 5, 8)
"""The numbers of runs after which the verdict is checked."""
AUTO_ALPHA = 0.0125
"""Five analyses at this level give under 5% of false alarms in all. See benchmarks/intervals.py."""
NEGLIGIBLE_LIFT = 0.05
MIN_RUNS_TO_GIVE_UP = 3
"""With fewer runs, one lost trial can make a result incomplete, and more runs may complete it."""


def is_open(lift: Lift, runs: int) -> bool:
    """Whether more runs could still show an effect that is worth knowing about."""
    if lift.low is None or lift.high is None:
        return False
    if lift.verdict == "incomplete":
        return runs < MIN_RUNS_TO_GIVE_UP
    return lift.verdict == "inconclusive" and max(-lift.low, lift.high) > NEGLIGIBLE_LIFT
