"""Student's t distribution. Importing it from scipy would add 40 MB to every run."""

import math
from functools import cache
from statistics import NormalDist

MAX_EXACT_DEGREES = 200
"""Beyond this the exact series grows long, and an expansion around the normal distribution is as good."""


def t_quantile(degrees: float, alpha: float) -> float:
    """Return the value that |t| exceeds with a chance of `alpha`. The degrees of freedom may be infinite."""
    if degrees > MAX_EXACT_DEGREES:
        return _expanded_quantile(degrees, alpha)
    return _exact_quantile(max(1, math.floor(round(degrees, 6))), alpha)


def _expanded_quantile(degrees: float, alpha: float) -> float:
    """Correct the normal quantile. Abramowitz and Stegun, 26.7.5."""
    z = NormalDist().inv_cdf(1 - alpha / 2)
    first = (z**3 + z) / 4
    second = (5 * z**5 + 16 * z**3 + 3 * z) / 96
    third = (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384
    return z + (first + (second + third / degrees) / degrees) / degrees


@cache
def _exact_quantile(degrees: int, alpha: float) -> float:
    """Find the quantile by bisection."""
    low = 0.0
    high = math.pi / 2
    for _ in range(50):
        angle = (low + high) / 2
        if _chance_within(angle, degrees) < 1 - alpha:
            low = angle
        else:
            high = angle
    return math.sqrt(degrees) * math.tan(angle)


def _chance_within(angle: float, degrees: int) -> float:
    """Return the chance that |t| is under √degrees × tan(angle). Abramowitz and Stegun, 26.7.3 and 26.7.4."""
    odd = degrees % 2
    cosine = math.cos(angle)
    series = 0.0
    term = cosine**odd
    for power in range(odd, degrees - 1, 2):
        series += term
        term *= cosine * cosine * (power + 1) / (power + 2)
    return (angle + math.sin(angle) * series) * 2 / math.pi if odd else math.sin(angle) * series
