"""How often a move between two iterations is called beyond noise."""

import itertools
import math
from statistics import fmean

import pytest

from skillbench.stats.changes import CaseScores, assertion_changes, case_changes
from skillbench.stats.permutation import permutation_p_value


def suite(cases, assertions, runs, passes):
    """Return cases in which `passes` of the answers pass every assertion, and the others fail them all."""
    verdicts = tuple(run < passes for run in range(runs))
    by_text = {str(number): verdicts for number in range(assertions)}
    return [CaseScores(name=str(case), prompt="", runs=verdicts, verdicts=by_text) for case in range(cases)]


@pytest.mark.parametrize("rate", [0.5, 0.8])
@pytest.mark.parametrize(("cases", "assertions", "runs"), [(6, 8, 3), (1, 8, 5), (3, 1, 8), (10, 4, 10)])
def test_answers_that_pass_or_fail_as_a_whole_get_a_false_mark_in_at_most_5_percent_of_suites(
    cases, assertions, runs, rate
):
    def chance(passes):
        return math.comb(runs, passes) * rate**passes * (1 - rate) ** (runs - passes)

    chance_in_one_case = 0
    for old, new in itertools.product(range(runs + 1), repeat=2):
        before = {case.name: case for case in suite(cases, assertions, runs, old)}
        now = suite(cases, assertions, runs, new)
        if any(each.beyond_noise for each in (*case_changes(before, now), *assertion_changes(before, now))):
            chance_in_one_case += chance(old) * chance(new)
    assert 1 - (1 - chance_in_one_case) ** cases <= 0.05


@pytest.mark.parametrize(("runs", "is_marked"), [(5, False), (6, True)])
def test_a_suite_of_ten_cases_needs_six_runs_for_a_mark(runs, is_marked):
    before = {case.name: case for case in suite(10, 4, runs, passes=runs)}
    assert case_changes(before, suite(10, 4, runs, passes=0))[0].beyond_noise == is_marked


@pytest.mark.parametrize(
    ("one", "other"),
    [([1, 1, 1], [0, 0, 0]), ([0.25, 0.5, 1, 1], [0, 0.25, 0.5]), ([0.5], [0.5, 0.75]), ([1, 1], [1, 1])],
)
def test_the_p_value_is_that_of_trying_every_order(one, other):
    def gap(scores):
        return round(abs(fmean(scores[: len(one)]) - fmean(scores[len(one) :])), 9)

    expected = fmean(gap(order) >= gap(one + other) for order in itertools.permutations(one + other))
    assert permutation_p_value(one, other) == pytest.approx(expected)
