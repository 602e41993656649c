"""How often a move between two iterations is called beyond noise."""

import itertools
import random
from statistics import fmean

import pytest

from skillbench.stats.changes import CaseScores, assertion_changes, case_changes
from skillbench.stats.permutation import permutation_p_value


def suite(cases, assertions, runs, passes):
    """Return cases in which `passes` of the answers pass every assertion, and the others fail them all."""
    verdicts = tuple(run < passes for run in range(runs))
    by_text = {str(number): verdicts for number in range(assertions)}
    return [CaseScores(name=str(case), prompt="", runs=verdicts, verdicts=by_text) for case in range(cases)]


@pytest.mark.parametrize(
    ("one", "other"),
    [([1, 1, 1], [0, 0, 0]), ([0.25, 0.5, 1, 1], [0, 0.25, 0.5]), ([0.5], [0.5, 0.75]), ([1, 1], [1, 1])],
)
def test_the_p_value_is_that_of_trying_every_order(one, other):
    def gap(scores):
        return round(abs(fmean(scores[: len(one)]) - fmean(scores[len(one) :])), 9)

    expected = fmean(gap(order) >= gap(one + other) for order in itertools.permutations(one + other))
    assert permutation_p_value(one, other) == pytest.approx(expected)


@pytest.mark.parametrize("is_all_or_nothing", [True, False])
@pytest.mark.parametrize("rates", [[0.5], [0.5, 0.5, 1, 1], [0.5, 1, 1, 1, 1, 1], [0.8] * 6, [0.95] * 6])
def test_a_suite_that_has_not_changed_gets_a_mark_at_most_5_percent_of_the_time(rates, is_all_or_nothing):
    dice = random.Random(0)

    def answer(rate):
        verdicts = [dice.random() < rate for _ in range(4)]
        return verdicts[:1] * 4 if is_all_or_nothing else verdicts

    def case(number, rate):
        answers = [answer(rate) for _ in range(3)]
        verdicts = {str(index): column for index, column in enumerate(zip(*answers, strict=True))}
        return CaseScores(name=str(number), prompt="", runs=tuple(map(fmean, answers)), verdicts=verdicts)

    def is_marked():
        before, now = ([case(*each) for each in enumerate(rates)] for _ in range(2))
        return any(each.beyond_noise for each in case_changes({each.name: each for each in before}, now))

    assert fmean(is_marked() for _ in range(400)) <= 0.05


@pytest.mark.parametrize(("runs", "is_marked"), [(2, False), (3, True)])
def test_a_case_that_breaks_in_a_steady_suite_is_marked_in_three_runs(runs, is_marked):
    steady = suite(10, 4, runs, passes=runs)
    broken = suite(1, 4, runs, passes=0)
    (change,) = case_changes({case.name: case for case in steady}, [*broken, *steady[1:]])
    assert change.beyond_noise == is_marked


@pytest.mark.parametrize(("runs", "is_marked"), [(5, False), (7, True)])
def test_an_assertion_needs_more_runs_for_a_mark(runs, is_marked):
    before = {case.name: case for case in suite(10, 4, runs, passes=runs)}
    assert assertion_changes(before, suite(10, 4, runs, passes=0))[0].beyond_noise == is_marked
