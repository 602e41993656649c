"""The quick twin of benchmarks/intervals.py, and the intervals' known values."""

import numpy as np
import pytest
from scipy.special import stdtrit

from benchmarks.intervals import MAX_FALSE_ALARMS, MIN_COVERAGE, Suite, auto_runs, coverage, slack
from skillbench.stats.intervals import _t, beyond_these_cases, on_these_cases, runs_to_settle

TRIES = 400


@pytest.mark.parametrize("rates", [(0.5, 0.5), (0.99, 0.99), (0.8, 0.5), (0.98, 0.85)])
@pytest.mark.parametrize(("cases", "runs"), [(3, 3), (6, 1), (10, 2), (50, 3)])
def test_intervals_cover_the_truth(cases, runs, rates):
    held = min(coverage(Suite(cases, *rates), runs, TRIES, np.random.default_rng(cases)))
    assert held >= (1 - MAX_FALSE_ALARMS - slack(TRIES) if rates[0] == rates[1] else MIN_COVERAGE)


@pytest.mark.parametrize("cases", [3, 24])
def test_looking_after_each_run_raises_few_false_alarms(cases):
    assert auto_runs(Suite(cases, 0.5, 0.5), TRIES, np.random.default_rng(0))[0] <= MAX_FALSE_ALARMS


def test_the_interval_on_these_cases_follows_its_formula():
    interval = on_these_cases({"a": [1, 1, 0.5], "b": [1, 1, 1]}, {"a": [0.5] * 3, "b": [0, 0.5, 0.5]})
    reach = 2.306004 * ((1 / 3 + 0.5) / 8 * 2 / 6) ** 0.5
    assert (interval.estimate, interval.low, interval.high) == pytest.approx((0.5, 0.5 - reach, 0.5 + reach))


def test_copying_runs_does_not_narrow_the_interval_beyond_these_cases():
    ours, theirs = {"a": [1, 0.5], "b": [0.75, 1]}, {"a": [0.25, 0.5], "b": [1, 0]}
    copied = [{case: runs * 10 for case, runs in arm.items()} for arm in (ours, theirs)]
    assert beyond_these_cases(*copied) == beyond_these_cases(ours, theirs)


@pytest.mark.parametrize("method", [on_these_cases, beyond_these_cases])
@pytest.mark.parametrize(("cases", "runs"), [(1, 1), (1, 3), (20, 1), (20, 3)])
def test_equal_differences_never_give_an_interval_of_no_width(method, cases, runs):
    interval = method(*({str(case): [score] * runs for case in range(cases)} for score in (1, 0.5)))
    assert interval.low < 0.5 < interval.high


def test_the_runs_said_to_settle_it_do():
    def arms(repeats):
        return {"a": [1, 0.5] * repeats, "b": [0.5, 1] * repeats}, {
            "a": [1, 0] * repeats,
            "b": [0.5] * 2 * repeats,
        }

    assert on_these_cases(*arms(1)).verdict == "inconclusive"
    assert on_these_cases(*arms(-(-runs_to_settle(*arms(1)) // 2))).verdict == "helps"


@pytest.mark.parametrize("freedom", [1, 2, 3, 8, 97, 1_000, 1_001, 500_000])
@pytest.mark.parametrize("alpha", [0.4, 0.05, 1e-6])
def test_the_t_quantile_is_scipys(freedom, alpha):
    assert _t(freedom, alpha) == pytest.approx(stdtrit(freedom, 1 - alpha / 2), rel=1e-6)
