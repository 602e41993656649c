"""The quick twin of benchmarks/intervals.py, and the intervals' known values."""

import numpy as np
import pytest
from scipy.special import stdtrit

from benchmarks import power
from benchmarks.intervals import MAX_FALSE_ALARMS, MIN_COVERAGE, Suite, auto_runs, coverage, slack
from skillbench.stats.intervals import beyond_these_cases, cases_to_settle, on_these_cases, runs_to_settle
from skillbench.stats.student import t_quantile

TRIES = 400


@pytest.mark.parametrize("rates", [(0.5, 0.5), (0.99, 0.99), (0.8, 0.5), (0.98, 0.85)])
@pytest.mark.parametrize(("cases", "runs"), [(3, (3, 3)), (6, (1, 1)), (10, (2, 2)), (50, (3, 3))])
def test_intervals_cover_the_truth(cases, runs, rates):
    held = min(coverage(Suite(cases, *rates), runs, TRIES, np.random.default_rng(cases)))
    assert held >= (1 - MAX_FALSE_ALARMS - slack(TRIES) if rates[0] == rates[1] else MIN_COVERAGE)


@pytest.mark.parametrize("rates", [(0.9, 0.9), (0.98, 0.85), (0.99, 0.05)])
@pytest.mark.parametrize("correlation", [0.8, 1])
@pytest.mark.parametrize("runs", [(3, 3), (1, 3), (6, 2)])
def test_intervals_cover_the_truth_when_assertions_fail_together(runs, correlation, rates):
    suite = Suite(6, *rates, assertions=8, correlation=correlation)
    assert min(coverage(suite, runs, TRIES, np.random.default_rng(0))) >= MIN_COVERAGE


@pytest.mark.parametrize(("cases", "runs", "lift"), power.MIN_POWER)
def test_a_true_lift_is_found_on_suites_of_common_sizes(cases, runs, lift):
    # As in real suites, a case has about ten assertions, and only three of them vary from run to run.
    random = np.random.default_rng(0)
    noise = [random.random((24, 6 + case % 5)) < 0.5 for case in range(20)]
    for number, answers in enumerate(noise):
        answers[:, 0] = True
        answers[:, 4:] = np.arange(answers.shape[1] - 4) % 2 == number % 2
    found, covered = power.measure(noise, cases, runs, lift, TRIES, random)
    assert found >= power.MIN_POWER[cases, runs, lift]
    assert covered >= MIN_COVERAGE


@pytest.mark.parametrize("cases", [3, 24])
def test_looking_after_each_run_raises_few_false_alarms(cases):
    assert auto_runs(Suite(cases, 0.5, 0.5), TRIES, np.random.default_rng(0))[0] <= MAX_FALSE_ALARMS


def test_the_interval_on_these_cases_follows_its_formula():
    interval = on_these_cases({"a": [1, 1, 0.5], "b": [1, 1, 1]}, {"a": [0.5] * 3, "b": [0, 0.5, 0.5]})
    # The scores have a mean of 2/3 and a variance of 7/72, and move in 2 steps: their coarseness is 1/2.
    reach = 2.306004 * ((1 / 3 + 0.5 / 2) / 8 * 2 / 6) ** 0.5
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


def test_the_cases_said_to_settle_it_do():
    def arms(repeats):
        gains = [0.75, 1] * repeats
        return {case: [score] for case, score in enumerate(gains)}, {
            case: [0.5] for case in range(len(gains))
        }

    repeats = -(-cases_to_settle(*arms(1)) // 2)
    assert beyond_these_cases(*arms(repeats - 1)).verdict == "inconclusive"
    assert beyond_these_cases(*arms(repeats)).verdict == "helps"


def test_a_large_lift_in_each_of_six_cases_holds_beyond_them():
    baseline = {case: [score] * 3 for case, score in enumerate([0.3, 0.5, 0.4, 0.6, 0.2, 0.5])}
    subject = {case: [score] * 3 for case, score in enumerate([0.9, 0.8, 0.8, 0.8, 0.8, 0.9])}
    assert beyond_these_cases(subject, baseline).verdict == "helps"


@pytest.mark.parametrize("degrees", [1, 2, 3, 8, 97, 200, 201, 1_000, 500_000])
@pytest.mark.parametrize("alpha", [0.4, 0.05, 1e-6])
def test_the_t_quantile_is_scipys(degrees, alpha):
    assert t_quantile(degrees, alpha) == pytest.approx(stdtrit(degrees, 1 - alpha / 2), rel=1e-6)
